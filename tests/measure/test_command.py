"""How a user's program is started, what it can reach, and when its run is over."""

import shutil
from pathlib import Path

import pytest

import probe
from probe.errors import InputError
from probe.measure.run import providers
from tests.measure.programs import counts, verify, written

MAIN = "never-finishes"
URL = "http://127.0.0.1:9/v1"


def test_no_real_tool_runs_unless_named():
    source = "loop(2, lambda q: open('ran', 'w').close() or 'x')"
    assert len(verify(source).runs) == 1
    assert not Path("ran").exists()
    verify(source, "complete", tool="find")
    assert Path("ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": " "}, "is empty"),
        ({"command": "true"}, "never called the scripted model"),
        ({"command": "echo broken >&2; exit 3"}, "exit status 3.*broken"),
        ({"tool": "fnd"}, 'did you mean "find"'),
        ({"scenarios": ["repeat"]}, 'did you mean "repeats"'),
        ({"arguments": "{}"}, "needs --tool"),
        ({"tool": "find", "arguments": "{q: 1}"}, "not JSON"),
        ({"tool": "find", "arguments": '{"q": NaN}'}, "not JSON"),
        ({"tool": "find", "arguments": "[1]"}, "a JSON object"),
        ({"say": " "}, "--say is empty"),
        ({"silence": float("nan")}, "above 0"),
        ({"max_calls": 0}, "1 or more"),
        ({"command": None, "say": "x"}, "--say needs --command"),
        ({"command": None, "isolate": False}, "--no-isolate needs --command"),
    ],
)
def test_errors(options, message):
    with pytest.raises(InputError, match=message):
        probe.verify(**{"command": written("loop(2)")} | options)


def test_a_program_that_was_not_measured_has_a_verdict_too(run):
    result = run("verify", "--command", "true", "--format=json")
    assert (result.exit_code, result.json["verdict"]) == (2, "inconclusive")
    assert "never called" in result.stderr


def test_only_model_keys_and_addresses_are_replaced():
    names = ["PATH", "DATABASE_URL", "TAVILY_API_KEY", "OPENAI_MODEL", "HF_HOME", "HF_ENDPOINT"]
    kept = dict.fromkeys([*names, "LLM_BASE_MODEL"], "x") | {"LLM_MAX_TOKEN": "40"}
    gone = ["OPENAI_API_KEY_2", "AZURE_OPENAI_ENDPOINT", "anthropic_api_key", "HF_TOKEN"]
    given = dict.fromkeys([*gone, "OPENAI_PROXY"], "secret") | {"NO_PROXY": "a"}
    env = providers.environment(kept | given | {"BASE": "https://api.openai.com/v1"}, URL, {})
    assert kept.items() <= env.items()
    assert "secret" not in env.values() and env.keys() >= given.keys()
    assert env["OPENAI_BASE_URL"] == env["OPENAI_API_BASE"] == env["BASE"] == URL
    assert env["ANTHROPIC_BASE_URL"] == env["GOOGLE_GEMINI_BASE_URL"] == "http://127.0.0.1:9"
    assert env["GEMINI_API_KEY"] == env["GROQ_API_KEY"] == "not-a-key"
    assert env["no_proxy"] == "a,127.0.0.1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", [".env", ".ENV", "prod.env", ".env.local"])
def test_a_dotenv_cannot_fill_in(run, name, encoding):
    text = 'export MY_LLM_URL = "http://ada:hunter2@model.example"\r\nMY_LLM_KEY=hunter2\r\n'
    Path(name).write_text(text, encoding=encoding)
    line = written("say('Hi'); print(os.environ['MY_LLM_KEY'], os.environ['MY_LLM_URL'][:16])")
    result = run(
        "verify", "--command", line, "--scenario=complete", "--format=json", "--no-isolate"
    )
    assert result.json["runs"][0]["last_line"] == "not-a-key http://127.0.0.1"
    assert "--no-isolate" in result.json["notes"][0]
    assert result.json["notes"][0] in result.stderr
    assert "hunter2" not in result.stdout + result.stderr


def test_a_dotenv_is_found_beside_the_script_and_above_it():
    Path("my app/src").mkdir(parents=True)
    Path(".env").mkdir()
    Path("my app/src/main.py").touch()
    Path("my app/src/.env").write_text("A=1\n# B=2\n")
    Path("my app/.env.local").write_text("C=3")
    found = providers.dotenvs(f"python 'my app/src/main.py' {'x' * 5000}")
    assert found[-2:] == [{"C": "3"}, {"A": "1"}]


@pytest.mark.parametrize("start", ["", "setsid "][: 1 + bool(shutil.which("setsid"))])
def test_work_that_outlasts_the_command_is_counted(start):
    line = f"{start}{written('time.sleep(0.2); loop(5)')} &"
    result = probe.verify(command=line, scenarios=[MAIN], tool="find")
    assert (result.verdict, counts(result), result.notes) == ("stops", {MAIN: 5}, None)


def test_a_server_that_is_left_running_is_ended_once_it_is_quiet():
    line = f"{written('loop(5); time.sleep(100)')} &"
    result = probe.verify(command=line, scenarios=[MAIN], tool="find", silence=1.5)
    assert (result.verdict, counts(result)) == ("stops", {MAIN: 5})
    assert "left processes running" in result.notes[0]


def test_an_error_of_several_lines_is_shown_by_its_first():
    [run] = verify("say('Hi'); raise ValueError('Limit hit.\\nSee the docs.')", "cut-off").runs
    assert (run.error, run.last_line) == ("ValueError: Limit hit.", "See the docs.")


def test_a_warning_about_the_dummy_keys_is_not_the_programs_last_line():
    warning = "Anthropic: ANTHROPIC_API_KEY and ANTHROPIC_AUTH_TOKEN are both set. Using the first."
    [run] = verify(f"print('Asking'); print({warning!r}); say('Hi')", "cut-off").runs
    assert run.last_line == "Asking"


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_a_node_program():
    Path("agent.mjs").write_text("""
        const tools = [{name: "find", input_schema: {}}], messages = [];
        for (let step = 0; step < 4; step++) {
          const request = {method: "POST", body: JSON.stringify({messages, tools})};
          const reply = await fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, request);
          const [{id}] = (await reply.json()).content;
          messages.push({content: [{type: "tool_result", tool_use_id: id, content: "Sunny"}]});
        }
        throw new RangeError("too many steps");
    """)
    result = probe.verify(command="node agent.mjs", scenarios=[MAIN], tool="find")
    assert (result.verdict, counts(result)) == ("stops", {MAIN: 4})
    assert result.runs[0].last_line == "RangeError: too many steps"
