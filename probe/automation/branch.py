"""The branch that holds the snapshots which wait to be merged."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from probe.errors import ProbeError
from probe.files import write_file
from probe.programs import run

_NAME = "github-actions[bot]"
_EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"
_AUTHOR = ("-c", f"user.name={_NAME}", "-c", f"user.email={_EMAIL}")
# gh lends git the token for one command, so that it is never written to disk.
_LOGIN = ("-c", "credential.helper=", "-c", "credential.helper=!gh auth git-credential")


@dataclass(frozen=True)
class Branch:
    name: str
    folder: Path
    """The snapshots, in a checkout that has fetched every branch."""

    def tip(self) -> str:
        ref = f"refs/remotes/origin/{self.name}"
        return self._git("for-each-ref", "--format=%(objectname)", ref).strip()

    def pending(self) -> dict[str, str]:
        """The files that the branch changed, unless the checkout has since changed them too."""
        if not self.folder.is_dir() or not (tip := self.tip()):
            return {}
        names = self._changed(f"HEAD...{tip}", "AM") - self._changed(f"{tip}...HEAD", "ADM")
        return {name: self._git("show", f"{tip}:./{name}") for name in sorted(names)}

    def refuse_to_lose_work(self) -> None:
        tip = self.tip()
        authors = self._git("log", "--no-merges", "--format=%ae", f"HEAD..{tip}") if tip else ""
        if set(authors.split()) - {_EMAIL}:
            raise ProbeError(
                f"{self.name} has commits that probe did not make, so it was not replaced: "
                "merge or close its pull request"
            )

    def replace(self, files: Mapping[str, str], message: str) -> None:
        """Make the branch one commit on top of the checkout: without files, an empty one."""
        for name, text in files.items():
            write_file(self.folder / name, text)
        self._git("switch", "--detach")
        self._git("add", "--", *files)
        self._git(*_AUTHOR, "commit", "--allow-empty", "--only", "--message", message, "--", *files)
        ref = f"refs/heads/{self.name}"
        lease = f"--force-with-lease={ref}:{self.tip()}"
        self._git(*_LOGIN, "push", lease, "origin", f"HEAD:{ref}")

    def _changed(self, commits: str, kinds: str) -> set[str]:
        options = ("--name-only", "-z", "--relative", "--no-renames", f"--diff-filter={kinds}")
        return set(filter(None, self._git("diff", *options, commits, "--", "*.json").split("\0")))

    def _git(self, *arguments: str) -> str:
        return run("git", *arguments, folder=self.folder)
