"""A call into a model's library is a model call, is harmless, or is a doubt. None is dropped."""

import pytest

# What is imported, and a call of it.
MODEL_CALLS = """
boto3: boto3.client('bedrock-runtime').invoke_model(modelId='m', body=b)
boto3: boto3.Session().client('bedrock-runtime').converse_stream(modelId='m')
boto3: boto3.client('bedrock-agent-runtime').invoke_agent(inputText=q)
boto3: boto3.client('bedrock-agent-runtime').retrieve_and_generate(input=q)
boto3: boto3.client('sagemaker-runtime').invoke_endpoint(Body=b)
groq: groq.Groq().chat.completions.create(messages=m)
together: together.Together().completions.create(prompt=q)
cerebras.cloud.sdk: cerebras.cloud.sdk.Cerebras().chat.completions.create(messages=m)
portkey_ai: portkey_ai.Portkey().prompts.completions.create(prompt_id='p')
aisuite: aisuite.Client().chat.completions.create(messages=m)
openai: openai.OpenAI().with_options(timeout=1).responses.parse(input=q)
openai: openai.OpenAI().beta.threads.runs.create_and_poll(thread_id=t)
anthropic: anthropic.AnthropicVertex().beta.messages.create(messages=m)
mistralai: mistralai.Mistral().chat.complete(messages=m)
mistralai: mistralai.Mistral().agents.complete_async(messages=m)
cohere: cohere.ClientV2().chat_stream(messages=m)
huggingface_hub: huggingface_hub.InferenceClient().text_generation(q)
transformers: transformers.pipeline('text-generation')(q)
transformers: transformers.AutoModelForCausalLM.from_pretrained('m').to('cpu').generate(ids)
google.genai: google.genai.Client().aio.models.generate_content(contents=q)
google.genai: google.genai.Client().chats.create(model='m').send_message(q)
google.generativeai: google.generativeai.GenerativeModel('m').start_chat().send_message(q)
vertexai: vertexai.language_models.TextGenerationModel.from_pretrained('m').predict(q)
ollama: ollama.AsyncClient().generate(prompt=q)
litellm: litellm.Router(model_list=[]).acompletion(messages=m)
litellm: litellm.batch_completion(messages=m)
any_llm: any_llm.completion(messages=m)
instructor: instructor.from_provider('a/b').create(response_model=T)
dspy: dspy.ChainOfThought('a -> b')(a=q)
dspy: dspy.LM('m')(q)
llama_index.core: llama_index.core.VectorStoreIndex([]).as_query_engine().query(q)
llama_index.core: llama_index.core.VectorStoreIndex([]).as_chat_engine().achat(q)
llama_index.core: llama_index.core.query_engine.RetrieverQueryEngine(r).query(q)
llama_index.core: llama_index.core.Settings.llm.complete(q)
llama_index.llms.openai: llama_index.llms.openai.OpenAI().structured_predict(T, q)
haystack: haystack.components.generators.OpenAIGenerator().run(q)
haystack: haystack.Pipeline().run({})
semantic_kernel: semantic_kernel.Kernel().invoke_prompt(q)
semantic_kernel: semantic_kernel.Kernel().get_service().get_chat_message_content(m)
semantic_kernel: semantic_kernel.agents.ChatCompletionAgent().get_response(q)
guidance: lm += guidance.gen('answer')
outlines: outlines.generate.json(m, T)(q)
outlines: outlines.from_openai(c, 'm')(q)
marvin: marvin.classify(q, labels)
mirascope: mirascope.llm.Model('a/b').call(q)
azure.ai.inference: azure.ai.inference.ChatCompletionsClient().complete(messages=m)
xai_sdk: xai_sdk.Client().chat.create(model='m').sample()
replicate: replicate.run('a/b', input={})
llama_cpp: llama_cpp.Llama('m.gguf')(q)
vllm: vllm.LLM('m').generate([q])
mlx_lm: mlx_lm.generate(m, t, q)
lmstudio: lmstudio.llm().respond(q)
gpt4all: gpt4all.GPT4All('m').generate(q)
dashscope: dashscope.Generation.call(messages=m)
llm: llm.get_model('m').prompt(q)
chatlas: chatlas.ChatOpenAI().chat(q)
langchain_openai: langchain_openai.ChatOpenAI().with_structured_output(T).ainvoke(q)
langchain.chains: langchain.chains.RetrievalQA.from_chain_type(m).invoke(q)
langchain.agents: langchain.agents.create_tool_calling_agent(m, [], p).invoke(q)
langchain_core.runnables: langchain_core.runnables.RunnableWithMessageHistory(c, h).invoke(q)
autogen_ext.models.openai: autogen_ext.models.openai.OpenAIChatCompletionClient().create(m)
autogen_agentchat.agents: autogen_agentchat.agents.AssistantAgent('a').on_messages(m, t)
crewai: crewai.Crew().kickoff_for_each(inputs=[])
smolagents: smolagents.LiteLLMModel()(m)
pydantic_ai.direct: pydantic_ai.direct.model_request_sync('m', m)
"""
DOUBTS = """
openai: openai.OpenAI().oracle.consult(q)
mistralai: mistralai.Mistral().beta.conversations.start(inputs=q)
huggingface_hub: huggingface_hub.InferenceClient().summarization(q)
google.genai: google.genai.Client().interactions.create(input=q)
dspy: dspy.MIPROv2(metric=m).compile(p)
dspy: dspy.BestOfN(p, 3)(q)
langchain.retrievers: langchain.retrievers.MultiQueryRetriever.from_llm(r, m).invoke(q)
langchain.output_parsers: langchain.output_parsers.OutputFixingParser.from_llm(m, p).parse(q)
ibm_watsonx_ai: ibm_watsonx_ai.foundation_models.ModelInference().generate_text(q)
"""
HARMLESS = """
boto3: boto3.client('s3').put_object(Body=b)
openai: openai.OpenAI(api_key=k)
openai: openai.OpenAI().embeddings.create(input=q)
openai: openai.OpenAI().moderations.create(input=q)
openai: openai.OpenAI().models.list()
openai: openai.OpenAI().files.content(f).write_to_file(p)
openai: openai.OpenAI().batches.retrieve(b)
openai: openai.OpenAI().beta.threads.messages.create(thread_id=t)
anthropic: anthropic.Anthropic().messages.count_tokens(messages=m)
cohere: cohere.ClientV2().rerank(query=q)
ollama: ollama.embed(input=q)
litellm: litellm.token_counter(messages=m)
litellm: litellm.supports_vision('m')
google.genai: google.genai.types.Part.from_text(text=q)
huggingface_hub: huggingface_hub.hf_hub_download('a/b', 'c')
transformers: transformers.AutoTokenizer.from_pretrained('m')(q)
langchain_openai: langchain_openai.ChatOpenAI().bind_tools([])
langchain_core.prompts: langchain_core.prompts.ChatPromptTemplate.from_messages(m).invoke({})
langchain_core.messages: langchain_core.messages.HumanMessage(q).pretty_print()
langchain_community.tools: langchain_community.tools.DuckDuckGoSearchRun().invoke(q)
langchain_chroma: langchain_chroma.Chroma().as_retriever().invoke(q)
langgraph.graph: langgraph.graph.StateGraph(S).add_node(f).compile().get_state(c)
llama_index.core: llama_index.core.VectorStoreIndex.from_documents(d).as_retriever().retrieve(q)
semantic_kernel: semantic_kernel.Kernel().add_plugin(p)
dspy: dspy.Example(a=q).with_inputs('a')
"""
AGENTS = """
claude_agent_sdk: claude_agent_sdk.query(prompt=q)
claude_agent_sdk: claude_agent_sdk.ClaudeSDKClient().query(q)
autogen: autogen.UserProxyAgent('u').initiate_chat(a, message=q)
camel.agents: camel.agents.ChatAgent().step(q)
strands.multiagent: strands.multiagent.GraphBuilder().build()(q)
swarm: swarm.Swarm().run(a, m)
"""


def endless(row):
    module, call = row.split(": ", 1)
    return f"import {module}\nwhile True:\n    {call}\n"


def each_of(table):
    return pytest.mark.parametrize("row", table.strip().splitlines())


def unknown_lines(result):
    return [(each.file, each.line) for each in result.sites if each.bound == "unknown"]


@each_of(MODEL_CALLS)
def test_a_loop_round_a_model_call_is_a_finding(scan, row):
    result = scan(endless(row))
    assert [each.verdict for each in result.cycles] == ["uncovered"]
    assert [(each.line, each.guessed) for each in result.model_calls] == [(3, False)]


@each_of(DOUBTS)
def test_a_loop_round_any_other_call_of_the_library_is_listed(scan, row):
    result = scan(endless(row))
    assert [each.line for each in result.cycles] == [2]
    assert [(each.line, each.guessed) for each in result.model_calls] == [(3, True)]


@each_of(HARMLESS)
def test_a_loop_round_a_harmless_call_is_not(scan, row):
    result = scan(endless(row))
    assert (result.files, result.cycles, result.model_calls) == (1, (), ())


def test_reading_a_reply_is_no_second_call(scan):
    source = "import openai\nreply = openai.OpenAI().responses.create()\nreply.output.tabulate()"
    assert [each.line for each in scan(source).model_calls] == [2]


def test_a_route_that_serves_a_chat_endpoint_calls_none(scan):
    source = "@app.post('/api/chat')\ndef chat(): ...\napp.router.add_post('/api/chat', chat)"
    assert scan(source).model_calls == ()


@pytest.mark.parametrize("decorator", ["marvin.fn", "mirascope.llm.call('a/b')", "ell.simple('m')"])
def test_a_function_that_a_decorator_makes_a_prompt(scan, decorator):
    source = f"import ell, marvin, mirascope\n@{decorator}\ndef joke(): ...\nwhile True: joke()"
    assert [each.verdict for each in scan(source).cycles] == ["uncovered"]


def test_a_call_of_something_unknown_is_guessed(scan):
    source = "def ask(client):\n    client.chat.completions.create()"
    assert [each.guessed for each in scan(source).model_calls] == [True]


def test_a_sure_call_is_named_before_a_doubtful_one(scan):
    source = """
    import openai
    def step():
        openai.oracle.consult()
        openai.responses.create()
    while True:
        step()
    """
    assert [(each.verdict, each.call.line) for each in scan(source).cycles] == [("uncovered", 4)]


@each_of(AGENTS)
def test_the_run_of_an_agent_that_is_not_watched_is_an_unknown_site(scan, row):
    result = scan(endless(row))
    assert [(each.line, each.bound, each.rule) for each in result.sites] == [
        (3, "unknown", "unknown-limit")
    ]


@pytest.mark.parametrize(
    "source",
    [
        "from openai import OpenAI\nregistry.put(OpenAI())",
        "import anthropic\nfrom anthropic.types import Message\nserve(anthropic.Anthropic())",
        "from langchain_openai import ChatOpenAI, OpenAIEmbeddings\nserve(ChatOpenAI())",
        "import litellm\nlitellm.embedding()\nserve(litellm.completion)",
    ],
)
def test_a_model_library_that_leads_to_no_call_is_a_doubt(scan, source):
    assert unknown_lines(scan(source)) == [("app.py", 1)]


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": "from openai import OpenAI\nOpenAI().embeddings.create(input='a')"},
        {"app.py": "from openai.types.chat import ChatCompletion"},
        {"app.py": "import openai\ndef show(reply: openai.types.Completion): ..."},
        {"app.py": "from langchain_openai import OpenAIEmbeddings\nserve(OpenAIEmbeddings())"},
        {"app.py": "if TYPE_CHECKING:\n    from openai import OpenAI"},
        {"app.py": "", "tests/test_app.py": "import openai"},
        {"app.py": "import agents", "agents.py": ""},
    ],
)
def test_what_needs_no_model_is_no_doubt(scan, files):
    assert scan(files).sites == ()


def test_one_file_is_not_failed_for_calls_that_another_makes(scan):
    files = {
        "pyproject.toml": "",
        "clients.py": "import openai\nclient = openai.OpenAI()",
        "app.py": "from clients import client\nclient.responses.create()",
    }
    assert scan(files, "clients.py").sites == ()
