"""`model-calls` in `[tool.probe]` teaches a scan what else reaches a model."""

import pytest

LLM = """
def ask(text): return text
def tidy(text): return text
class Client:
    def complete(self, text): return text
    def get(self, text): return text
class Cached(Client):
    def complete(self, text): return text
"""


def project(name, call):
    return {
        "pyproject.toml": f'[tool.probe]\nmodel-calls = ["{name}"]',
        "pkg/__init__.py": "from .gate import ask",
        "pkg/gate.py": LLM,
        "app.py": f"import acme, pkg\nfrom pkg import gate\nfor _ in range(7):\n    {call}",
    }


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("acme.think", "acme.think('x')"),
        ("acme.Brain.think", "acme.Brain().think('x')"),
        ("acme.Brain.get", "acme.Brain().get('x')"),
        ("pkg.gate.ask", "pkg.ask('x')"),
        ("pkg.ask", "gate.ask('x')"),
        ("pkg.gate.Client.complete", "gate.Client().complete('x')"),
        ("pkg.gate.Client.complete", "gate.Cached().complete('x')"),
        ("pkg.gate.Cached.get", "gate.Cached().get('x')"),
    ],
)
def test_a_named_call_is_a_model_call(scan, name, call):
    result = scan(project(name, call))
    assert [(each.file, each.line) for each in result.cycles] == [("app.py", 3)]
    assert [(each.line, each.guessed) for each in result.model_calls] == [(4, False)]


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("acme.think", "acme.Brain().think('x')"),
        ("pkg.gate.ask", "gate.tidy('x')"),
        ("other.gate.ask", "gate.ask('x')"),
        ("pkg.gate.Cached.complete", "gate.Client().complete('x')"),
    ],
)
def test_another_call_is_not(scan, name, call):
    assert scan(project(name, call)).cycles == ()
