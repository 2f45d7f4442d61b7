"""Addresses, kept apart from the credentials that may be written in them."""

from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes, urlsplit

from probe.errors import FetchError

_DEFAULT_PORTS = {"http": 80, "https": 443}

Credentials = tuple[bytes, bytes]


@dataclass(frozen=True)
class Endpoint:
    """An index, and what it takes to reach it."""

    url: str
    """Without credentials, and ending in a slash."""
    credentials: Credentials | None = field(default=None, repr=False)
    cert: str | None = None

    @classmethod
    def parse(cls, url: str, source: str, cert: str | None = None) -> "Endpoint":
        # A malformed address is never quoted: there is no telling which part is the password.
        url = url.strip()
        if origin(url) is None or "?" in url or "#" in url:
            raise FetchError(
                f"{source} is not an index address such as https://index.example/simple/ "
                "(in a user name or password, percent-encode / ? # and @)"
            )
        return cls(without_credentials(url).rstrip("/") + "/", credentials_in(url), cert)


def origin(url: str) -> tuple[str, str, int] | None:
    """Scheme, host and port; None for anything but a well-formed HTTP address."""
    try:
        url.encode()
        parts = urlsplit(url)
        # Parsers disagree on whether a backslash ends the host.
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and "\\" not in parts.netloc:
            return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme]
    except ValueError:
        pass
    return None


def credentials_in(url: str) -> Credentials | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or "")


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def shown(url: str) -> str:
    """An address fit for a message: a query may be a signature, and what precedes @ a password."""
    scheme, _, rest = without_credentials(url).partition("?")[0].partition("://")
    if "@" in rest:
        rest = "...@" + rest.rpartition("@")[2]
    return "".join(filter(str.isprintable, f"{scheme}://{rest}"))[:300]
