import random
import tracemalloc
import zipfile

import pytest

from probe import limits
from probe.errors import WheelError
from probe.fetch.wheel import Wheel
from tests.support.wheels import build_wheel


def read(path):
    with Wheel(path) as wheel:
        return wheel.read("a.py")


def test_files_are_where_they_would_be_installed(tmp_path):
    files = {"demo-1.data/purelib/ns/pkg/a.py": "A = 1", "ns\\b.py": "", "empty/": ""}
    with Wheel(build_wheel(tmp_path, "demo", "1", files, ["other>=2"])) as wheel:
        assert (wheel.package, wheel.version, wheel.requirements) == ("demo", "1", ["other>=2"])
        assert wheel.read("ns/pkg/a.py") == b"A = 1"
        assert "ns/b.py" in wheel.paths
        assert wheel.folders == {"ns", "ns/pkg", "demo-1.dist-info"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../a.py", "outside"),
        ("/a.py", "outside"),
        ("./a.py", "twice"),
        ("demo-1.data/platlib/a.py", "twice"),
        ("other-1.dist-info/METADATA", "2 .dist-info"),
    ],
)
def test_bad_names(tmp_path, name, message):
    with pytest.raises(WheelError, match=message):
        read(build_wheel(tmp_path, "demo", "1", {"a.py": "1", name: "2"}))


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MEMBER_BYTES", 100, "'a.py' is larger"),
        ("WHEEL_ENTRIES", 2, "more than 2 files"),
        ("WHEEL_DIRECTORY_BYTES", 100, "list of files is too large"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(WheelError, match=message):
        read(build_wheel(tmp_path, "demo", "1", {"a.py": "#" * 1000}))


def test_large_files_are_not_held_in_memory(tmp_path):
    files = {f"{number}.py": "#" * limits.MIB for number in range(8)}
    with Wheel(build_wheel(tmp_path, "demo", "1", files)) as wheel:
        tracemalloc.start()
        try:
            assert all(len(wheel.read(path)) == limits.MIB for path in files)
            held, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert held < limits.MIB


def test_a_size_that_lies(tmp_path):
    path = build_wheel(tmp_path, "demo", "1", {})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.py", "LIMIT = 1" + "0" * 10**6)
        archive.getinfo("a.py").file_size = 9
    with pytest.raises(WheelError, match="damaged"):
        read(path)


def test_damage_gives_an_error_or_the_true_bytes(tmp_path):
    path = build_wheel(tmp_path, "demo", "1", {"a.py": "LIMIT = 25"})
    data, chance, outcomes = path.read_bytes(), random.Random(0), set()
    for _ in range(1000):
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(damaged)
        try:
            outcomes.add(read(path))
        except WheelError:
            outcomes.add("refused")
    assert outcomes == {b"LIMIT = 25", "refused"}
