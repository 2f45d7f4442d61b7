from pathlib import Path

import pytest

from probe.errors import InputError
from probe.locks import loading

ADDRESS = "ada:hunter2@index.example"


def load(text):
    Path("other").write_text("b==2")
    Path("lock").write_text(text, encoding="utf-8")
    return [(pin.package, pin.version) for pin in loading.load(Path("lock")).pins]


@pytest.mark.parametrize(
    ("text", "pins"),
    [
        ("a==1 # or \\\nb==2", [("a", "1")]),
        ("# or \\\nb==2", [("b", "2")]),
        ("a==1\fb==2", [("a", "1"), ("b", "2")]),
        ("a==1.0,==1.0+x", [("a", None)]),
        ("--pre -r other", [("b", "2")]),
        ("--requirem other --pre", [("b", "2")]),
        ("--edit ./a", [("a", None)]),
    ],
)
def test_as_pip_reads_it(text, pins):
    assert load(text) == pins


@pytest.mark.parametrize(
    ("address", "name"),
    [
        (f"https://{ADDRESS}", "index-example"),
        (f"loop==//{ADDRESS}", "index-example"),
        ("git+https://index.example:8/loop.git@main", "loop"),
        ("git+ssh://git@index.example/all.git@v1#subdirectory=libs/loop", "loop"),
        ("https://index.example/all#subdirectory=libs/x&egg=loop", "loop"),
    ],
)
def test_the_name_in_an_address_is_never_its_user(address, name):
    assert load(address) == [(name, None)]


@pytest.mark.parametrize(
    "line",
    [f"-r https:/{ADDRESS}", f"a==={ADDRESS}", "-r " + "x" * 5000, "a==" + "9" * 5000],
    ids=["mistyped URL", "address as version", "long name", "long version"],
)
def test_a_bad_line_is_named_by_its_number(line):
    with pytest.raises(InputError, match=r"^lock:1: ") as raised:
        load(line)
    assert "hunter2" not in str(raised.value)
