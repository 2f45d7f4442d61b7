import pytest

from probe.errors import InputError
from probe.files import read_saved, read_text

TEXT = "limit = 25 # café\r\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_reads_the_same_and_writes_back_the_same_bytes(tmp_path, encoding):
    path = tmp_path / "file"
    path.write_bytes(TEXT.encode(encoding))
    assert read_text(path) == "limit = 25 # café\n"
    assert read_saved(path).encode(TEXT) == path.read_bytes()


def test_a_stray_zero_byte_is_not_taken_for_utf_16(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"the limit is 25\0")
    with pytest.raises(InputError, match="not text"):
        read_text(path)
