import os
import shutil
import subprocess
import sys
from pathlib import Path

import probe
from tests.support.wheels import build_wheel


def test_a_change_to_code_in_any_subfolder_makes_readings_anew(tmp_path):
    copy = shutil.copytree(Path(probe.__file__).parent, tmp_path / "copy" / "probe")
    nested = copy / "locate" / "one" / "two" / "rule.py"
    nested.parent.mkdir(parents=True)
    wheel = build_wheel(tmp_path, "app", "1.0", {"app.py": "X = 3"})

    def cached_after(source):
        nested.write_text(source)
        command = [sys.executable, "-m", "probe", "get", wheel, "app.X"]
        subprocess.run(command, cwd=copy.parent, check=True, capture_output=True)
        return len(list(Path(os.environ["PROBE_CACHE_DIR"]).glob("*/readings/*")))

    assert [cached_after(source) for source in ("A = 1", "A = 1", "A = 2")] == [1, 1, 2]
