import errno
import os
from pathlib import Path

import pytest

from probe.errors import InputError, StoreError
from probe.files import edit_file, read_saved, read_text, write_file

TEXT = "limit = 25 # café\r\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_reads_the_same_and_writes_back_the_same_bytes(tmp_path, encoding):
    path = tmp_path / "file"
    path.write_bytes(TEXT.encode(encoding))
    assert read_text(path) == "limit = 25 # café\n"
    assert read_saved(path).encode(TEXT) == path.read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-be"])
@pytest.mark.parametrize(
    "text", ["", "```\n", "\u00b1\u2264\u2192 10\xa0007\n", "# coding: cp1252 é"]
)
def test_the_mark_and_byte_order_are_written_back(tmp_path, encoding, text):
    path = tmp_path / "file"
    path.write_bytes(f"\ufeff{text}".encode(encoding))
    assert (read_text(path), read_saved(path).encode(text)) == (text, path.read_bytes())
    path.write_bytes(text.encode())
    assert read_text(path) == text


@pytest.mark.parametrize("data", [b"the limit is 25\0", b"the limit is 25\x81"])
def test_a_stray_byte_is_not_taken_for_utf_16(tmp_path, data):
    path = tmp_path / "file"
    path.write_bytes(data)
    with pytest.raises(InputError, match="not text"):
        read_text(path)


@pytest.mark.parametrize("name", ["loop", "loop/inside"])
def test_a_loop_of_links_is_named(name):
    Path("loop").symlink_to("loop")
    with pytest.raises(StoreError, match=f"{name}: cannot be written: .*symbolic links"):
        write_file(Path(name), "text")
    assert Path("loop").is_symlink()


def test_an_edit_keeps_owner_mode_and_links():
    path = Path("file")
    path.write_text("a long text")
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    Path("hard").hardlink_to(path)
    Path("soft").symlink_to(path)
    before = path.stat()
    edit_file(Path("soft"), b"short")
    assert path.stat()[:6] == before[:6]
    texts = {each.name: each.read_text() for each in Path().iterdir()}
    assert texts == dict.fromkeys(["file", "hard", "soft"], "short")
    assert Path("soft").is_symlink()


@pytest.mark.parametrize(("failing", "files"), [({0}, 1), ({1}, 1), ({1, 2}, 2)])
def test_a_failed_edit_loses_nothing(monkeypatch, failing, files):
    """The writes are the copy, the new text, and the old text again."""
    writes = iter(range(3))

    def fsync(_):
        if next(writes) in failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    Path("file").write_text("old")
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(StoreError, match="file: cannot be written: No space") as raised:
        edit_file(Path("file"), b"a new text")
    assert [each.read_text() for each in Path().iterdir()] == ["old"] * files
    assert all(each.name in str(raised.value) for each in Path().iterdir())
