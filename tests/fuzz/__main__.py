"""Fuzz one property with atheris, which is not among the locked tools. From the clone:

    python -m venv /tmp/fuzz
    /tmp/fuzz/bin/pip install atheris -e .
    /tmp/fuzz/bin/python -m tests.fuzz markers -max_total_time=90

The names are in properties.py, and further arguments are libFuzzer's. An input that fails, takes
five seconds or needs a gigabyte is saved in the temporary folder; give its path to run it again.
"""

import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["probe", "html"]):
    from tests.fuzz.properties import PROPERTIES

if len(sys.argv) < 2 or sys.argv[1] not in PROPERTIES:
    sys.exit(f"name a property: {', '.join(PROPERTIES)}")
options = ["-max_len=128", "-len_control=0", "-timeout=5", "-rss_limit_mb=1024"]
saved = f"-artifact_prefix={tempfile.gettempdir()}/"
atheris.Setup([sys.argv[0], *options, saved, *sys.argv[2:]], PROPERTIES[sys.argv[1]])
atheris.Fuzz()
