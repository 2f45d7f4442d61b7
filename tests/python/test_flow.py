"""Reaching definitions, by example and against running generated code."""

import ast
import random
from contextlib import suppress
from textwrap import indent

import pytest

from probe.python import flow
from probe.python.index import File


def reaching(source, **decided):
    """What is assigned to the `n` of `see(n)`. A keyword decides the `if` that tests that name."""
    (use,) = (each for each in File("m.py", source.encode()).mentioning("see") if each.calls)
    (name,) = (each.args[0] for each in use.calls if ast.unparse(each.func) == "see")
    tests = (each for each in use.scope.statements if isinstance(each.node, ast.If))
    known = {e: decided[word] for e in tests if (word := ast.unparse(e.node.test)) in decided}
    definitions = flow.Definitions(use.scope.bindings["n"])
    found = definitions.reaching(use, (name.lineno, name.col_offset), known)
    return {each and (ast.unparse(each.value) if each.value else each.kind) for each in found}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("n = 1\nn = 2\nsee(n)\nn = 3", {"2"}),
        ("if a:\n n = 1\nsee(n)", {"1", None}),
        ("n = 1\nif a:\n n = 2\n raise E\nsee(n)", {"1"}),
        ("n = 1\nwhile a:\n see(n)\n n = 2", {"1", "2"}),
        ("n = 1\nwhile True:\n n = 2\n break\nsee(n)", {"2"}),
        ("n = 1\nfor n in a: pass\nsee(n)", {"1", "a"}),
        ("n = 1\nn *= 2\nsee(n)", {"n * 2"}),
        ("n = 1\nm, n = 2, 3\nsee(n)", {"3"}),
        ("n = 1\nf(n := 2)\nsee(n)", {"2"}),
        ("n = 1\na or (n := 2)\nsee(n)", {"1", "2"}),
        ("n = 1\nf(see(n), n := 2)", {"1"}),
        ("n = 1\nf(n := 2, see(n))", {"2"}),
        ("n = 1\nmatch a:\n case 1 | 2 as n: pass\nsee(n)", {"1", "other"}),
        ("n = 1\ntry: n = 2; f()\nexcept E: see(n)", {"1", "2"}),
        ("n = 1\ntry: f()\nexcept E as n: pass\nexcept F: see(n)", {"1"}),
        ("for _ in a:\n try: n = 1; break\n finally: n = 2\nelse: n = 3\nsee(n)", {"2", "3"}),
        ("n = 1\nwith a: n = 2\nsee(n)", {"2"}),
        ("n = 1\nwith suppress(E): n = 2\nsee(n)", {"1", "2"}),
    ],
)
def test_what_reaches_a_use(source, expected):
    assert reaching(source) == expected


def test_a_decided_test_cuts_its_other_branch_off():
    source = "n = 1\nif a:\n n = 2\nelif b:\n n = 3\nsee(n)"
    assert (reaching(source, a=True), reaching(source, a=False)) == ({"2"}, {"1", "3"})


def block(chance, depth, in_loop):
    def inner(looping=in_loop):
        return indent(block(chance, depth - 1, looping), " ")

    simple = [lambda: f"n = {chance.randrange(10**6)}"] * 3 + [lambda: "fail()"]
    jumps = [lambda: f"if flip(): {chance.choice(['break', 'continue'])}"] * in_loop
    compound = [
        lambda: f"if flip():\n{inner()}\nelse:\n{inner()}",
        lambda: f"while flip():\n{inner(True)}\nelse:\n{inner()}",
        lambda: f"for _ in range(flip() * 2):\n{inner(True)}",
        lambda: f"try:\n{inner()}\nexcept OSError:\n{inner()}\nelse:\n{inner()}",
        lambda: f"try:\n{inner()}\nfinally:\n{inner()}",
    ]
    kinds = [*simple, *jumps, *(compound if depth else ())]
    return "\n".join(chance.choice(kinds)() for _ in range(chance.randint(1, 2)))


def test_every_value_that_a_run_sees_reaches():
    exact = 0
    for seed in range(200):
        chance, seen = random.Random(seed), set()
        source = f"n = 0\n{block(chance, 3, False)}\nsee(n)"

        def flip(chance=chance):
            return chance.random() < 0.5

        def fail(flip=flip):
            if flip():
                raise OSError

        code = compile(source, "generated", "exec")
        for _ in range(60):
            with suppress(OSError):
                exec(code, {"flip": flip, "fail": fail, "see": seen.add})
        told = set(map(int, reaching(source)))
        assert seen <= told, source
        exact += seen == told
    assert exact > 120


def test_a_statement_that_is_decided_to_raise_or_to_draw_nothing():
    source = b"try:\n a()\n b()\nexcept E:\n c()\nfor x in y:\n d()"
    scope = File("m.py", source).scope
    _, a, b, _, c, loop, d = scope.statements
    reached = [flow.graph(scope).reaches(each, {a: False, loop: False}) for each in (b, c, d, None)]
    assert reached == [False, True, False, True]
