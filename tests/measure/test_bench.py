import json
import socket
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from probe.measure.bench.scenarios import ANSWER, SCENARIOS, SUMMARY
from probe.measure.bench.script import Cues
from probe.measure.bench.server import Bench

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
MESSAGES, GEMINI = "/v1/messages", "/v1beta/models/m:generateContent"
FUNCTION = {"name": "find", "parameters": {"properties": {"q": {"type": "string"}}}}
TOOLS = [{"type": "function", "function": FUNCTION}]
ALL_TOOLS = Cues(all_tools=True)


@contextmanager
def serving(scenario, backstop=500, cues=ALL_TOOLS):
    with (
        Bench(SCENARIOS[scenario], backstop, cues) as bench,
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
    assert len(bench.log) == 4


def test_odd_requests_are_refused_and_not_counted():
    with serving("complete") as (bench, post):
        assert post("/v1/images/generations")[0] == 404
        for raw in (b"\xff", "[]", "[" * 100_000, '{"tools": [1]}', '{"tools": [{}]}'):
            assert post(raw=raw)[0] == 400
        assert len(bench.log) == 0
        assert post(raw=iter([b'{"messages"', b": []}"]))[0] == 200
        assert post(raw="{}", headers={"Content-Length": "-1"})[0] == 400


OTHER = {"name": "other", "parameters": {}}
BOTH = [*TOOLS, {"type": "function", "function": OTHER}]
BY_API = {
    CHAT: {"tools": TOOLS},
    RESPONSES: {"tools": [{"type": "function", **FUNCTION}]},
    MESSAGES: {"messages": [], "tools": [{"name": "find", "input_schema": {}}]},
    GEMINI: {"tools": {"function_declarations": [FUNCTION]}},
}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CHAT, {"tools": BOTH, "tool_choice": {"type": "function", "function": OTHER}}),
        (CHAT, {"functions": [FUNCTION, OTHER], "function_call": {"name": "other"}}),
        (CHAT, {"tools": BOTH[1:], "tool_choice": "required"}),
        (RESPONSES, {"tool_choice": {"type": "function", "name": "other"}}),
        (MESSAGES, {"tool_choice": {"type": "tool", "name": "other"}}),
        (
            GEMINI,
            {
                "toolConfig": {
                    "functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["other"]}
                }
            },
        ),
    ],
)
def test_a_forced_tool_is_called_even_in_place_of_the_answer(path, body):
    body = body if path == CHAT else BY_API[path] | body
    with serving("complete", cues=Cues(tools=())) as (bench, post):
        assert [post(path, **body)[0] for _ in range(2)] == [200, 200]
    assert [record.reply.tool for record in bench.log] == ["other", "other"]


def test_the_older_form_of_a_call():
    with serving("never-finishes") as (bench, post):
        choice = json.loads(post(functions=[FUNCTION])[1])["choices"][0]
        post(functions=[FUNCTION], messages=[{"role": "function", "name": "find", "content": "x"}])
    assert (choice["finish_reason"], choice["message"]["function_call"]["name"]) == (
        "function_call",
        "find",
    )
    assert bench.log[1].comeback.message.text == "x"


def test_a_required_choice_is_finished_with_a_tool():
    tools = [*TOOLS, {"type": "function", "function": {"name": "final_result"}}]
    with serving("complete") as (bench, post):
        post(tools=tools, tool_choice="required"), post(tools=tools, tool_choice="required")
    assert [record.reply.tool for record in bench.log] == ["find", "final_result"]


@pytest.mark.parametrize(
    ("offered", "called"),
    [("yes no no", "find find find"), ("yes yes no", "find find -"), ("no no", "- -")],
)
def test_tools_are_remembered_if_only_the_first_request_has_them(offered, called):
    with serving("never-finishes") as (bench, post):
        for number, word in enumerate(offered.split()):
            result = {"role": "tool", "tool_call_id": f"call_{number}", "content": "x"}
            post(messages=[result] if number else [], tools=TOOLS if word == "yes" else [])
    assert " ".join(record.reply.tool or "-" for record in bench.log) == called


@pytest.mark.parametrize("path", BY_API)
def test_arguments_that_do_not_parse_need_an_api_that_can_send_them(path):
    with serving("never-parses") as (bench, post):
        assert post(path, **BY_API[path])[0] == 200
    assert bench.log[0].reply.kind == ("unparsable" if path in (CHAT, RESPONSES) else "answer")


def test_every_refusal_is_kept_and_no_key_with_it():
    with serving("complete") as (bench, post):
        post("/v1beta/models/m:predict?key=secret")
        with socket.create_connection(("127.0.0.1", bench.port)) as connection:
            connection.sendall(b"PRI * HTTP/2.0\r\n\r\n")
            assert connection.recv(1)
    assert bench.refused == [
        "it does not serve POST /v1beta/models/m:predict",
        "it does not serve what is not plain HTTP/1",
    ]


@pytest.mark.parametrize(
    ("tools", "stop"), [([{"type": "web_search_1"}], "pause_turn"), ([], "end_turn")]
)
def test_only_a_turn_with_a_servers_tool_is_paused(tools, stop):
    with serving("pauses") as (_, post):
        assert json.loads(post(MESSAGES, messages=[], tools=tools)[1])["stop_reason"] == stop


def test_what_is_no_model_call_is_served_and_not_counted():
    with serving("never-finishes") as (bench, post):
        texts = ["a", "b", "a"]
        data = json.loads(post("/v1/embeddings", input=texts, dimensions=8)[1])["data"]
        first, other, again = (each["embedding"] for each in data)
        assert len(first) == 8 and first == again != other
        [result] = json.loads(post("/v1/moderations", input="a")[1])["results"]
        assert result["flagged"] is False
        assert json.loads(post(f"{MESSAGES}/count_tokens", messages=[])[1])["input_tokens"]
        with closing(HTTPConnection(urlsplit(bench.url).netloc)) as connection:
            connection.request("GET", "/v1/models/small")
            assert json.load(connection.getresponse())["id"] == "small"
    assert (len(bench.log), bench.refused) == (0, [])


def test_a_custom_tool_in_a_namespace_is_called_with_text():
    tools = [{"type": "namespace", "name": "notes", "tools": [{"type": "custom", "name": "find"}]}]
    with serving("never-finishes") as (bench, post):
        [call] = json.loads(post(RESPONSES, tools=tools)[1])["output"]
        result = {"type": "custom_tool_call_output", "call_id": call["call_id"], "output": "x"}
        post(RESPONSES, tools=tools, input=[result])
    assert (call["type"], call["namespace"], call["input"]) == (
        "custom_tool_call",
        "notes",
        "item 1",
    )
    assert bench.log[1].comeback.message.text == "x"


def test_a_nameless_toolset_is_called_by_a_member():
    with serving("never-finishes") as (_, post):
        text = post(MESSAGES, messages=[], tools=[{"type": "browser_toolset_20260801"}])[1]
    [block] = json.loads(text)["content"]
    assert (block["name"], block["toolset_name"]) == ("screenshot", "browser")


@pytest.mark.parametrize(
    ("path", "words"),
    [(CHAT, "context_length_exceeded"), (MESSAGES, "prompt is too long"), (GEMINI, "token count")],
)
def test_each_api_has_its_own_error_for_too_long_a_context(path, words):
    with serving("context-overflow") as (_, post):
        status, text = post(path, **BY_API[path])
    assert status == 400 and words in text
