"""Installing a release, and running its drivers."""

import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from probe.measure.run import harness
from tests.support.wheels import build_wheel


def counted(result):
    return [(run["requests"], run["tool_runs"], run["ended"]) for run in result.json["runs"]]


def returned(toys, expression):
    toys.driver("loop", f"import os, sys; return {expression}")
    [run] = toys.verify("--format=json", scenarios=["complete"]).json["runs"]
    return run["text"]


def test_each_way_of_ending(toys, monkeypatch):
    monkeypatch.setattr("probe.limits.HANGING_TOOL_SECONDS", 0.5)
    scenarios = ["complete", "limit-10", "never-finishes", "tool-fails", "hanging-tool"]
    result = toys.verify("--format=json", "--backstop=20", scenarios=scenarios)
    assert counted(result) == [
        (2, 1, "returned"),
        (10, 10, "returned"),
        (20, 20, "backstop"),
        (1, 1, "raised"),
        (1, 1, "hung"),
    ]
    assert [run.get("got") for run in result.json["runs"][:2]] == ["answer", "text"]
    assert result.json["runs"][3]["exception"] == "RuntimeError"
    assert result.exit_code == 0 and "third-party code" in result.stderr
    assert not Path("snapshots").exists()


def test_a_drivers_last_call_moves_only_the_answer_at_a_limit(toys):
    path = toys.driver("loop")
    path.write_text(path.read_text().replace("LIMIT =", "LAST_CALL = 1\nLIMIT ="))
    result = toys.verify("--format=json", scenarios=["last-step", "complete"])
    assert counted(result) == [(1, 0, "returned"), (2, 1, "returned")]


def test_the_child_has_nothing_of_the_users(toys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("ANY_TOKEN", "secret")
    text = returned(toys, "['secret' in str(os.environ), sys.stdin.read(), os.environ['HOME']]")
    assert text.startswith("[False, '', ")
    assert not Path(text.split("'")[3]).exists()
    assert returned(toys, "os.environ['OTEL_SDK_DISABLED']") == "true"


def test_every_apis_address_is_the_bench(toys):
    names = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL")
    rest = f"[case.url.removeprefix(os.environ[name]) for name in {names}]"
    assert returned(toys, rest) == "['', '/v1', '/v1']"


def test_the_guard_is_in_force_in_the_child(toys):
    # The event alone: no connection is attempted, even if the guard were missing.
    toys.driver("loop", "import sys; sys.audit('socket.connect', None, ('model.example', 443))")
    [run] = toys.verify("--format=json", scenarios=["complete"]).json["runs"]
    assert run["exception"] == "ConnectionRefusedError"


@pytest.mark.parametrize(
    ("host", "allowed"),
    [("127.0.0.1", True), ("::1", True), (b"LocalHost", True), ("192.0.2.1", False), ("", False)],
)
def test_what_counts_as_loopback(host, allowed):
    assert harness.is_loopback(host) is allowed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_what_a_driver_started(toys, number):
    os.mkfifo("pipe")
    line = f"(echo up; echo $TMPDIR; sleep 20; echo alive) > {Path('pipe').resolve()}"
    driver = toys.driver("loop", f"import os; os.system({line!r})")
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from probe.cli import main; main()"
    )
    argv = [sys.executable, "-c", code, "verify", f"--driver-file={driver}", "--scenario=complete"]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as parent, Path("pipe").open() as pipe:
        assert pipe.readline() == "up\n"
        folder = Path(pipe.readline().strip())
        assert (folder / "driver.py").exists()
        parent.send_signal(number)
        assert pipe.read() == ""
    deadline = time.monotonic() + 10
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not folder.exists()


def test_the_newest_release_that_installs_stands_in(toys):
    toys.release("loop", "2.0", limit=40, requires=["gone==1"])
    toys.release("loop", "3.0", limit=40, requires=["gone==1"])
    result = toys.verify("--format=json")
    assert result.exit_code == 0 and "measuring loop 1.0, the newest that installs" in result.stderr
    assert result.json["answers"][0]["declared"] == "limit: 25 steps"


def test_a_release_that_cannot_be_installed_is_an_error_for_it_alone(toys):
    toys.release("zed", "2.0", requires=["gone==1"])
    toys.driver("zed")
    result = toys.verify("zed==2.0", "loop", "--format=json")
    [error] = result.json["errors"]
    assert error["package"] == "zed" and "gone" in error["message"]
    assert result.exit_code == 2 and len(result.json["runs"]) == 2


def test_only_a_release_that_todays_dependencies_break_gets_those_of_its_time(toys):
    toys.index.add("sdk", "2.0", {"sdk.py": "OLD = 1"}, uploaded="2024-03-02")
    toys.index.add("sdk", "4.0", {"sdk.py": ""}, uploaded="2024-03-03")
    for version in ("0.1", "0.2"):
        toys.release("loop", version, text=version, uploaded="2024-03-01")
    toys.driver("loop", "import sdk; return sdk.OLD if '0.2' in loop.run.__code__.co_consts else 1")
    result = toys.verify("loop==0.1", "loop==0.2", "--format=json")
    assert [one["dependencies"]["sdk"] for one in result.json["packages"]] == ["4.0", "2.0"]
    assert result.exit_code == 0 and result.stderr.count("run with those of 2024-03-02") == 1


def test_a_release_whose_code_another_package_replaces_is_not_measured(toys):
    toys.index.add("loop", "2.0", {"loop/__init__.py": "", "loop/agent.py": "LIMIT = 1"})
    toys.index.add("sdk", "4.0", {"loop/agent.py": "LIMIT = 2"})
    result = toys.verify("loop==2.0")
    assert result.exit_code == 2 and "sdk would replace" in " ".join(result.stderr.split())


def test_a_recorded_package_is_noted_but_never_asked_for(toys):
    path = toys.driver("loop")
    path.write_text(path.read_text().replace('REQUIRES = ["sdk"]', 'RECORDS = ["sdk", "zed"]'))
    toys.release("loop", "2.0", requires=["sdk"])
    assert toys.verify("--format=json").json["packages"][0]["dependencies"] == {"sdk": "3.0"}


def test_an_environment_is_kept_and_serves_offline(toys):
    first = counted(toys.verify("--format=json"))
    toys.index.requests.clear()
    assert counted(toys.verify("--format=json", "--offline")) == first != []
    assert toys.index.requests == []


@pytest.fixture
def needs_a_build(toys, tmp_path):
    """loop 2.0 needs a package that has only an sdist, whose build hands out a ready wheel."""
    wheel = build_wheel(tmp_path / "built", "plain", "1.0", {"plain.py": ""})
    members = {
        "pyproject.toml": '[build-system]\nrequires=[]\nbuild-backend="b"\nbackend-path=["."]',
        "b.py": "import os, shutil\ndef build_wheel(folder, *_, **__):\n"
        "    assert 'ANY_TOKEN' not in os.environ\n"
        f"    return os.path.basename(shutil.copy({str(wheel)!r}, folder))",
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in members.items():
            entry = tarfile.TarInfo(f"plain-1.0/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    toys.index.add_file("plain", "1.0", "plain-1.0.tar.gz", packed.getvalue())
    toys.release("loop", "2.0", requires=["plain"])


def test_a_dependency_with_no_wheel_is_built(toys, needs_a_build, monkeypatch):
    monkeypatch.setenv("ANY_TOKEN", "secret")
    result = toys.verify("loop==2.0")
    assert result.exit_code == 0 and "building plain from source" in result.stderr


def test_credentials_reach_the_index_but_never_a_build(toys, needs_a_build):
    toys.index.login = "me:hunter2"
    url = toys.index.url.replace("//", "//me:hunter2@")
    result = toys.verify("loop==1.0", "loop==2.0", f"--index-url={url}", "--format=json")
    assert {run["version"] for run in result.json["runs"]} == {"1.0"}
    assert "no usable wheels" in result.stderr and "hunter2" not in result.stderr + result.stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import loop", "import nothing", "cannot be imported: ModuleNotFoundError"),
        ("loop.run(", "loop.walk(", "limit-10: it never called the scripted model: AttributeError"),
        ("return result", "import os; os._exit(0)", "ended without a result"),
        ("return result", "return result.to_text()", "own code failed: AttributeError"),
        ("result = ", "loop.TOOLS.clear(); result = ", "offered no tools"),
    ],
)
def test_a_broken_driver_is_an_error_and_never_a_count(toys, old, new, message):
    path = toys.driver("loop", name="broken")
    path.write_text(path.read_text().replace(old, new))
    result = toys.verify("--format=json")
    [error] = result.json["errors"]
    assert message in error["message"] and result.exit_code == 2
    assert {run["driver"] for run in result.json["runs"]} == {"run"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_driver_as_windows_saves_it(toys, encoding):
    path = toys.driver("loop", "return 'Schluß'")
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert toys.verify("--format=json").json["runs"][0]["text"] == "Schluß"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def run", "def go", "needs a plain function run(case)"),
        ("def run", "def run run", "is not valid Python"),
        ('"run"', "input()", "NAME must be a literal"),
        ('["sdk"]', '"sdk"', "REQUIRES"),
        ("LIMIT =", 'SCENARIOS = ["limit10"]\nLIMIT =', 'did you mean "limit-10"'),
        ("LIMIT =", 'PATHS = ["call"]\nLIMIT =', "PATHS"),
        ('"loop"', '"lop"', 'did you mean "loop"'),
    ],
)
def test_a_malformed_driver(toys, old, new, message):
    path = toys.driver("loop")
    path.write_text(path.read_text().replace(old, new))
    result = toys.verify()
    assert result.exit_code == 2 and message in result.stderr and str(path) in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scenario", "limit10"], 'did you mean "limit-10"'),
        (["--driver", "runn"], 'did you mean "run"'),
        (["driverless"], "has no driver"),
        (["--tool", "search"], "--tool needs --command"),
        (["--command", "true"], "cannot be combined"),
        (["loop==1.0", "loop==2.0", "--save"], "two versions"),
    ],
)
def test_bad_input(toys, arguments, message):
    result = toys.verify(*arguments, "--format=json")
    assert result.exit_code == 2 and message in result.stderr
    assert json.loads(result.stdout)["runs"] == []
