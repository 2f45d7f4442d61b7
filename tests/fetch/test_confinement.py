import subprocess
import sys

import pytest

from probe.fetch import confinement

STALLS = """
import signal, time
from probe.fetch.confinement import ending_if_orphaned
signal.signal(signal.SIGALRM, signal.SIG_IGN)
with ending_if_orphaned(0.1):
    time.sleep(30)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no alarm signal")
def test_a_stalled_child_ends_itself_even_if_it_started_with_the_alarm_ignored():
    assert subprocess.run(confinement.command(f"exec({STALLS!r})")).returncode < 0
