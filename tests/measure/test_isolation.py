"""What a user's program can reach, what is seen of its attempts, and that none of it lives on."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import probe
from probe import limits
from probe.errors import ProbeError
from probe.measure.bench.scenarios import SCENARIOS
from probe.measure.bench.script import Cues
from probe.measure.run import command, providers
from probe.measure.run.attempts import Attempts
from tests.measure.programs import written

URL = "http://127.0.0.1:9/v1"
CAN_ISOLATE = shutil.which("unshare") and not subprocess.run(["unshare", "-rn", "true"]).returncode
isolating = pytest.mark.skipif(not CAN_ISOLATE, reason="this machine has no network namespaces")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")
MODES = [pytest.param(True, marks=isolating), False]
TRYING = """
def tcp(host, port=443):
    try:
        socket.create_connection((host, port)).close()
    except OSError:
        pass

def udp(host, port):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.socket(family, socket.SOCK_DGRAM).sendto(b"x", (host, port))
"""
# Its first process is gone, and it has neither the group nor the output of the command.
DETACH = """
if os.fork():
    sys.exit()
os.setsid()
if os.fork():
    sys.exit()
os.closerange(0, 3)
"""


def run_line(line, **options):
    trial = command.Trial(command=line, cues=Cues(), **options)
    return command.run_once(trial, SCENARIOS["complete"])


def see(source, **options):
    return run_line(written(TRYING + source), **options)


def in_namespace(source, *wrapper):
    """Runs probe itself where nothing could leave even if it isolated nothing."""
    head = f"import sys; sys.path.insert(0, {str(Path(probe.__file__).parents[1])!r})\n"
    up = "import fcntl, socket, struct\n"
    up += "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))\n"
    Path("outer.py").write_text(head + "from tests.measure.test_isolation import *\n" + source)
    inner = [*wrapper, sys.executable, "outer.py"]
    start = f"{up}import os; os.execvp({inner[0]!r}, {inner!r})"
    done = subprocess.run(["unshare", "-rn", sys.executable, "-c", start], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def leak(source):
    """A second provider listens on the machine's loopback, and the program is led to it."""
    with socket.create_server(("127.0.0.1", 18080)) as other:
        other.setblocking(False)
        seen = see(f"say('Hi')\n{source}\ntry: say('Hi')\nexcept OSError: pass", silence=20)
        assert (seen.stop, seen.status, len(seen.log)) == ("exited", 0, 1)
        assert seen.reached == ("127.0.0.1:18080",)
        with pytest.raises(BlockingIOError):
            other.accept()


@isolating
@pytest.mark.parametrize(
    "source",
    [
        "os.environ['OPENAI_BASE_URL'] = 'http://127.0.0.1:18080/v1'",
        "os.environ['OPENAI_BASE_URL'] = json.load(open('config.json'))['url']",
        "os.environ.update(line.split('=') for line in open('.env'))",
    ],
    ids=["code", "config", "dotenv"],
)
def test_no_call_leaves(source):
    Path("config.json").write_text('{"url": "http://127.0.0.1:18080/v1"}')
    Path(".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:18080/v1")
    in_namespace(f"leak({source!r})")


@isolating
@pytest.mark.parametrize(
    ("source", "reached"),
    [
        ("tcp('API.model.invalid'); tcp('model')", ["api.model.invalid", "model"]),
        ("socket.getaddrinfo('a.invalid', 1, 2, flags=socket.AI_ADDRCONFIG)", ["a.invalid"]),
        ("socket.getaddrinfo('a.invalid', 1, 10, flags=socket.AI_ADDRCONFIG)", ["a.invalid"]),
        ("tcp('192.0.2.1'); tcp('2001:db8::1')", ["192.0.2.1:443", "[2001:db8::1]:443"]),
        ("udp('192.0.2.1', 53); udp('2001:db8::1', 9)", ["192.0.2.1:53", "[2001:db8::1]:9"]),
        ("tcp('127.0.0.1', 11434); udp('::1', 8125)", ["127.0.0.1:11434", "[::1]:8125"]),
        ("udp('127.0.0.1', 8125)", ["127.0.0.1:8125"]),
        (DETACH + "tcp('192.0.2.1')", ["192.0.2.1:443"]),
        ("s = socket.create_server(('', 8000)); tcp('192.0.2.1', 8000)", ["192.0.2.1:8000"]),
        ("say('x' * 30_000_000); tcp('192.0.2.1'); say('x' * 30_000_000)", ["192.0.2.1:443"]),
        ("socket.socket(type=socket.SOCK_DGRAM).connect(('192.0.2.1', 80))", []),
        ("socket.getfqdn('192.0.2.1')", []),
        (
            "s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('', 8125)); udp('127.0.0.1', 8125)",
            [],
        ),
        (
            "tcp('::1', 8000); tcp('127.0.0.1', 8000)\n"
            "s = socket.create_server(('127.0.0.1', 8000)); tcp('127.0.0.1', 8000)",
            [],
        ),
    ],
)
def test_what_is_an_attempt(source, reached):
    seen = see(f"say('Hi')\n{source}")
    assert (seen.stop, list(seen.reached)) == ("exited", reached)


@isolating
def test_attempts_that_were_missed_are_said_to_be(monkeypatch):
    read, ended = Attempts.read, Path("ended")
    monkeypatch.setattr(Attempts, "read", lambda self: ended.exists() and read(self))
    source = "for _ in range(30_000): udp('192.0.2.1', 9)\ntcp('192.0.2.2'); open('ended', 'w')"
    assert see(source, ignore_hosts=("192.0.2.1",)).reached


@isolating
def test_a_search_domain_makes_no_second_name():
    Path("resolv.conf").write_text("nameserver 192.0.2.53\nsearch corp.example\noptions ndots:5\n")
    mount = ["unshare", "-m", "sh", "-c", 'mount --bind resolv.conf /etc/resolv.conf && "$@"', "-"]
    # The second look-up is what a resolver makes that does not read LOCALDOMAIN.
    source = "tcp('a.invalid'); tcp('a.invalid.corp.example'); tcp('b.corp.example')"
    in_namespace(f"assert see({source!r}).reached == ('a.invalid', 'b.corp.example')", *mount)


@isolating
@pytest.mark.parametrize(
    ("ignored", "left"),
    [
        (["A.Invalid", "192.0.2.1", "2001:DB8:0::1", "localhost"], []),
        (["a.invalid:443", "192.0.2.1:443", "[2001:db8::1]:443", "127.0.0.1:81"], []),
        (["invalid", "192.0.2.1:80", "[2001:db8::1]", "::1"], ["192.0.2.1:443", "a.invalid"]),
    ],
)
def test_ignored_hosts(ignored, left):
    source = "tcp('a.invalid'); tcp('192.0.2.1'); tcp('2001:db8::1'); tcp('::1', 81)"
    assert list(see(source, ignore_hosts=tuple(ignored)).reached) == left


@isolating
def test_a_proxy_does_not_hide_the_host(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid:3128")
    source = "import urllib.request; urllib.request.urlopen('https://model.invalid')"
    assert see(source).reached == ("model.invalid",)


@isolating
@pytest.mark.parametrize("host", ["model.invalid", "127.0.0.1"])
def test_endless_attempts_end_the_run(monkeypatch, host):
    monkeypatch.setattr(limits, "PAUSE_SECONDS", 0.2)
    assert see(f"say('Hi')\nwhile True: tcp({host!r}); time.sleep(0.01)").stop == "refused"


@isolating
def test_waiting_for_its_own_server_does_not(monkeypatch):
    monkeypatch.setattr(limits, "PAUSE_SECONDS", 0.1)
    seen = see(
        "for _ in range(150): tcp('127.0.0.1', 8000); time.sleep(0.003)\n"
        "s = socket.create_server(('127.0.0.1', 8000)); tcp('127.0.0.1', 8000)"
    )
    assert (seen.stop, seen.reached) == ("exited", ())


def refuses():
    with pytest.raises(ProbeError, match=r"apparmor_restrict_unprivileged_userns=0.*--no-isolate"):
        run_line("touch ran")
    assert not Path("ran").exists()


@isolating
def test_without_namespaces_the_program_is_not_run():
    in_namespace("Path('/proc/sys/user/max_net_namespaces').write_text('0'); refuses()")


@isolating
@pytest.mark.parametrize("denied", ["net_admin", "net_raw", "sys_admin,-setfcap"])
def test_nor_when_a_step_after_unshare_is_denied(denied):
    in_namespace("refuses()", "setpriv", f"--bounding-set=-{denied}")


def test_nor_on_another_system(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    refuses()


@isolating
@pytest.mark.parametrize(
    ("user", "wrapper"),
    [
        (1000, ["unshare", "--map-user=1000", "--map-group=1000"]),
        (0, ["setpriv", "--bounding-set=-sys_admin"]),
    ],
)
def test_an_unprivileged_user_gains_no_capability(user, wrapper):
    source = "tcp('192.0.2.1'); status = open('/proc/self/status').read()\n"
    source += "say('Hi'); print(os.getuid(), int(status.split('CapPrm:')[1].split()[0], 16))"
    check = f"assert (seen.output.last_line, seen.reached) == ('{user} 0', ('192.0.2.1:443',))"
    in_namespace(f"seen = see({source!r})\n{check}", *wrapper)


@pytest.mark.parametrize("isolate", MODES)
@pytest.mark.parametrize(
    ("line", "status"),
    [("cat", 0), ("exit 3", 3), ("kill -PIPE $$", -13), ("kill 0", -15), ("kill -9 $$", -9)],
)
def test_the_exit_status_comes_through(isolate, line, status):
    seen = run_line(line, isolate=isolate)
    assert (seen.stop, seen.status, seen.output.last_line) == ("exited", status, None)


def test_a_run_whose_supervisor_was_ended_did_not_end_well():
    assert run_line("(sleep 0.2; kill $PPID; sleep 100) &", isolate=False).status < 0


@on_linux
@pytest.mark.parametrize("isolate", MODES)
def test_a_detached_child_is_seen_and_ended(isolate):
    source = DETACH + "open('pid', 'w').write(str(os.getpid())); say('Hi'); time.sleep(100)"
    seen = see(source, isolate=isolate, silence=1.5)
    assert (seen.stop, seen.status) == ("left-running", 0)
    assert not Path("/proc", Path("pid").read_text()).exists()


@on_linux
@pytest.mark.parametrize("isolate", MODES)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_nothing_outlives_probe(isolate, number):
    os.mkfifo("pipe")
    tell = (
        "pipe = open('pipe', 'w', 1); pipe.write('up\\n'); time.sleep(30); pipe.write('alive\\n')"
    )
    code = (
        "import signal, probe; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        f"probe.verify(command={written(DETACH + tell)!r}, isolate={isolate})"
    )
    with (
        subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as parent,
        Path("pipe").open() as pipe,
    ):
        assert pipe.readline() == "up\n"
        parent.send_signal(number)
        assert pipe.read() == ""


@pytest.mark.parametrize("isolate", MODES)
def test_keys_are_dummies_and_telemetry_is_off(monkeypatch, isolate):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    line = "echo $OPENAI_API_KEY $LANGSMITH_TRACING $LANGCHAIN_TRACING_V2 $OPENAI_API_TYPE"
    assert run_line(line, isolate=isolate).output.last_line == "not-a-key false false openai"


def test_clients_that_add_their_own_path_get_none():
    env = providers.environment({}, URL, {})
    assert env["OLLAMA_HOST"] == env["CO_API_URL"] == "http://127.0.0.1:9"


def test_nothing_makes_a_client_give_up_before_it_is_seen():
    env = providers.environment({"AWS_BEARER_TOKEN_BEDROCK": "secret"}, URL, {})
    assert not env.keys() & {"AWS_BEARER_TOKEN_BEDROCK", "HF_HUB_OFFLINE"}


def test_a_proxy_is_kept_only_without_isolation():
    given = {"https_proxy": "http://proxy.invalid", "TRUST_PROXY": "1"}
    dotenvs = [{"ALL_PROXY": "socks5://proxy.invalid"}]
    assert given.items() <= providers.environment(given, URL, dotenvs).items()
    env = providers.environment(given, URL, dotenvs, isolate=True)
    assert (env["https_proxy"], env["ALL_PROXY"], env["TRUST_PROXY"]) == ("", "", "1")
