"""Which calls reach a model: surely, by the look of them, or for all that is known."""

import ast
import sys
from functools import lru_cache
from typing import Literal

from probe.python.index import Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import Comprehension, Definition, For, dotted_name, last_name
from probe.usage.calls.call_site import CallSite
from probe.usage.libraries import lists, package_of, unwatched_agent, without_settings
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Call, Constant, External, Value, unbound

_HTTP_REACH = 30


def recognise(reader: Evaluator, site: CallSite, call: Call, *, is_untold: bool) -> None:
    """Marks a call of code that is not the project's, or is not known."""
    written = without_settings(dotted_name(call.given.func))
    keywords = (each.arg or "" for each in call.given.keywords)
    if site.is_model_call or _is_decorator(site) or lists("not_prompts", *keywords):
        return
    kinds = {_kind(each): each for each in site.names}
    if "model" in kinds:
        site.is_model_call = True
    elif any(lists(each, written, *site.names) for each in ("requests", "hosted_runs")):
        site.is_model_call = site.is_guessed = True
    elif _is_sender(site, call) and _posts_to_chat(reader, call.at.statement):
        site.is_model_call = site.is_guessed = site.is_posted = True
    elif (is_untold or "foreign" in kinds) and _is_likely(call, written):
        site.is_model_call = site.is_guessed = True
    elif "doubt" in kinds:
        site.is_model_call = True
        site.doubt = f"`{written}` is of {package_of(kinds['doubt'])}, and may call a model"


@lru_cache(maxsize=65536)
def _kind(resolved: str) -> Literal["model", "harmless", "doubt", "foreign"]:
    name = without_settings(resolved)
    holder, _, method = name.rpartition(".")
    if name.startswith("|"):
        return "model" if lists("runs", method) else "harmless"
    if lists("clouds", name) and (lists("requests", name) or lists("cloud_runs", name)):
        return "model"
    if not (holder and package_of(name)):
        is_standard = name.partition(".")[0].removesuffix("()") in sys.stdlib_module_names
        return "harmless" if is_standard else "foreign"
    tables = ("requests", "hosted_runs", "functions", "compounds")
    if any(lists(each, name) for each in tables) or unwatched_agent(name):
        return "model"
    if lists("suspects", name):
        return "doubt"
    if lists("modelless", name) or lists("parts", holder):
        return "harmless"
    if lists("runs", method):
        return "model"
    is_harmless = lists("harmless_verbs", method) or lists("harmless_calls", name)
    return "harmless" if is_harmless or _is_within(name) else "doubt"


def _is_within(name: str) -> bool:
    """Whether it is of something inside a reply, or inside what is no model."""
    holders = [name[:at] for at, letter in enumerate(name) if letter == "."]
    made_by = (each.removesuffix("()") for each in holders if each.endswith("()"))
    return lists("parts", *holders) or any(_kind(each) in ("model", "doubt") for each in made_by)


def is_model_function(value: Value) -> bool:
    """Whether to call it would reach a model."""
    named = unbound(value)
    return isinstance(named, External) and not named.call and _kind(named.name) == "model"


def repeats_a_step(site: CallSite) -> bool:
    """Whether a middleware may run the step that it wraps more than once.

    In `def wrap_model_call(request, handler)`, each `handler(request)` asks the model again, and
    the agent's limit counts only the first.
    """
    scope, given = site.statement.scope, (site.node.func, *site.node.args)
    for name in (each.id for each in given if isinstance(each, ast.Name)):
        home = scope.home(name)
        if [*home.parameters][-1:] == [name] and lists("middleware", home.name, *home.decorators):
            return not _is_called_once(home, name)
    return False


def _is_called_once(function: Scope, name: str) -> bool:
    """At one place outside any loop, or only as `return name(...)` outside any `try`."""
    statements = (each for scope in function.nested() for each in scope.statements)
    uses = [(e, n) for e in statements for n in e.nodes if isinstance(n, ast.Name) and n.id == name]
    loop = ast.While | For | Comprehension
    barred = loop | ast.Try if uses[1:] else loop
    return all(
        statement.scope is function
        and any(call.func is node for call in statement.calls)
        and (len(uses) == 1 or isinstance(statement.node, ast.Return))
        and not any(isinstance(e, barred) for e in statement.nodes)
        and not any(isinstance(e.node, barred) for e in statement.around)
        for statement, node in uses
    )


def _is_decorator(site: CallSite) -> bool:
    node = site.statement.node
    return isinstance(node, Definition) and site.node in node.decorator_list


def _is_sender(site: CallSite, call: Call) -> bool:
    """A request that is made and then opened is sent once, where it is opened."""
    if "urllib.request.Request" in site.names:
        calls = (each for statement in call.at.scope.statements for each in statement.calls)
        return "urlopen" not in map(last_name, calls)
    return lists("senders", last_name(call.given))


def is_prompt(reader: Evaluator, definition: Statement) -> bool:
    """Whether a decorator makes a model call of a function."""
    written = definition.node.decorator_list if isinstance(definition.node, Definition) else ()
    values = (each for one in written for each in reader.value(one, At(definition)))
    names = (each.name.removesuffix("()") for each in values if isinstance(each, External))
    return lists("prompt_decorators", *names)


def _is_likely(call: Call, written: str) -> bool:
    """For code that is not at hand, the name is all that there is."""
    *holders, method = written.replace("()", "").split(".")
    is_request = {"model", "messages"} <= {each.arg for each in call.given.keywords}
    if lists("likely_functions", method) or (is_request and not lists("harmless_verbs", method)):
        return True
    if not (holders and lists("runs", method)):
        return False
    name = f"{holders[-1]}.{method}"
    in_framework = lists("likely_invoked", name) and lists("packages", *call.at.scope.file.words)
    return in_framework or lists("likely_methods", name)


def _posts_to_chat(reader: Evaluator, start: Statement) -> bool:
    """Whether a chat endpoint or its payload is among what the statement is made from."""
    scope, pending = start.scope, [start]
    methods = [*scope.owner.nested()] if scope.owner else []
    stored = [e for method in methods for own in stores(method).values() for e in own]
    for statement in pending:
        for node in statement.nodes:
            texts: list[object] = [node.value] if isinstance(node, ast.Constant) else []
            if isinstance(node, ast.Dict):
                keys = {each.value for each in node.keys if isinstance(each, ast.Constant)}
                if keys & {"messages", "prompt"} and keys & {"model", "max_tokens", "temperature"}:
                    return True
            elif isinstance(node, ast.Name | ast.Attribute) and len(pending) < _HTTP_REACH:
                name = last_name(node)
                made = [e.statement for e in statement.scope.home(name).bindings.get(name, ())]
                made += (each.statement for each in stored if each.name == name)
                pending += (each for each in dict.fromkeys(made) if each not in pending)
                if "url" in name.lower() or "endpoint" in name.lower():
                    values = reader.value(node, At(statement))
                    texts += (each.value for each in values if isinstance(each, Constant))
            if any(isinstance(e, str) and " " not in e and lists("endpoints", e) for e in texts):
                return True
    return False


def is_handed_an_endpoint(reader: Evaluator, call: Call) -> bool:
    """`fetch(CHAT_URL, body)`, where the function is the project's own and knows of no model."""
    given = (*call.given.args, *(each.value for each in call.given.keywords))
    values = (
        e
        for one in given
        if lists("senders", last_name(call.given))
        for e in reader.value(one, call.at)
    )
    return any(isinstance(e, Constant) and lists("endpoints", str(e.value)) for e in values)
