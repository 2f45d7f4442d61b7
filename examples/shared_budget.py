"""The same two cycles as retry_inside_loop.py, drawing on one budget of model calls."""

from client import ask, exchange, lookup, parse, task

MAX_STEPS = 10
MAX_CALLS = 20


def run():
    messages = task()
    calls = 0
    for _ in range(MAX_STEPS):
        while True:
            if calls == MAX_CALLS:
                return "Stopped: budget spent."
            calls += 1
            reply = ask(messages)
            if not reply.get("tool_calls"):
                return reply["content"]
            try:
                _, arguments = parse(reply)
                break
            except ValueError:
                continue
        messages += exchange(reply, lookup(arguments))
    return "Stopped: step limit."


if __name__ == "__main__":
    print(run())
