"""One TLS context for all connections: loading a CA bundle costs more than fetching a page."""

import os
import ssl
import threading
from contextlib import suppress
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context

# Python's own defaults are laxer than urllib3's: they take a common name for a host's name.
_SETTINGS = (
    "hostname_checks_common_name",
    "keylog_filename",
    "minimum_version",
    "options",
    "post_handshake_auth",
    "verify_flags",
)


class _Context(ssl.SSLContext):
    """urllib3 asks for the bundle to be loaded again for each connection."""

    def __init__(self, _protocol: int) -> None:
        usual = create_urllib3_context()
        for setting in _SETTINGS:
            setattr(self, setting, getattr(usual, setting))
        self._lock = threading.Lock()
        self._loaded: set[tuple[object, ...]] = set()
        # As in pip, these add to the bundle, and one that cannot be loaded is passed over.
        for variable, kind in (("SSL_CERT_FILE", "cafile"), ("SSL_CERT_DIR", "capath")):
            if place := os.environ.get(variable):
                with suppress(OSError):
                    self.load_verify_locations(**{kind: place})

    def load_verify_locations(
        self, cafile: Any = None, capath: Any = None, cadata: Any = None
    ) -> None:
        with self._lock:
            if (cafile, capath, cadata) not in self._loaded:
                super().load_verify_locations(cafile, capath, cadata)
                self._loaded.add((cafile, capath, cadata))


class SharingAdapter(HTTPAdapter):
    """For a session in which every request trusts the same bundle."""

    def __init__(self) -> None:
        super().__init__()
        self._context: _Context | None = None
        self._lock = threading.Lock()

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        # Made within a request, where a failure to open SSLKEYLOGFILE becomes a message.
        with self._lock:
            self._context = self._context or _Context(ssl.PROTOCOL_TLS_CLIENT)
        return host, {**pool, "ssl_context": self._context}
