"""The one place that talks HTTP: redirects, credentials, retries, byte caps and deadlines."""

import os
import ssl
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO
from urllib.parse import urljoin

import requests
import urllib3
from requests.auth import HTTPBasicAuth

from probe import limits
from probe.errors import FetchError
from probe.fetch.addresses import Credentials, Endpoint, origin, shown, without_credentials
from probe.fetch.tls import SharingAdapter

FIRST_PAUSE_SECONDS = 0.25
_CHUNK_BYTES = 256 * 1024
_PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, *range(520, 528)})
_PROXY_REFUSED = "the proxy refused access; give its login in HTTPS_PROXY or HTTP_PROXY"

# By OpenSSL's X509_V_ERR code.
_CERTIFICATE_FAULTS = {
    10: "its TLS certificate has expired",
    62: "its TLS certificate is for another host",
    64: "its TLS certificate is for another host",
}


class NotFoundError(FetchError):
    """The server has nothing at the address."""


class _PassingError(FetchError):
    """A failure that another try may not meet."""

    def __init__(self, message: str, pause: float = 0) -> None:
        super().__init__(message)
        self.pause = pause


@dataclass(frozen=True)
class Download:
    url: str
    sink: BinaryIO
    headers: Mapping[str, str]
    max_bytes: int
    seconds: float
    etag: str | None = None
    credentials: Credentials | None = field(default=None, repr=False)
    """Those that the index's page gave with this link."""


class _Clock:
    """A download's time: the whole, and the shorter wait for the next piece of its body."""

    def __init__(self, download: Download) -> None:
        self._download = download
        self._started = self._heard = time.monotonic()

    def heard(self) -> None:
        self._heard = time.monotonic()

    def left(self) -> float:
        ends = self._started + self._download.seconds, self._heard + limits.PAGE_SECONDS
        return min(ends) - time.monotonic()

    def check(self) -> None:
        if self.left() <= 0:
            whole = self._download.seconds
            seconds = whole if time.monotonic() - self._started >= whole else limits.PAGE_SECONDS
            where = shown(self._download.url)
            raise FetchError(f"{where}: timed out: not received in {seconds:g} seconds")


@dataclass(frozen=True)
class Downloaded:
    url: str
    """Where the redirects ended."""
    content_type: str
    etag: str | None
    unchanged: bool


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Hide redirects from requests, which reads their bodies uncapped even if not following."""


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._session = _Session()
        self._session.mount("https://", SharingAdapter())
        self._session.headers["User-Agent"] = "framework-defaults-probe"
        self._slots = threading.Semaphore(limits.DOWNLOADS_AT_ONCE)

    def get(self, download: Download) -> Downloaded:
        """Write the body to the download's sink, within its time, retries included."""
        outcome: Future[Downloaded] = Future()

        def work(clock: _Clock) -> None:
            try:
                outcome.set_result(self._with_retries(download, clock))
            except Exception as error:
                outcome.set_exception(error)

        # A socket's timeout is per read, and a name lookup has none. Only a thread that can be
        # left behind puts a bound on dripping headers.
        with self._slots:
            clock = _Clock(download)
            threading.Thread(target=work, args=[clock], daemon=True).start()
            while not wait([outcome], clock.left()).done:
                clock.check()
        return outcome.result()

    def _with_retries(self, download: Download, clock: _Clock) -> Downloaded:
        tries = 0
        while True:
            try:
                return self._once(download, clock)
            except _PassingError as error:
                pause = max(error.pause, FIRST_PAUSE_SECONDS * 2**tries)
                tries += 1
                if tries > limits.RETRIES or pause >= clock.left():
                    count = f" (tried {tries} times)" if tries > 1 else ""
                    raise FetchError(f"{error}{count}") from None
                time.sleep(pause)

    def _once(self, download: Download, clock: _Clock) -> Downloaded:
        url = download.url
        try:
            for _ in range(limits.REDIRECTS + 1):
                with self._request(url, download) as response:
                    if response.is_redirect:
                        url = _redirected(url, response.headers["Location"])
                        continue
                    unchanged = response.status_code == 304 and download.etag is not None
                    if not unchanged:
                        self._check_status(url, response)
                        _receive(response, download, clock)
                    headers = response.headers
                    return Downloaded(
                        url, headers.get("Content-Type", ""), _etag(headers), unchanged
                    )
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise _explained(url, error) from None
        raise FetchError(f"{shown(download.url)}: more than {limits.REDIRECTS} redirects")

    def _credentials(self, url: str, download: Download) -> Credentials | None:
        """As in pip, a link's own come first, unless they lack a password."""
        own = download.credentials if origin(url) == origin(download.url) else None
        of_index = self._endpoint.credentials if origin(url) == origin(self._endpoint.url) else None
        return own if own and own[1] else of_index or own

    def _request(self, url: str, download: Download) -> requests.Response:
        credentials = self._credentials(url, download)
        cert = self._endpoint.cert and os.path.expanduser(self._endpoint.cert)  # noqa: PTH111
        if cert and url.startswith("https:") and not os.path.exists(cert):  # noqa: PTH110
            raise FetchError(f"pip's cert setting names {cert}, which does not exist")
        return self._session.get(
            url,
            headers={
                **download.headers,
                **({"If-None-Match": download.etag} if download.etag else {}),
            },
            auth=HTTPBasicAuth(*credentials) if credentials else None,
            verify=cert or True,
            timeout=limits.SOCKET_SECONDS,
            allow_redirects=False,
            stream=True,
        )

    def _check_status(self, url: str, response: requests.Response) -> None:
        status = response.status_code
        if status == 200:
            return
        message = f"{shown(url)}: HTTP {status}"
        if status == 407:
            message += f": {_PROXY_REFUSED}"
        if status == 429:
            message += ": too many requests"
        if status in _PASSING_STATUSES:
            raise _PassingError(message, _retry_after(response))
        if status in (404, 410):
            raise NotFoundError(f"{message}: not found")
        if status in (401, 403):
            if "Authorization" in response.request.headers:
                message += ": the credentials were refused"
            elif origin(url) == origin(self._endpoint.url):
                message += ": access refused; give credentials in the index address or in .netrc"
            else:
                message += ": access refused; credentials for a host other than the index's"
                message += " go in .netrc"
        raise FetchError(message)


def _redirected(url: str, location: str) -> str:
    target = urljoin(url, location)
    if origin(target) is None:
        raise FetchError(f"{shown(url)}: redirects to something that is not an HTTP address")
    target = without_credentials(target)
    if url.startswith("https:") and not target.startswith("https:"):
        raise FetchError(f"{shown(url)}: redirects to the unencrypted {shown(target)}")
    return target


def _receive(response: requests.Response, download: Download, clock: _Clock) -> None:
    too_large = FetchError(
        f"{shown(download.url)}: larger than the limit of {download.max_bytes / limits.MIB:g} MiB"
    )
    if (response.raw.length_remaining or 0) > download.max_bytes:
        raise too_large
    download.sink.seek(0)
    download.sink.truncate()
    started, size = time.monotonic(), 0
    # read1 returns what has arrived, so that a dripping body cannot hold off the checks.
    while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
        size += len(chunk)
        now = time.monotonic()
        if size > download.max_bytes:
            raise too_large
        clock.check()
        clock.heard()
        if size < (now - started - limits.SOCKET_SECONDS) * limits.SLOWEST_BYTES_PER_SECOND:
            raise FetchError(f"{shown(download.url)}: timed out: the reply arrives too slowly")
        try:
            download.sink.write(chunk)
        except OSError as error:
            raise FetchError(f"a download cannot be saved: {error.strerror}") from error


def _etag(headers: Mapping[str, str]) -> str | None:
    """The tag, unless it could not be sent back in a header."""
    etag = headers.get("ETag", "").strip()
    return etag if etag and etag.isascii() and etag.isprintable() else None


def _retry_after(response: requests.Response) -> float:
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        asked = urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        return min(asked, limits.RETRY_AFTER_SECONDS)
    return 0


def _explained(url: str, error: Exception) -> FetchError:
    """The libraries' own messages are left out: they quote addresses, a proxy's among them."""
    where = shown(url)
    if problem := _lasting_fault(error):
        return FetchError(f"{where}: {problem}")
    if isinstance(error, requests.exceptions.SSLError):
        return _PassingError(f"{where}: the TLS connection failed")
    if isinstance(error, requests.exceptions.ProxyError):
        return _PassingError(f"{where}: cannot connect through the proxy")
    if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError):
        return _PassingError(f"{where}: timed out: silent for {limits.SOCKET_SECONDS:g} seconds")
    if isinstance(error, requests.ConnectionError):
        return _PassingError(f"{where}: cannot connect; check the address and the network")
    if isinstance(error, ValueError):
        return FetchError(f"{where}: the address, its redirect or the proxy setting is malformed")
    if isinstance(error, urllib3.exceptions.HTTPError | requests.RequestException):
        return _PassingError(f"{where}: the reply was cut short or garbled")
    return FetchError(f"{where}: cannot be requested; check that the CA bundle file exists")


def _lasting_fault(error: BaseException | None) -> str | None:
    if isinstance(error, ssl.SSLCertVerificationError):
        untrusted = "its TLS certificate is not trusted; set PIP_CERT to your CA"
        return _CERTIFICATE_FAULTS.get(error.verify_code, untrusted)
    if isinstance(error, ssl.SSLError) and error.reason == "NO_CERTIFICATE_OR_CRL_FOUND":
        return "the CA bundle holds no certificate in PEM form"
    # http.client gives a tunnel's status in no other way.
    if type(error) is OSError and str(error).startswith("Tunnel connection failed: 407"):
        return _PROXY_REFUSED
    return _lasting_fault(error.__cause__ or error.__context__) if error else None
