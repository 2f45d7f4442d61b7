"""The daily workflow. `workflow.yml` is the source of a user's, and of this repository's."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from probe.errors import InputError
from probe.project_files import repository_of

FILE = Path(".github", "workflows", "probe-watch.yml")

# Narrower than git's rules for a ref, so that YAML, GitHub and a shell all take it as one word.
_PART = r"\w[\w+-]*(?:\.[\w+-]+)*"
_REFERENCE = re.compile(
    rf"([A-Za-z0-9][\w-]*/(?!\.+@)[\w.-]+)(?<!\.git)@({_PART}(?:/{_PART})*)", re.ASCII
)


@dataclass(frozen=True)
class ActionReference:
    repository: str
    ref: str

    @classmethod
    def parse(cls, text: str) -> "ActionReference":
        if not (match := _REFERENCE.fullmatch(text.strip())):
            raise InputError(
                f'"{text}" is not OWNER/REPOSITORY@REF: name the repository that hosts probe, '
                "not its address, and after the @ a commit, tag or branch; nothing written"
            )
        reference = cls(match[1], match[2])
        if re.fullmatch(r"(?=.*[a-f])[0-9a-f]{7,39}", reference.ref):
            raise InputError(
                f'"{reference.ref}" looks like a shortened commit, which GitHub refuses: '
                "give all 40 characters; nothing written"
            )
        return reference

    @property
    def is_commit(self) -> bool:
        return bool(re.fullmatch(r"[0-9a-fA-F]{40}", self.ref))


def for_user(reference: ActionReference, folder: Path) -> tuple[Path, str]:
    """The place and text of the workflow for the watch in `folder`."""
    real = Path(os.path.realpath(folder))
    # GitHub reads workflows only at a repository's root. Outside one, the folder is to become it.
    root = repository_of(folder) or real
    watch = real.relative_to(root).as_posix()
    if "${{" in watch or not watch.isprintable():
        raise InputError(f"{folder}: a workflow cannot name this folder; nothing written")
    text = _filled(
        ACTION=f"{reference.repository}@{reference.ref}",
        REPOSITORY=reference.repository,
        WATCH=json.dumps(watch, ensure_ascii=False),
        CLAIMS='"."',
        PUBLISH='"false"',
    )
    return (folder if root == real else root) / FILE, text


def for_probe() -> str:
    """What `make docs` writes to .github/workflows/watch.yml."""
    return "# Written by `make docs` from probe/watch/workflow.yml.\n" + _filled(
        ACTION="./ # zizmor: ignore[self-repository] the checkout above is this commit, untouched",
        REPOSITORY="${{ github.repository }}",
        WATCH='"."',
        CLAIMS=r'"README.md\ndocs"',
        PUBLISH='"true"',
    )


def _filled(**values: str) -> str:
    template = Path(__file__).with_suffix(".yml").read_text(encoding="utf-8")
    return re.sub(r"__([A-Z]+)__", lambda match: values[match[1]], template)
