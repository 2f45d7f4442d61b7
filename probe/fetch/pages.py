"""A project's page, JSON or HTML, as a list of releases."""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from packaging.tags import Tag
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from probe.errors import FetchError
from probe.fetch.addresses import origin, shown
from probe.model.releases import Release

_FILE_NAME = re.compile(r"[\w.!+-]{1,255}", re.ASCII)
_SDIST_ENDING = r"-(.+)\.(?:zip|tgz|tar(?:\.\w+)?)"


class _File(NamedTuple):
    """What probe uses of a listed file, so that an oddity in another key does no harm."""

    name: str
    link: str
    sha256: str
    yanked: bool
    uploaded: object

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")


class _NewerApiError(Exception):
    pass


def parse_page(name: str, body: bytes, is_json: bool, url: str) -> list[Release]:
    """The links are as the page gives them, with any credentials."""
    try:
        listed = list(_json_files(body) if is_json else _html_files(name, body, url))
    except _NewerApiError:
        raise FetchError(f"{shown(url)}: uses a newer index API than probe reads") from None
    except MemoryError:
        raise FetchError(f"{shown(url)}: parsing the page used too much memory") from None
    except Exception:
        # The parsers raise many kinds of error on a malformed page, and quote it in them.
        raise FetchError(f"{shown(url)}: the reply is not a valid package index page") from None
    by_version: defaultdict[Version, list[_File]] = defaultdict(list)
    for file in listed:
        # One file with an invalid name or version must not spoil its project.
        with suppress(ValueError):
            version = _version(name, file)
            by_version[version].append(file)
    if not by_version:
        advice = "" if is_json else "; it may be a login page, or not a package index"
        raise FetchError(f"{shown(url)}: lists no file of {name}{advice}")
    return [_release(name, _chosen(by_version[version]), url) for version in sorted(by_version)]


def _json_files(body: bytes) -> Iterator[_File]:
    """Without pypi-simple, which takes longer to import than five such pages take to read."""
    page = json.loads(body)
    declared = str(page.get("meta", {}).get("api-version", "1.0"))
    if int(declared.partition(".")[0]) > 1:
        raise _NewerApiError
    for entry in page["files"]:
        texts = entry["filename"], entry["url"], (entry.get("hashes") or {}).get("sha256", "")
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a file's name, address or hash is not text")
        yield _File(*texts, bool(entry.get("yanked")), entry.get("upload-time"))


def _html_files(name: str, body: bytes, url: str) -> Iterator[_File]:
    import pypi_simple

    # A newer minor version of the API only adds keys, and a page that is no index has its error.
    warnings.filterwarnings("ignore", category=pypi_simple.UnexpectedRepoVersionWarning)
    warnings.filterwarnings("ignore", module=r"bs4|pypi_simple\.html")
    try:
        links = pypi_simple.RepositoryPage.from_html(body, url).links
    except pypi_simple.UnsupportedRepoVersionError:
        raise _NewerApiError from None
    for link in links:
        file = pypi_simple.DistributionPackage.from_link(link, name)
        # Some indexes shorten or decorate a link's text.
        in_address = unquote(urlsplit(file.url).path.rpartition("/")[2])
        yield _File(
            in_address if in_address.endswith((".whl", ".tar.gz", ".zip")) else file.filename,
            file.url,
            file.digests.get("sha256", ""),
            file.is_yanked,
            link.attrs.get("data-upload-time"),
        )


def _version(name: str, file: _File) -> Version:
    if not _FILE_NAME.fullmatch(file.name):
        raise ValueError("not a distribution's file name")
    if file.is_wheel:
        project, version, *_ = parse_wheel_filename(file.name)
        if project == name:
            return version
    # In an old source distribution's name, both the project and the version may hold hyphens.
    elif sdist := re.fullmatch(name.replace("-", "[-_.]+") + _SDIST_ENDING, file.name, re.I):
        return Version(sdist[1])
    raise ValueError("neither a wheel nor a source distribution of this project")


def _release(name: str, file: _File, page: str) -> Release:
    return Release(
        package=name,
        version=str(_version(name, file)),
        wheel=file.name if file.is_wheel else None,
        url=_address(file.link, page) if file.is_wheel else "",
        sha256=(file.sha256.lower() or None) if file.is_wheel else None,
        uploaded=_in_utc(file.uploaded),
        yanked=file.yanked,
    )


def _address(link: str, page: str) -> str:
    """A malformed link is an error only for whoever asks for its release."""
    try:
        address = urljoin(page, link)
    except ValueError:
        return ""
    # In a malformed one, there is no telling which part is a password.
    return address if origin(address) else ""


def _in_utc(time: object) -> str | None:
    try:
        moment = datetime.fromisoformat(str(time))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _chosen(files: list[_File]) -> _File:
    """One file, by an order that owes nothing to the host or to the order of the page."""
    wheels = [file for file in files if file.is_wheel]
    return wheels[0] if len(wheels) == 1 else max(wheels or files, key=_rank)


def _rank(file: _File) -> tuple[object, ...]:
    if not file.is_wheel:
        return (not file.yanked,)
    _, _, build, tags = parse_wheel_filename(file.name)
    return not file.yanked, max(map(_tag_rank, tags)), build, file.name


def _tag_rank(tag: Tag) -> tuple[int, ...]:
    python = re.fullmatch(r"(?:py|cp)3(\d{0,3})", tag.interpreter)
    return (
        python is not None,
        tag.platform == "any",
        tag.interpreter == "py3",
        tag.platform.startswith("manylinux"),
        tag.platform.endswith("x86_64"),
        int(python[1] or 0) if python else 0,
    )
