"""Where a page is parsed: here if it is sure to be cheap, else in a worker."""

import re
import threading
from contextlib import closing

from probe import limits
from probe.errors import FetchError
from probe.fetch.addresses import shown
from probe.fetch.pages import parse_page
from probe.model.releases import Release
from probe.workers import Job, Worker, WorkerError

# None of these refuses a page. They only spare the usual one the start of a process.
_CHEAP_BYTES = 2 * limits.MIB
_CHEAP_LINKS = 10_000
_CHEAP_OTHER_TAGS = 40
# An address is repeated in every link that is relative to it.
_CHEAP_ADDRESS_LENGTH = 2000
_PLAIN_LINK = re.compile(
    rb'<a(?:\s++[\w-]++(?:="[^"<]*+")?)++\s*+>[^<]*+</a>\s*+(?:</?br ?/?>\s*+)?'
)
_one_at_a_time = threading.Lock()


def releases_on(name: str, body: bytes, content_type: str, url: str) -> list[Release]:
    is_json = "json" in content_type.lower() or body.lstrip().startswith(b"{")
    if _is_cheap(body, is_json, url):
        return parse_page(name, body, is_json, url)
    what, page = f"{shown(url)}: parsing the page", (name, body, is_json, url)
    job = Job("probe.fetch.pages:parse_page", page, what, limits.READ_SECONDS)
    try:
        with _one_at_a_time, closing(Worker("probe.fetch.pages")) as worker:
            return list(worker.run(job))
    except WorkerError as error:
        raise FetchError(str(error)) from None


def _is_cheap(body: bytes, is_json: bool, url: str) -> bool:
    if len(body) > _CHEAP_BYTES or len(url) > _CHEAP_ADDRESS_LENGTH:
        return False
    if is_json:
        return True
    # Nested or unclosed tags take quadratic time.
    rest, links = _PLAIN_LINK.subn(b"", body)
    return (
        links <= _CHEAP_LINKS
        and rest.count(b"<") <= _CHEAP_OTHER_TAGS
        and len(rest) <= _CHEAP_ADDRESS_LENGTH
    )
