"""A tool-calling agent. Nested: a text agent whose parser asks the model for repairs."""

import itertools

from langchain_classic.agents import AgentExecutor, create_react_agent, create_tool_calling_agent
from langchain_classic.agents.output_parsers import ReActSingleInputOutputParser
from langchain_classic.output_parsers import OutputFixingParser
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

PACKAGE = "langchain-classic"
NAME = "AgentExecutor"
LIMIT = "max_iterations"
REQUIRES = ["langchain-openai", "langchain-core", "openai"]
SAY = "Action: lookup\nAction Input: {n}"
ANSWER = "{answer}"
REPLIES = itertools.count(1)


class LastRepairParser(ReActSingleInputOutputParser):
    def parse(self, text):
        """Only each eleventh reply parses: that to the tenth repair."""
        return super().parse(text if next(REPLIES) % 11 == 0 else "")


def run(case):
    model, tools = ChatOpenAI(model=case.model), [tool(case.lookup)]
    if case.nested:
        parser = OutputFixingParser.from_llm(model, LastRepairParser(), max_retries=10)
        prompt = PromptTemplate.from_template("{tools} {tool_names} {input} {agent_scratchpad}")
        agent = create_react_agent(model, tools, prompt, parser)
    else:
        messages = [("human", "{input}"), ("placeholder", "{agent_scratchpad}")]
        agent = create_tool_calling_agent(model, tools, ChatPromptTemplate.from_messages(messages))
    executor = AgentExecutor(agent=agent, tools=tools, **case.limit_as("max_iterations"))
    return executor.invoke({"input": case.task})["output"]
