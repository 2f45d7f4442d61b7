"""Where a page is parsed: here if it is sure to be cheap, else in a confined process."""

import pickle
import re
import subprocess
import sys
import threading

from probe import limits
from probe.errors import FetchError
from probe.fetch import confinement
from probe.fetch.addresses import shown
from probe.model.releases import Release

_START = "from probe.fetch.parsing import serve; serve()"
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
    if not _is_cheap(body, is_json, url):
        return _parse_confined(name, body, is_json, url)
    from probe.fetch.pages import parse_page

    return parse_page(name, body, is_json, url)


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


def _parse_confined(name: str, body: bytes, is_json: bool, url: str) -> list[Release]:
    try:
        with _one_at_a_time:
            done = subprocess.run(
                confinement.command(_START),
                input=pickle.dumps((limits.WORKER_BYTES, (name, body, is_json, url))),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=limits.READ_SECONDS,
            )
    except subprocess.TimeoutExpired:
        slow = f"took more than {limits.READ_SECONDS:g} seconds"
        raise FetchError(f"{shown(url)}: parsing the page {slow}") from None
    if done.returncode:
        raise FetchError(f"{shown(url)}: the page crashed the parser, or used too much memory")
    outcome: list[Release] | FetchError = pickle.loads(done.stdout)
    if isinstance(outcome, FetchError):
        raise outcome
    return outcome


def serve() -> None:
    memory, page = pickle.load(sys.stdin.buffer)
    confinement.cap_memory(memory)
    from probe.fetch.pages import parse_page

    try:
        with confinement.ending_if_orphaned(limits.READ_SECONDS):
            answer = pickle.dumps(parse_page(*page))
    except FetchError as error:
        answer = pickle.dumps(error)
    # The parent has no memory cap of its own.
    if len(answer) > limits.PAGE_BYTES:
        raise MemoryError
    sys.stdout.buffer.write(answer)
