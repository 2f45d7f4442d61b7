"""One TLS context for all connections: loading a CA bundle costs more than fetching a page."""

import os
import ssl
import threading
from contextlib import suppress
from functools import cache
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context


def _new_context() -> ssl.SSLContext:
    # Python's own defaults are laxer than urllib3's: they take a common name for a host's name.
    context = create_urllib3_context()
    # As in pip, these add to the bundle, and one that cannot be loaded is passed over.
    for variable, kind in (("SSL_CERT_FILE", "cafile"), ("SSL_CERT_DIR", "capath")):
        if place := os.environ.get(variable):
            with suppress(OSError):
                context.load_verify_locations(**{kind: place})
    lock, load = threading.Lock(), cache(context.load_verify_locations)

    def load_once(*args: Any, **kwargs: Any) -> None:
        """urllib3 asks for the bundle to be loaded again for each connection."""
        with lock:
            load(*args, **kwargs)

    context.load_verify_locations = load_once  # type: ignore[method-assign]
    return context


class SharingAdapter(HTTPAdapter):
    """For a session in which every request trusts the same bundle."""

    def __init__(self) -> None:
        super().__init__()
        self._context: ssl.SSLContext | None = None
        self._lock = threading.Lock()

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        # Made within a request, where a failure to open SSLKEYLOGFILE becomes a message.
        with self._lock:
            self._context = self._context or _new_context()
        return host, {**pool, "ssl_context": self._context}
