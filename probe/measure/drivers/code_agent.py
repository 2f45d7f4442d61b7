"""An agent that writes Python, which calls its one tool. Nested: it calls another agent."""

from smolagents import CodeAgent, OpenAIServerModel, tool

PACKAGE = "smolagents"
NAME = "CodeAgent"
LIMIT = "max_steps"
REQUIRES = ["openai"]
SAY = 'Thought: I need more.\n<code>\nprint(lookup("item {n}"))\n</code>'
ANSWER = 'Thought: I can answer.\n<code>\nfinal_answer("{answer}")\n</code>'


def run(case):
    lookup = tool(case.lookup)
    model, limit = OpenAIServerModel(case.model), case.limit_as("max_steps")
    if case.nested:
        worker = CodeAgent([lookup], model, description="An agent.", **limit)
        worker.name = "lookup"  # So that one text of the model's serves both agents.
        return CodeAgent([], model, managed_agents=[worker], **limit).run(case.task)
    return CodeAgent([lookup], model, **limit).run(case.task)
