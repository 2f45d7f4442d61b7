"""Records a release: `python -m tests.released COMMIT`, run in a checkout of that commit."""

import os
import re
import shutil
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from tests.released import story, surface
from tests.support.index import LoopbackIndex

record = Path(__file__).resolve().with_name(sys.argv[1])
record.mkdir()
manual = "".join(path.read_text() for path in [Path("README.md"), *Path("docs").rglob("*.md")])
shown = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`+[^`]+`+", manual)))) | {"0", "1", "2"}
with (
    tempfile.TemporaryDirectory() as folder,
    chdir(folder),
    closing(LoopbackIndex(Path(folder, "index"))) as index,
):
    os.environ |= {"PIP_INDEX_URL": index.url, "PROBE_CACHE_DIR": f"{folder}/cache"}
    os.environ |= {"UV_CACHE_DIR": f"{folder}/uv", "no_proxy": "127.0.0.1"}
    promised = [line for line in surface.promises(index) if re.split("[ .]", line)[-1] in shown]
    (record / "promises.txt").write_text("".join(f"{line}\n" for line in promised))
    shutil.copytree("snapshots", record / "stored" / "snapshots")
    for name in story.WRITTEN_BY_THE_USER:
        shutil.copy(name, record / "stored")
