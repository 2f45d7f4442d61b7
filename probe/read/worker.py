"""The process that opens wheels and parses them, so that a hostile file can take down only it."""

import gc
import itertools
import pickle
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from probe import limits
from probe.errors import ProbeError
from probe.fetch import confinement
from probe.fetch.wheel import Wheel
from probe.locate.engine.world import World
from probe.locate.queries import readings
from probe.locate.syntax.outcomes import NeedsDependency
from probe.locate.syntax.source import SourceCache
from probe.read.jobs import Job, Need, Outcome, Refusal, Search, Searched, WheelFile

_JOBS_BETWEEN_COLLECTIONS = 600


@lru_cache(maxsize=limits.DEPENDENCIES_FOLLOWED + 2)
def _opened(file: WheelFile) -> Wheel:
    return Wheel(Path(file.path), file.package, file.version)


def perform(job: Job, sources: SourceCache) -> Outcome | Refusal:
    try:
        wheels = [_opened(file) for file in job.wheels]
        world = World(wheels, sources, job.searched)
        try:
            return readings.read(job.fact, world)
        except NeedsDependency as need:
            return Need(need.module, tuple(line for each in wheels for line in each.requirements))
        finally:
            world.memo.clear()
    except ProbeError as error:
        return Refusal(str(error))
    except Exception as error:  # A fault of ours must not pass for a reading.
        return Refusal(f"reading {job.fact.id} hit a fault in probe: {error!r}")


def search(job: Search, sources: SourceCache) -> Searched | Refusal:
    from probe.read import searching

    try:
        return searching.perform(job, _opened(job.wheel), sources)
    except ProbeError as error:
        return Refusal(str(error))
    except MemoryError:
        return Refusal("discovery used too much memory")
    except Exception as error:
        return Refusal(f"discovery hit a fault in probe: {error!r}")


def serve() -> None:
    confinement.cap_memory(limits.WORKER_BYTES)
    sys.setrecursionlimit(4000)
    # Syntax trees are millions of objects with no cycles, and looking for cycles among them
    # costs a third of the parse time. A world's own cycles are broken when it is done with.
    gc.disable()
    # Only releases of one package share files, so those of the last package are let go.
    sources_of = lru_cache(maxsize=1)(lambda _package: SourceCache())
    with suppress(EOFError):
        for count in itertools.count(1):
            job = pickle.load(sys.stdin.buffer)
            sources = sources_of((job.wheel if isinstance(job, Search) else job.wheels[0]).package)
            seconds = limits.DISCOVER_SECONDS if isinstance(job, Search) else limits.READ_SECONDS
            with confinement.ending_if_orphaned(seconds):
                outcome = search(job, sources) if isinstance(job, Search) else perform(job, sources)
            pickle.dump(outcome, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            sources.trim()
            if count % _JOBS_BETWEEN_COLLECTIONS == 0 or isinstance(job, Search):
                gc.collect()
