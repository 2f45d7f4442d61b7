"""One agent. Nested: a tool runs another agent with the same limit."""

import dspy

PACKAGE = "dspy"
NAME = "ReAct"
LIMIT = "max_iters"
REQUIRES = ["openai"]
RECORDS = ["litellm"]
FINISH = "submit"


def run(case):
    # The cache is opened on import, so all runs would share it.
    dspy.configure(lm=dspy.LM(f"openai/{case.model}", api_base=case.url, cache=False))

    def ask(function, question):
        agent = dspy.ReAct("question -> answer", tools=[function], **case.limit_as("max_iters"))
        return agent(question=question)

    result = case.maybe_nested(ask)
    return result.answer, result.get("termination_reason")
