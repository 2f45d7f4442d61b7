"""Which index to use: the one that pip would."""

import configparser
import os
import sys
from pathlib import Path

from probe.errors import FetchError, InputError
from probe.fetch.addresses import Endpoint
from probe.files import read_text

_FILE_NAME = "pip.ini" if os.name == "nt" else "pip.conf"


def choose_endpoint(flag: str | None) -> Endpoint:
    # `--index-url "$UNSET"` must not send a private package's name to the public index.
    if flag == "":
        raise FetchError("--index-url is empty")
    url, source = (flag, "--index-url") if flag else _pip_setting("index-url")
    try:
        cert, _ = _pip_setting("cert")
    except FetchError:
        # The index was named elsewhere, so a broken file need not stop the run.
        cert = None
    return Endpoint.parse(url or _default_url(), source, cert)


def _pip_setting(name: str) -> tuple[str | None, str]:
    """A setting's value, and where it was set."""
    variable = "PIP_" + name.upper().replace("-", "_")
    if value := os.environ.get(variable, "").strip():
        return value, variable
    files = [(path, _parse(path)) for path in _config_files() if os.path.isfile(path)]  # noqa: PTH113
    for section in ("install", "global"):
        for path, config in reversed(files):
            for key in (name, name.replace("-", "_")):
                if value := config.get(section, key, fallback=""):
                    return value, f"{name} in {path}"
    return None, name


def _config_files() -> list[Path]:
    """pip's configuration files. A later one overrides an earlier one."""
    named = os.environ.get("PIP_CONFIG_FILE")
    if named == os.devnull:
        return []
    from platformdirs import PlatformDirs

    places = PlatformDirs("pip", appauthor=False, roaming=True, multipath=True)
    folders = [Path(folder) for folder in places.site_config_dir.split(os.pathsep)]
    if sys.platform == "darwin":
        folders.append(Path("/Library/Application Support/pip"))
    elif os.name != "nt":
        folders.append(Path("/etc"))
    if not (named and os.path.exists(named)):  # noqa: PTH110
        # Unlike Path.home, this does not raise for a user who has no home.
        home = Path(os.path.expanduser("~"))  # noqa: PTH111
        folders.append(home / ("pip" if os.name == "nt" else ".pip"))
        if sys.platform == "darwin":
            folders.append(home / ".config" / "pip")
        folders.append(Path(places.user_config_dir))
    files = [folder / _FILE_NAME for folder in (*folders, Path(sys.prefix))]
    return [*files, Path(named)] if named else files


def _parse(path: Path) -> configparser.RawConfigParser:
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read_string(read_text(path))
    except (configparser.Error, InputError):
        # The parser's message quotes the line, password and all.
        raise FetchError(
            f"{path}: cannot be read as pip configuration; mend it, or pass --index-url"
        ) from None
    return config


def _default_url() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    return PYPI_SIMPLE_ENDPOINT
