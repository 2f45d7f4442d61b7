"""A project's page, JSON or HTML, as a list of releases. Slow to import."""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from packaging.tags import Tag
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version
from pypi_simple import (
    DistributionPackage,
    RepositoryPage,
    UnexpectedRepoVersionWarning,
    UnsupportedRepoVersionError,
    parse_filename,
)

from probe.errors import FetchError
from probe.fetch.addresses import shown, without_credentials
from probe.model.releases import Release

# A newer minor version of the API only adds keys, and a page that is no index gets its own error.
warnings.filterwarnings("ignore", category=UnexpectedRepoVersionWarning)
warnings.filterwarnings("ignore", module=r"bs4|pypi_simple\.html")

_Listed = tuple[DistributionPackage, object]
"""A file, and its upload time as the page gives it."""


def parse_page(name: str, body: bytes, is_json: bool, url: str) -> list[Release]:
    try:
        listed = list(_json_files(name, body, url) if is_json else _html_files(name, body, url))
    except UnsupportedRepoVersionError:
        raise FetchError(f"{shown(url)}: uses a newer index API than probe reads") from None
    except MemoryError:
        raise FetchError(f"{shown(url)}: parsing the page used too much memory") from None
    except Exception:
        # The parsers raise many kinds of error on a malformed page, and quote it in them.
        raise FetchError(f"{shown(url)}: the reply is not a valid package index page") from None
    by_version: defaultdict[Version, list[Release]] = defaultdict(list)
    for file, uploaded in listed:
        # One file with an invalid name or version must not spoil its project.
        with suppress(ValueError):
            release = _release(name, file, uploaded)
            by_version[Version(release.version)].append(release)
    if not by_version:
        advice = "" if is_json else "; it may be a login page, or not a package index"
        raise FetchError(f"{shown(url)}: lists no file of {name}{advice}")
    return [_chosen(by_version[version]) for version in sorted(by_version)]


def _json_files(name: str, body: bytes, url: str) -> Iterator[_Listed]:
    page = json.loads(body)
    declared = str(page.get("meta", {}).get("api-version", "1.0"))
    if int(declared.partition(".")[0]) > 1:
        raise UnsupportedRepoVersionError(declared, "1")
    for entry in page["files"]:
        # Only what probe uses is validated, so that an oddity in another key does no harm.
        used = {
            "filename": entry["filename"],
            "url": entry["url"],
            "hashes": entry.get("hashes") or {},
            "yanked": entry.get("yanked") not in (None, False),
        }
        yield DistributionPackage.from_json_data(used, name, url), entry.get("upload-time")


def _html_files(name: str, body: bytes, url: str) -> Iterator[_Listed]:
    for link in RepositoryPage.from_html(body, url).links:
        file = DistributionPackage.from_link(link, name)
        # Some indexes shorten or decorate a link's text.
        in_address = unquote(urlsplit(file.url).path.rpartition("/")[2])
        if in_address.endswith((".whl", ".tar.gz", ".zip")):
            file = replace(file, filename=in_address)
        yield file, link.attrs.get("data-upload-time")


def _release(name: str, file: DistributionPackage, uploaded: object) -> Release:
    """The release as it would be if this were its only file."""
    if not re.fullmatch(r"[\w.!+-]{1,255}", file.filename, re.ASCII):
        raise ValueError("not a distribution's file name")
    is_wheel = file.filename.endswith(".whl")
    project, version, *_ = (
        parse_wheel_filename(file.filename) if is_wheel else parse_filename(file.filename, name)
    )
    if canonicalize_name(project) != name:
        raise ValueError("a file of another project")
    return Release(
        package=name,
        version=str(Version(str(version))),
        wheel=file.filename if is_wheel else None,
        url=without_credentials(file.url) if is_wheel else "",
        sha256=(file.digests.get("sha256", "").lower() or None) if is_wheel else None,
        uploaded=_in_utc(uploaded),
        yanked=file.is_yanked,
    )


def _in_utc(time: object) -> str | None:
    try:
        moment = datetime.fromisoformat(str(time))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _chosen(files: list[Release]) -> Release:
    """One file, by an order that owes nothing to the host or to the order of the page."""
    return max(files, key=lambda file: (bool(file.wheel), not file.yanked, _rank(file.wheel)))


def _rank(wheel: str | None) -> tuple[object, ...]:
    if wheel is None:
        return ()
    _, _, build, tags = parse_wheel_filename(wheel)
    return max(map(_tag_rank, tags)), build, wheel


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
