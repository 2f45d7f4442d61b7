"""One plain call. Its only loop is the client's retries."""

from openai import OpenAI

PACKAGE = "openai"
NAME = "chat.completions.create"
LIMIT = "max_retries"
SCENARIOS = ["complete", "server-errors", "server-errors-limit-10", "rate-limited"]
ANSWER = "{answer}"


def run(case):
    client = OpenAI(**case.limit_as("max_retries"))
    messages = [{"role": "user", "content": case.task}]
    reply = client.chat.completions.create(model=case.model, messages=messages)
    return reply.choices[0].message.content
