import os
import shutil
import subprocess
import sys

import pytest

from probe.errors import InputError
from probe.fetch.cache import Cache


def age(cache):
    for path in cache.folder.rglob("*"):
        os.utime(path, (1, 1))


def test_trim_drops_the_least_recently_used():
    cache = Cache()
    for key in "abc":
        cache.store("readings", key, bytes(1000))
    age(cache)
    cache.trim()
    assert cache.load("readings", "b") == bytes(1000)
    cache.limit = 1500
    cache.trim()
    assert [key for key in "abc" if cache.load("readings", key)] == ["b"]


def test_trim_leaves_other_peoples_files():
    cache = Cache()
    cache.store("readings", "key", b"data")
    notes = cache.folder / "v1" / "readings" / "notes.txt"
    notes.write_text("mine")
    age(cache)
    cache.limit = 0
    cache.trim()
    assert [path for path in cache.folder.rglob("*") if path.is_file()] == [notes]


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("", 2**31),
        ("0", 0),
        ("4096", 4096),
        ("500MB", 500_000_000),
        (" 1.5 gib ", 3 * 2**29),
        ("2G", 2_000_000_000),
    ],
)
def test_the_limit_is_the_users_to_set(monkeypatch, text, size):
    monkeypatch.setenv("PROBE_CACHE_LIMIT", text)
    assert Cache().limit == size


@pytest.mark.parametrize("text", ["lots", "-1", "1,5GB", "1.5", "1e9", "GB", "9" * 400])
def test_a_limit_that_is_no_size(monkeypatch, text):
    monkeypatch.setenv("PROBE_CACHE_LIMIT", text)
    with pytest.raises(InputError, match=r"PROBE_CACHE_LIMIT: .* is not a size"):
        Cache()


class Installer:
    """Fills the cache's environments with 1000 bytes each, and notes which."""

    def __init__(self):
        self.cache, self.filled = Cache(), []

    def claim(self, key):
        install = self.cache.install(key)
        library = install.folder / "lib"

        def fill():
            self.filled.append(key)
            library.mkdir(parents=True)
            (library / "python").touch()
            (library / "module.py").write_bytes(bytes(1000))

        return install.claim(fill, library / "python")

    def kept(self):
        return [key for key in "abc" if self.cache.install(key).folder.exists()]


@pytest.fixture
def installer():
    return Installer()


def test_environments_go_least_recently_used_first_but_never_while_in_use(installer):
    held = installer.claim("a")
    for key in "bc":
        installer.claim(key).release()
    age(installer.cache)
    installer.claim("b").release()
    installer.cache.limit = 2500
    installer.cache.trim()
    assert (installer.kept(), installer.filled) == (["a", "b"], ["a", "b", "c"])
    held.release()
    installer.cache.limit = 1500
    installer.cache.trim()
    assert installer.kept() == ["b"]


def test_another_process_holds_an_environment_until_it_is_killed(installer):
    script = (
        "from probe.fetch.cache import Cache; one = Cache().install('a')\n"
        "held = one.claim(one.folder.mkdir, one.folder); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        other.stdout.readline()
        assert not installer.cache.install("a").remove()
        other.kill()
    assert installer.cache.install("a").remove()


def test_an_environment_whose_removal_was_stopped_is_installed_again(installer, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    installer.claim("a").release()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "rmtree", stop)
        installer.cache.install("a").remove()
    installer.claim("a").release()
    assert installer.filled == ["a", "a"]


def test_an_environment_that_lost_a_file_is_installed_again(installer):
    installer.claim("a").release()
    library = installer.cache.install("a").folder / "lib"
    (library / "module.py").unlink()
    (library / "__pycache__").mkdir()
    (library / "__pycache__" / "module.pyc").touch()
    installer.claim("a").release()
    assert installer.filled == ["a", "a"]


def test_trim_drops_an_abandoned_environment_even_below_the_limit(installer):
    installer.claim("a").release()
    installer.cache.install("b").folder.mkdir()
    installer.cache.trim()
    assert installer.kept() == ["a"]
