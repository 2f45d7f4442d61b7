"""The tries that each spelling makes of a call that always fails. None is for ever."""

import pytest

HEAD = """
import os, backoff, retrying, stamina, tenacity
from openai import OpenAI
from retry.api import retry, retry_call
from tenacity import Retrying, stop_after_attempt, stop_any, stop_never
def ask():
    return OpenAI().chat.completions.create(model="m", messages=[])
"""
DECORATED = "@{}\ndef again(): ask()"
CONTEXT = "for attempt in stamina.retry_context(on=OSError, {}):\n with attempt: ask()"
TRIES = {
    CONTEXT.format("attempts=None, timeout=None"): None,
    CONTEXT.format("attempts=4"): 4,
    DECORATED.format("backoff.on_exception(1, OSError, max_tries=os.getenv('N', '3'))"): None,
    DECORATED.format("backoff.on_exception(1, OSError, max_tries=int(os.getenv('N', 3)))"): 3,
    DECORATED.format("tenacity.retry(stop=stop_any(stop_never, stop_never))"): None,
    DECORATED.format("tenacity.retry(stop=stop_any(stop_never, stop_after_attempt(2)))"): 2,
    DECORATED.format("retry(OSError)"): None,
    DECORATED.format("retry(OSError, 6)"): 6,
    DECORATED.format("retrying.retry(stop='stop_after_attempt')"): 5,
    DECORATED.format("tenacity.retry(stop=stop_after_attempt(2))")
    + "\nagain.retry_with(stop=stop_never)()": None,
    "tenacity.retry(reraise=True)(ask)()": None,
    "Retrying()(ask)": None,
    "Retrying(stop=stop_after_attempt(7))(ask)": 7,
    "retry_call(ask)": None,
    "retry_call(ask, tries=3)": 3,
}


@pytest.mark.parametrize(("source", "tries"), TRIES.items())
def test_a_retry_ends_as_its_library_does(scan, source, tries):
    result = scan(HEAD + source)
    assert result.has_finding == (tries is None)
    if tries:
        assert [each.calls for each in result.entries] == [tries]
