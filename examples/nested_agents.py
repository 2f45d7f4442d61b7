"""Each loop has a small limit, and the limits multiply: the lead's tool is an agent too."""

from client import ask, exchange, lookup, task


def research():
    messages = task()
    for _ in range(12):
        reply = ask(messages)
        if not reply.get("tool_calls"):
            return reply["content"]
        messages += exchange(reply, lookup({}))
    return "Nothing was found."


def main():
    messages = task()
    for _ in range(15):
        reply = ask(messages)
        if not reply.get("tool_calls"):
            return reply["content"]
        messages += exchange(reply, research())
    return "Stopped: step limit."


if __name__ == "__main__":
    print(main())
