"""The most requests that one model call makes."""

from pathlib import Path

import pytest

from probe.usage.calls.graph import CallGraph
from probe.usage.calls.model_calls import requests
from probe.usage.options import ScanOptions
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.layout import Project
from probe.usage.sites.finding import SiteFinder

HEAD = """
import dspy, instructor, litellm, openai
from google import genai
from google.genai import types
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain.chains import LLMChain
from langchain_core.messages import HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnableParallel, RunnablePassthrough
from langchain_openai import ChatOpenAI
llm, prompt, parser = ChatOpenAI(), ChatPromptTemplate.from_template("a"), StrOutputParser()
typed = instructor.from_openai(openai.OpenAI())
gemini = genai.Client()
def tidy(text): return text.strip()
def ask(text): return llm.invoke(text)
def route(text): return prompt | llm
"""
CASES = {
    "openai.OpenAI().chat.completions.create()": 1,
    "def f(client): client.chat.completions.create()": 1,
    "llm.bind_tools([]).with_config(tags=[]).invoke('a')": 1,
    "llm.with_structured_output(dict).batch(texts)": 1,
    "def f(model: BaseChatModel): model.invoke('a')": 1,
    "llm.with_retry().invoke('a')": 3,
    "llm.with_retry(stop_after_attempt=5).invoke('a')": 5,
    "llm.with_retry(stop_after_attempt=tries()).invoke('a')": None,
    "llm.with_fallbacks([llm.with_retry(), llm]).invoke('a')": 5,
    "llm.with_fallbacks(spares()).invoke('a')": None,
    "(llm if quick else llm.with_retry()).invoke('a')": 3,
    "(prompt | llm | parser).invoke({})": 1,
    "(prompt | llm | tidy | prompt | llm).with_retry(stop_after_attempt=2).invoke({})": 4,
    "({'a': llm, 'b': RunnablePassthrough()} | prompt | llm).invoke('a')": 2,
    "RunnableParallel(a=llm, b=prompt | llm).invoke('a')": 2,
    "RunnablePassthrough.assign(a=llm).assign(b=llm).pipe(llm).invoke({})": 3,
    "(RunnableLambda(lambda given: [HumanMessage('a')] + given) | llm).invoke([])": 1,
    "LLMChain(llm=llm.with_retry(), prompt=prompt).run('a')": 3,
    "(llm | ask).invoke('a')": None,
    "(llm | RunnableLambda(route)).invoke('a')": None,
    "(llm | create_agent('m')).invoke('a')": None,
    "def f(step): (llm | step).invoke('a')": None,
    "chain = llm\nfor _ in steps: chain = chain | llm\nchain.invoke('a')": None,
    "create_agent('m').invoke({})": None,
    "def f(chain): chain.invoke({})": None,
    "openai.oracle.consult()": None,
    "litellm.completion()": 1,
    "litellm.Router(fallbacks=spares).completion()": None,
    "typed.chat.completions.create(response_model=dict)": 4,
    "typed.create(response_model=dict, max_retries=5)": 6,
    "typed.create(response_model=dict, max_retries=Retrying())": None,
    "dspy.Predict('a -> b')(a=1)": 3,
    "dspy.ReAct('a -> b', tools=[])(a=1)": None,
    "gemini.models.generate_content(contents='a')": 1,
    "gemini.models.generate_content(config=types.GenerateContentConfig(tools=[types.Tool()]))": 1,
    "gemini.models.generate_content(config=types.GenerateContentConfig(tools=[tidy]))": 11,
    "gemini.chats.create(config={'tools': [tidy]}).send_message('a')": 11,
    "gemini.models.generate_content(config={'tools': [tidy], "
    "'automatic_function_calling': {'maximum_remote_calls': 30}})": 31,
    "gemini.models.generate_content(config={'tools': [tidy], "
    "'automatic_function_calling': {'disable': True}})": 1,
    "gemini.models.generate_content(config=settings())": None,
}


@pytest.mark.parametrize("source", CASES)
def test_the_requests_of_one_call(source):
    path = Path("app.py").absolute()
    path.write_text(HEAD + source, encoding="utf-8")
    reader = Evaluator(Project([str(path)]), {})
    graph = CallGraph(reader, SiteFinder(reader, []), ScanOptions())
    scopes = reader.project.files[str(path)].scope.nested()
    sites = [each for scope in scopes for each in graph.sites_in(scope) if each.is_model_call]
    (site,) = (each for each in sites if each.node.lineno > HEAD.count("\n"))
    assert requests(reader, site).number == CASES[source]
