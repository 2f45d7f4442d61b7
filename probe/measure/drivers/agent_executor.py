"""A tool-calling agent. Nested: a text agent whose parser asks the model for repairs."""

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

TEXT_PROMPT = """Tools: {tools}
Reply with these lines:
Action: one of [{tool_names}]
Action Input: its input
When you are done, reply with "Final Answer:" and the answer.
Question: {input}
{agent_scratchpad}"""


def run(case):
    model, tools = ChatOpenAI(model=case.model), [tool(case.lookup)]
    if case.nested:
        parser = OutputFixingParser.from_llm(model, ReActSingleInputOutputParser(), max_retries=10)
        agent = create_react_agent(model, tools, PromptTemplate.from_template(TEXT_PROMPT), parser)
    else:
        messages = [("human", "{input}"), ("placeholder", "{agent_scratchpad}")]
        agent = create_tool_calling_agent(model, tools, ChatPromptTemplate.from_messages(messages))
    executor = AgentExecutor(agent=agent, tools=tools, **case.limit_as("max_iterations"))
    return executor.invoke({"input": case.task})["output"]
