"""Looks bounded and is not: the limit counts steps, and the retry inside a step has none."""

from client import ask, exchange, lookup, parse, task

MAX_STEPS = 10


def run():
    messages = task()
    for _ in range(MAX_STEPS):
        while True:
            reply = ask(messages)
            if not reply.get("tool_calls"):
                return reply["content"]
            try:
                _, arguments = parse(reply)
                break
            except ValueError:
                continue  # The fault: this call was paid for, and nothing counted it.
        messages += exchange(reply, lookup(arguments))
    return "Stopped: step limit."


if __name__ == "__main__":
    print(run())
