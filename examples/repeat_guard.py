"""A guard on repeated calls. New arguments defeat it, so it still needs a ceiling."""

from collections import Counter

from client import ask, exchange, lookup, parse, task

CEILING = 30
REPEATS = 3


def run():
    messages = task()
    seen = Counter()
    for _ in range(CEILING):
        reply = ask(messages)
        if not reply.get("tool_calls"):
            return reply["content"]
        name, arguments = parse(reply)
        call = repr((name, sorted(arguments.items())))
        seen[call] += 1
        if seen[call] == REPEATS:
            return "Stopped: repeated call."
        messages += exchange(reply, lookup(arguments))
    return "Stopped: ceiling."


if __name__ == "__main__":
    print(run())
