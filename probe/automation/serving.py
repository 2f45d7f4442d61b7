"""Seeing that Pages serves the feed that was deployed.

Pages names a deployment by its commit, and can drop a second one while it reports success. The
name cannot be chosen, but a run of the event `workflow_dispatch` is reported to get through.
"""

import hashlib
import io
import os
import secrets
import time

from probe import limits
from probe.errors import FetchError, ProbeError
from probe.fetch.addresses import Endpoint, origin, shown
from probe.fetch.http import Client, Download
from probe.programs import run
from probe.publish.folder import MANIFEST

_PAUSE_SECONDS = 10
# A second run reads the releases and builds the feed before it deploys.
_WAITS_FOR_A_RUN = 3


def confirm(url: str, digest: str, wait: float) -> str:
    """Says that the site's manifest has this SHA-256, or raises. It holds every file's hash."""
    if origin(url) is None:
        raise ProbeError("the deployment gave no address, so what is served is not known")
    site = Endpoint.parse(url, "URL")
    served = f"{shown(site.url)} serves the feed that was built"
    if not (fault := _await(site, digest, wait)):
        return f"{served}."
    advice = "A new commit on the default branch gives the next deployment a new name"
    # Only a scheduled run starts another, so that there is never a third.
    if os.environ.get("GITHUB_EVENT_NAME") == "schedule":
        try:
            _dispatch()
        except ProbeError as error:
            advice = f"A second run could not be started: {error}"
        else:
            if not (fault := _await(site, digest, wait * _WAITS_FOR_A_RUN)):
                return f"{served}, after a second run deployed it again."
            advice = f"A second run did not change that. {advice}"
    raise ProbeError(f"the deployment succeeded, but {fault}. {advice}")


def _dispatch() -> None:
    # As in OWNER/REPOSITORY/.github/workflows/watch.yml@refs/heads/main.
    path, _, branch = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@refs/heads/")
    if not branch:
        raise ProbeError("GITHUB_WORKFLOW_REF names no workflow on a branch")
    run("gh", "workflow", "run", path.rpartition("/")[2], "--ref", branch)


def _await(site: Endpoint, digest: str, seconds: float) -> str | None:
    client, end = Client(site), time.monotonic() + seconds
    while (fault := _fault(client, site, digest)) and (left := end - time.monotonic()) > 0:
        time.sleep(min(_PAUSE_SECONDS, left))
    return fault


def _fault(client: Client, site: Endpoint, digest: str) -> str | None:
    url, body = f"{site.url}{MANIFEST}?{secrets.token_hex(8)}", io.BytesIO()
    fresh = {"Cache-Control": "no-cache"}
    try:
        got = client.get(Download(url, body, fresh, limits.PAGE_BYTES, limits.PAGE_SECONDS))
    except FetchError as error:
        return f"the site cannot be read: {error}"
    if hashlib.sha256(body.getvalue()).hexdigest() == digest:
        return None
    if "html" in got.content_type:
        return f"{shown(url)} gives a web page, as a site behind a login does"
    return f"{shown(site.url)} still serves another feed"
