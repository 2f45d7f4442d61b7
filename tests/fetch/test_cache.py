import os

from probe import limits
from probe.fetch.cache import Cache


def age(cache):
    for path in cache.folder.rglob("*"):
        os.utime(path, (1, 1))


def test_trim_drops_the_least_recently_used(monkeypatch):
    cache = Cache()
    for key in "abc":
        cache.store("kind", key, bytes(1000))
    age(cache)
    cache.trim()
    assert cache.load("kind", "b") == bytes(1000)
    monkeypatch.setattr(limits, "CACHE_BYTES", 1500)
    cache.trim()
    assert [key for key in "abc" if cache.load("kind", key)] == ["b"]


def test_trim_leaves_other_peoples_files(monkeypatch):
    cache = Cache()
    cache.store("kind", "key", b"data")
    notes = cache.folder / "v1" / "notes.txt"
    notes.write_text("mine")
    age(cache)
    monkeypatch.setattr(limits, "CACHE_BYTES", 0)
    cache.trim()
    assert [path for path in cache.folder.rglob("*") if path.is_file()] == [notes]
