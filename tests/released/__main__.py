"""Records a release: `python -m tests.released COMMIT`, run on that commit's source."""

import os
import shutil
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from tests.released import story, surface
from tests.support.index import LoopbackIndex

record = Path(__file__).resolve().with_name(sys.argv[1])
record.mkdir()
with (
    tempfile.TemporaryDirectory() as folder,
    chdir(folder),
    closing(LoopbackIndex(Path(folder, "index"))) as index,
):
    os.environ |= {"PIP_INDEX_URL": index.url, "PROBE_CACHE_DIR": f"{folder}/cache"}
    os.environ |= {"UV_CACHE_DIR": f"{folder}/uv", "no_proxy": "127.0.0.1"}
    promised = surface.promises(index)
    (record / "promises.txt").write_text("".join(f"{line}\n" for line in promised))
    shutil.copytree("snapshots", record / "stored" / "snapshots")
    for name in story.WRITTEN_BY_THE_USER:
        shutil.copy(name, record / "stored")
