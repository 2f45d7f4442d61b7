"""A package index seen through the cache: a project's releases, and a release's wheel."""

import hashlib
import io
import json
import re
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Generic, TypeVar, cast

from packaging.utils import InvalidName, canonicalize_name

from probe import limits
from probe.errors import FetchError
from probe.fetch.addresses import (
    Credentials,
    Endpoint,
    credentials_in,
    origin,
    shown,
    without_credentials,
)
from probe.fetch.cache import Cache
from probe.fetch.pip_config import choose_endpoint
from probe.model.releases import Release

if TYPE_CHECKING:
    from probe.fetch.http import Client, Downloaded

T = TypeVar("T")

_PAGE_HEADERS = {
    "Accept": "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
    "text/html;q=0.01",
    # Asks a proxy for today's page: a stale one would hide a release.
    "Cache-Control": "max-age=0",
}
_WHEEL_HEADERS = {"Accept-Encoding": "identity"}
# Raise the number when the same page would be parsed into different releases.
_PAGES = "pages-3"


class _Memo(Generic[T]):
    """Does each piece of work once, however many threads ask. A failure is remembered too."""

    def __init__(self) -> None:
        self._locks: dict[object, threading.Lock] = {}
        self._outcomes: dict[object, T | FetchError] = {}

    def get(self, key: object, work: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = work()
                except FetchError as error:
                    self._outcomes[key] = error
        outcome = self._outcomes[key]
        if isinstance(outcome, FetchError):
            raise outcome
        return outcome


@dataclass(frozen=True)
class _Listing:
    etag: str | None
    digest: str
    releases: list[Release]


class Index:
    def __init__(self, cache: Cache, url: str | None = None, offline: bool = False) -> None:
        self.offline = offline
        self._cache = cache
        self._flag = url
        self._endpoints = _Memo[Endpoint]()
        self._clients: _Memo[Client] = _Memo()
        self._projects = _Memo[list[Release]]()
        self._wheels = _Memo[tuple[Path, str]]()
        self._link_credentials: dict[str, Credentials] = {}

    @property
    def endpoint(self) -> Endpoint:
        """Chosen on first use, so that reading a local wheel needs no index."""
        return self._endpoints.get(None, lambda: choose_endpoint(self._flag))

    def releases(self, name: str) -> list[Release]:
        """Every release, in version order."""
        try:
            name = canonicalize_name(name, validate=True)
        except InvalidName:
            raise FetchError(f"{name!r} is not a package name") from None
        return list(self._projects.get(name, lambda: self._releases(name)))

    def is_new(self, name: str) -> bool:
        """Whether this project's page has yet to be fetched for the first time."""
        if self.offline or not self._cache.has(_PAGES):
            return not self.offline
        return not self._cache.has(_PAGES, self._page_url(canonicalize_name(name)))

    def _page_url(self, name: str) -> str:
        return f"{self.endpoint.url}{name}/"

    def wheel(self, release: Release) -> tuple[Path, str]:
        """The release's wheel on disk, and its sha256."""
        return self._wheels.get((release.url, release.sha256), lambda: self._wheel(release))

    def _client(self) -> "Client":
        from probe.fetch.http import Client

        return self._clients.get(None, lambda: Client(self.endpoint))

    def _releases(self, name: str) -> list[Release]:
        url = self._page_url(name)
        known = self._load_page(url)
        if self.offline:
            if known is None:
                raise FetchError(f"{name} is not in the cache; run once without --offline")
            return known.releases
        try:
            page = self._fetch_page(name, url, known)
        except FetchError as error:
            if known is None:
                raise
            raise FetchError(f"{error}; --offline uses the cached copy") from None
        if page != known:
            stored = [page.etag, page.digest, [vars(each) for each in page.releases]]
            self._cache.store(_PAGES, url, json.dumps(stored).encode())
        return page.releases

    def _load_page(self, url: str) -> _Listing | None:
        try:
            etag, digest, rows = json.loads(self._cache.load(_PAGES, url) or b"")
            return _Listing(etag, digest, [Release(**row) for row in rows])
        except (ValueError, TypeError):
            return None

    def _fetch_page(self, name: str, url: str, known: _Listing | None) -> _Listing:
        from probe.fetch.http import Download, NotFoundError
        from probe.fetch.parsing import releases_on

        body = io.BytesIO()
        etag = known.etag if known else None
        download = Download(url, body, _PAGE_HEADERS, limits.PAGE_BYTES, limits.PAGE_SECONDS, etag)
        try:
            reply = self._client().get(download)
        except NotFoundError:
            index = shown(self.endpoint.url)
            raise FetchError(f'package "{name}" was not found on the index {index}') from None
        if known and reply.unchanged:
            return known
        # Relative links make the address part of what a page means.
        digest = hashlib.sha256(reply.url.encode() + b"\n" + body.getvalue()).hexdigest()
        if known and known.digest == digest:
            return replace(known, etag=reply.etag)
        linked = releases_on(name, body.getvalue(), reply.content_type, reply.url)
        releases = [replace(each, url=without_credentials(each.url)) for each in linked]
        credentials = {
            without_credentials(each.url): found
            for each in linked
            if (found := credentials_in(each.url))
        }
        self._link_credentials.update(credentials)
        # Credentials are never stored, so the next run must not take such a page for unchanged.
        return (
            _Listing(None, "", releases) if credentials else _Listing(reply.etag, digest, releases)
        )

    def _wheel(self, release: Release) -> tuple[Path, str]:
        if release.wheel is None:
            raise FetchError(f"{release.package} {release.version} has no wheel")
        sha256, etag = release.sha256, None
        if sha256 is None:
            sha256, etag = json.loads(self._cache.load("unhashed", release.url) or b"[null, null]")
        elif not re.fullmatch(r"[0-9a-f]{64}", sha256):
            raise FetchError(f"{release.wheel}: the index gives a malformed sha256 hash")
        path = self._cache.wheel(sha256) if sha256 else None
        cached = (path, sha256) if path and sha256 else None
        # With no hash on the page, only the server can say that the file is still the same.
        if cached and (release.sha256 or self.offline):
            return cached
        if self.offline:
            raise FetchError(f"{release.wheel} is not in the cache; run once without --offline")
        with tempfile.SpooledTemporaryFile(8 * limits.MIB) as spool:
            body = cast(BinaryIO, spool)
            reply, sha256 = self._download(release, body, etag if cached else None)
            if cached and reply.unchanged:
                return cached
            if release.sha256 is None:
                self._cache.store(
                    "unhashed", release.url, json.dumps([sha256, reply.etag]).encode()
                )
            return self._cache.add_wheel(sha256, body), sha256

    def _download(
        self, release: Release, body: BinaryIO, etag: str | None
    ) -> tuple["Downloaded", str]:
        from probe.fetch.http import Download

        if origin(release.url) is None:
            raise FetchError(f"{release.wheel}: the index's link to it is not an HTTP address")
        download = Download(
            release.url,
            body,
            _WHEEL_HEADERS,
            limits.WHEEL_BYTES,
            limits.WHEEL_SECONDS,
            etag,
            self._link_credentials.get(release.url),
        )
        # A body sent without a length can be cut with no sign but its hash, so try once more.
        for _ in range(2):
            reply = self._client().get(download)
            body.seek(0)
            sha256 = hashlib.file_digest(cast(io.BytesIO, body), "sha256").hexdigest()
            if release.sha256 in (None, sha256):
                break
        body.seek(0)
        if release.sha256 not in (None, sha256):
            problem = f"its sha256 hash is {sha256}, but the index says {release.sha256}"
        elif not reply.unchanged and body.read(2) != b"PK":
            problem = "the download is not a zip file"
        else:
            return reply, sha256
        if "html" in reply.content_type:
            problem += "; the server sent a web page, perhaps a login page"
        raise FetchError(f"{release.wheel}: {problem}")
