"""Keeps text from a wheel or a user as text in a terminal, a CI log and Markdown."""

import re

_COMMAND_AT_LINE_START = re.compile(r"^([^\S\n]*)::", re.MULTILINE)
# An underscore between two letters or digits cannot open emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+#=]))")
# GitHub finds mentions, references and bare links after it has undone backslash escapes.
_LINKED = re.compile(r"@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", re.IGNORECASE)
_WORD_JOINER = "&#8288;"


def visible(text: str) -> str:
    """One line, with controls, bidirectional marks and other invisibles spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def log_safe(text: str) -> str:
    """Finished output in which a CI runner finds no command. Apply it after wrapping."""
    return _COMMAND_AT_LINE_START.sub(r"\1\\::", text).replace("##[", r"##\[")


def terminal(text: str) -> str:
    """A message that may have several lines."""
    return log_safe("\n".join(visible(line) for line in text.split("\n")))


def json_safe(encoded: str) -> str:
    """ASCII JSON that holds the same data, and no command for a CI runner."""
    return encoded.replace("##[", r"##\u005b")


def markdown(text: str) -> str:
    """Inline Markdown that shows as it reads, links nowhere and notifies nobody."""
    escaped = _MARKUP.sub(r"\\\g<0>", visible(text))
    return _LINKED.sub(rf"\g<0>{_WORD_JOINER}", escaped)


def markdown_line(inline: str) -> str:
    """Inline Markdown that opens no list, heading or code block when it starts a line."""
    return _BLOCK_START.sub(r"\1\\", inline.lstrip())


def markdown_code(text: str, *, in_table: bool = False) -> str:
    shown = visible(text).replace("|", r"\|") if in_table else visible(text)
    if not shown:
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    padding = " " if shown.strip() and shown.strip("` ") != shown else ""
    return f"{fence}{padding}{shown}{padding}{fence}"
