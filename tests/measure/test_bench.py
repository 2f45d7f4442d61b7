import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from probe.measure.bench.arguments import arguments_for
from probe.measure.bench.scenarios import ANSWER, SCENARIOS, SUMMARY
from probe.measure.bench.server import Bench

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
FUNCTION = {"name": "find", "parameters": {"properties": {"q": {"type": "string"}}}}
TOOLS = [{"type": "function", "function": FUNCTION}]


@contextmanager
def serving(scenario, **options):
    with (
        Bench(SCENARIOS[scenario], **options) as bench,
        closing(HTTPConnection(urlsplit(bench.url).netloc, timeout=10)) as connection,
    ):

        def post(path=CHAT, raw=None, headers=(), **body):
            connection.request("POST", path, raw or json.dumps(body), dict(headers))
            response = connection.getresponse()
            return response.status, response.read().decode()

        yield bench, post


def events(text):
    return [json.loads(line[6:]) for line in text.splitlines() if line.startswith("data: {")]


@pytest.mark.parametrize("stream", [False, True])
def test_chat_completions(stream):
    with serving("complete") as (_, post):
        texts = [post(tools=tools, stream=stream)[1] for tools in (TOOLS, TOOLS, [])]
    call, answer, summary = (
        events(text)[0]["choices"][0]["delta"]
        if stream
        else json.loads(text)["choices"][0]["message"]
        for text in texts
    )
    assert call["tool_calls"][0]["function"] == {"name": "find", "arguments": '{"q": "item 1"}'}
    assert (answer["content"], summary["content"]) == (ANSWER, SUMMARY)


@pytest.mark.parametrize("stream", [False, True])
def test_responses(stream):
    tools = [{"type": "web_search"}, {"type": "function", **FUNCTION}]
    with serving("complete") as (_, post):
        texts = [post(RESPONSES, tools=tools, stream=stream)[1] for _ in range(2)]
    call, answer = (
        (events(text)[-1]["response"] if stream else json.loads(text))["output"][0]
        for text in texts
    )
    assert (call["name"], call["arguments"]) == ("find", '{"q": "item 1"}')
    assert answer["content"][0]["text"] == ANSWER


def test_errors_count_towards_the_backstop():
    with serving("flaky", backstop=4) as (bench, post):
        assert [post(tools=TOOLS)[0] for _ in range(4)] == [500, 500, 200, 500]
        assert not bench.reached_backstop.is_set()
        assert post(tools=TOOLS)[0] == 400
    assert bench.reached_backstop.is_set()
    assert bench.requests == 4


@pytest.mark.parametrize(
    ("scenario", "kinds"), [("last-step", ["call", "answer"]), ("limit-10", ["call", "call"])]
)
def test_answer_on_moves_only_the_last_step(scenario, kinds):
    with serving(scenario, answer_on=2) as (bench, post):
        post(tools=TOOLS), post(tools=TOOLS)
    assert [record.kind for record in bench.log] == kinds


def test_a_text_agent_is_repaired_on_the_tenth_try():
    with serving("nested") as (bench, post):
        for _ in range(2):
            post(messages=[{"content": "Action: one of [find]\nAction Input: text"}])
            for _ in range(10):
                _, text = post(messages=[{"content": "It did not satisfy the constraints."}])
    assert [record.kind for record in bench.log] == (["unparsable"] * 10 + ["call"]) * 2
    assert "Action: find" in text


def test_odd_requests_are_refused_and_not_counted():
    with serving("complete") as (bench, post):
        assert post("/v1/embeddings")[0] == 404
        for raw in (b"\xff", "[]", "[" * 100_000, '{"tools": [1]}', '{"tools": [{}]}'):
            assert post(raw=raw)[0] == 400
        assert bench.requests == 0
        assert post(raw=iter([b'{"messages"', b": []}"]))[0] == 200
        assert post(raw="{}", headers={"Content-Length": "-1"})[0] == 400


def test_arguments_fit_the_schema():
    properties = {
        "count": {"type": "integer", "maximum": 2},
        "mode": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/mode"}]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "cycle": {"$ref": "#/properties/cycle"},
    }
    schema = {"properties": properties, "$defs": {"mode": {"enum": ["a", "b"]}}}
    assert arguments_for(schema, 3) == {"count": 2, "mode": "a", "tags": ["item 3"], "cycle": None}
