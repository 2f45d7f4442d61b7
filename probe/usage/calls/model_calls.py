"""Which calls into a library reach a model."""

import ast
import re
import sys

from probe.python.index import Statement
from probe.python.stores import stores
from probe.python.syntax import dotted_name, last_name
from probe.usage.calls.call_site import CallSite
from probe.usage.calls.libraries import lists
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Call, Constant

_SETTINGS = re.compile(r"\.(bind\w*|with_\w+)\(\)")
_HTTP_REACH = 30


def is_model_call(reader: Evaluator, call: Call, names: list[str], is_unresolved: bool) -> bool:
    """`names` are those of the libraries' functions that it may call."""
    written = _SETTINGS.sub("", dotted_name(call.given.func))
    if lists("requests", written, *names) or lists("hosted_runs", written, *names):
        return not lists("not_prompts", *(each.arg or "" for each in call.given.keywords))
    if any(map(_is_library_run, names)):
        return True
    if lists("senders", last_name(call.given)) and _posts_to_chat(reader, call.at.statement):
        return True
    return (is_unresolved or not all(map(_is_known, names))) and _is_likely(call, written)


def _package_of(name: str) -> bool:
    first, second, *_ = (*name.split("."), "")
    return lists("packages", first, f"{first}.{second}")


def _is_known(name: str) -> bool:
    top = name.partition(".")[0].removesuffix("()")
    return (_package_of(name) and "." in name) or top in sys.stdlib_module_names


def _is_library_run(name: str) -> bool:
    if not ("." in name and (_package_of(name) or lists("functions", name))):
        return False
    is_run = lists("runs", name.rpartition(".")[2]) and not lists(
        "not_models", _SETTINGS.sub("", name)
    )
    return is_run or lists("functions", name) or lists("callables", name)


def _is_likely(call: Call, written: str) -> bool:
    """For code that is not at hand, the name is all that there is."""
    *holders, method = written.replace("()", "").split(".")
    if lists("likely_functions", method):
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
                if "model" in keys and keys & {"messages", "prompt"}:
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


def is_one_request(node: ast.Call, names: list[str]) -> bool:
    """Whether a model call is a single one, and not the run of an agent or of a chain."""
    plain = [_SETTINGS.sub("", each) for each in (dotted_name(node.func), *names)]
    is_http = last_name(node) in ("post", "urlopen", "request", "send")
    return is_http or any(lists(each, *plain) for each in ("requests", "functions", "one_request"))


def requests(reader: Evaluator, site: CallSite) -> int | None:
    """The most requests that a model call makes, an SDK's own retries aside. None if not known."""
    is_one = site.is_declared or is_one_request(site.node, site.names)
    return 1 if is_one and not site.doubt else None
