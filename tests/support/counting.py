"""Runs programs against a stand-in for the SDK, and counts their calls. Also a script."""

import json
import random
import sys
from pathlib import Path
from types import SimpleNamespace

REPLIES = ("more", "done", "1")


def highest(source, runs=12):
    """Each reply in turn for ever, and then replies at random."""
    code = compile(source.replace("from openai import OpenAI\n", ""), "program", "exec")
    return max(_count(code, random.Random(run), run) for run in range(runs))


def _count(code, rng, run):
    calls, weights = [], [rng.random() ** 2 for _ in REPLIES]

    def create(**_):
        calls.append(REPLIES[run] if run < len(REPLIES) else rng.choices(REPLIES, weights)[0])
        return SimpleNamespace(
            choices=[SimpleNamespace(message=SimpleNamespace(content=calls[-1]))]
        )

    client = SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create)))
    exec(code, {"OpenAI": lambda **_: client, "__name__": "__main__"})
    return len(calls)


if __name__ == "__main__":
    print(json.dumps([highest(each, 5) for each in json.loads(Path(sys.argv[1]).read_text())]))
