from pathlib import Path

import pytest

import probe

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def wheel_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("real-cache")


@pytest.fixture
def settings(wheel_cache, tmp_path, monkeypatch):
    """The shipped targets with no snapshots, and one download of each wheel for all tests."""
    monkeypatch.setenv("PROBE_CACHE_DIR", str(wheel_cache))
    return probe.Settings(targets=ROOT / "targets.toml", snapshots=tmp_path)
