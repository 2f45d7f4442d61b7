"""Which indented text is prose, and which is code. `@` is a marked value."""

import pytest

from probe.claims import drafts

PROSE = [
    "!!! note\n\n    It is @.",
    "!!! note\n\n\tIt is @.",
    'Text\n??? tip "Title"\n    One.\n\n    It is @.',
    '???+ tip "It is @"\n    One.',
    '=== "A"\n\n    One.\n\n=== "B"\n\n    !!! note\n\n        - It is @.\n\n    And @.',
    "!!! note\n    !!! tip\n        One.\n\n        It is @.",
    "!!! note\n\n    | a | b |\n    |---|---|\n    | c | @ |",
    "!!! note\n\n    ```\n    code\n    ```\n\n    It is @.",
    "- item\n\n    !!! note\n\n        It is @.",
    "> !!! note\n>\n>     It is @.",
    "[^1]: @",
    "[^a]: One.\n[^b]: Two.\n\n    It is @.\n\n    And @.",
    "[^1]:\n    One.\n\n    It is @.",
    "Term\n:   One.\n\n    It is @.\n\n:   And @.",
    "a.  One.\n\n    It is @.",
    "<details>\n    <summary>More</summary>\n\n    It is @.\n\n</details>",
    "<div>\n    <div>\n\n        <p>@</p>\n\n        @\n    </div>\n\n    @\n</div>",
    ":::note\n\n    It is @.\n\n:::",
    '{% tab title="A" %}\n\n    It is @.\n\n{% endtab %}',
    "<Tabs values={[1, 2]}>\n\n    It is @.\n\n</Tabs>",
]
CODE = [
    "Text.\n\n    @",
    "!!! note\n\n    Text.\n\n        @",
    "!!! note\n    ```\n    a\n\n    @\n    ```",
    "!!! note\n\n    `@`",
    "!!! note\n\n    Text.\n\nText.\n\n    @",
    "Text.\n\n    !!! note\n\n        @",
    "```\n!!! note\n\n    @\n```",
    "[^1]: Text.\n\n        @",
    "<details>\n\n    ```\n    @\n    ```\n\n</details>",
    "<div>Closed.</div>\n\n    @",
    "<img src=a>\n\n    @",
    "<!-- <div> -->\n\n    @",
    "```\nnever closed\n\n@",
]
MARKERS = ["<!-- probe: loop limit -->", "{/* probe: loop limit */}"]


def scan(text, syntax, marker=MARKERS[1]):
    found = drafts.scan(text.replace("@", f"25{marker}"), syntax).values()
    return ["code" if each.in_code else each.written for each in found]


@pytest.mark.parametrize("marker", MARKERS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("text", PROSE + CODE)
def test_markdown(text, line_end, marker):
    expected = ["25" if text in PROSE else "code"] * text.count("@")
    assert scan(text.replace("\n", line_end), "markdown", marker) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Text.\n\n        It is @.", "25"),
        ("<Tabs>\n  <TabItem a={{b: 1}}>\n      **25**{/*probe: loop==1 limit*/}\n</Tabs>", "25"),
        ("<Tabs>\n    <TabItem>\n        ```\n        @\n        ```\n</Tabs>", "code"),
        ("<Note>\n`@`\n</Note>", "code"),
        ("25{/* probe: loop limit", None),
        ("25{/* probe loop limit */}", None),
        ("25{/_ probe: loop limit _/}", None),
    ],
)
def test_mdx(text, expected):
    assert scan(text, "mdx") == [expected]


def test_nesting_without_end_loses_no_marker():
    text = "".join(f"{' ' * depth}<div>\n\n" for depth in range(400)) + " " * 400 + "@"
    assert scan(text, "markdown") == [None]
