"""What the job that reads wheels hands to the job that may write."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from probe.errors import InputError
from probe.files import read_text

FILE = "proposal.json"
REFRESH_TITLE = "Refresh the snapshots: new releases, same values"

# The writing job takes nothing but snapshots and histories from the reading job.
_StoredName = Annotated[str, StringConstraints(pattern=r"^(history/)?[a-z0-9][a-z0-9-]*\.json$")]
_Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")]


class Proposal(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    title: str
    verdict: str
    report: str
    """What follows the verdict and the claims."""
    complete: bool
    base: _Digest
    """Of the snapshots that were compared."""
    drift: list[_Digest]
    """One for each package to review, of its new values. Releases and lines play no part."""
    refresh_due: bool
    files: dict[_StoredName, str]
    drifted_files: list[_StoredName] = []
    """Those of the files that a refresh leaves out once the drift is declined."""
    claims: str = ""
    """What the drift does to the repository's marked claims, as Markdown."""


def load(folder: Path) -> Proposal:
    path = folder / FILE
    try:
        return Proposal.model_validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}: is not a proposal: {where}: {first['msg']}") from error
