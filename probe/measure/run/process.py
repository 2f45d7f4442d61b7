"""A program under a supervisor, so that nothing that it starts outlives its run."""

import select
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen

from probe.errors import ProbeError
from probe.measure.run.output import Output


def script(name: str, *arguments: object) -> list[str]:
    """How to run one of probe's own, untouched by the variables that are meant for the program."""
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name(name)), *map(str, arguments)]


class Supervised:
    """Making one starts the program, with no stdin. All that is left ends when `until` closes."""

    def __init__(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        until: ExitStack,
        keep: Sequence[int] = (),
        enter: Sequence[str] = (),
        scratch: str = "",
    ) -> None:
        """With `scratch`, it runs in that folder, which is removed after it however probe ends."""
        try:
            self._supervisor = supervisor = Popen(
                [*enter, *script("supervisor.py", scratch, *argv)],
                env=env,
                cwd=scratch or None,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
                pass_fds=keep,
            )
        except (OSError, ValueError) as error:
            raise ProbeError(f"cannot start {argv[0]}: {error}") from error
        assert supervisor.stdin and supervisor.stdout and supervisor.stderr
        self._lifeline, self._status = supervisor.stdin, until.enter_context(supervisor.stdout)
        self.output = Output(supervisor.stderr)
        until.callback(self.end)

    @property
    def has_exited(self) -> bool:
        """Whether the program itself has, whatever it left running."""
        return bool(select.select([self._status], [], [], 0)[0])

    @property
    def is_gone(self) -> bool:
        return self._supervisor.poll() is not None and not self.output.has_writer

    def end(self) -> int:
        """The program's exit status. If its supervisor was killed, it was not seen to its end."""
        self._lifeline.close()
        status = self._supervisor.wait() or int(self._status.read() or -signal.SIGKILL)
        self.output.drain()
        return status
