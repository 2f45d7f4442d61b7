from contextlib import closing
from pathlib import Path

import click

from probe.cli import streams
from probe.cli.command import PATH, examples
from probe.cli.progress import Console
from probe.errors import InputError
from probe.settings import Settings

_BRANCH = "The branch of the pull request."


@click.group(epilog=examples("probe action check --out report"))
def action() -> None:
    """Run the steps of the GitHub Action."""


@action.command(epilog=examples("probe action check --out report --fail-on-drift false"))
@click.option("--out", type=PATH, metavar="DIR", required=True, help="Where the reports go.")
@click.option("--targets", default="", metavar="FILE", help="What to watch.")
@click.option("--snapshots", default="", metavar="DIR", help="The accepted readings.")
@click.option("--fail-on-drift", type=bool, default=True, help="Default: true.")
@click.option("--update-snapshots", type=bool, default=False, help="Default: false.")
@click.option("--branch", default="", metavar="NAME", help=_BRANCH)
@click.option(
    "--claims", default="", metavar="LINES", help="Where marked claims are, as pathspecs."
)
@click.option("--against", default="", metavar="FILE", help="An older lock to compare with.")
@click.option("--lock-file", default="", metavar="FILE", help="The newer lock.")
@click.option("--fail-on", default="", metavar="any|looser", help="With --against. Default: any.")
@click.option("--scan", type=bool, default=False, help="Scan the code instead. Default: false.")
@click.option("--paths", default="", metavar="LINES", help="What to scan, one path a line.")
@click.option("--strict", default="", metavar="true|false", help="As for scan.")
@click.option("--max-calls", default="", metavar="N", help="As for scan.")
@click.option("--tool-calls", default="", metavar="N", help="As for scan.")
@click.option("--baseline", default="", metavar="FILE", help="As for scan.")
@click.option("--fail-on-findings", type=bool, default=True, help="Default: true.")
def check(
    out: Path,
    targets: str,
    snapshots: str,
    fail_on_drift: bool,
    update_snapshots: bool,
    branch: str,
    claims: str,
    against: str,
    lock_file: str,
    fail_on: str,
    scan: bool,
    fail_on_findings: bool,
    **for_scan: str,
) -> None:
    """Compare or scan, and write the reports, the step summary and the outputs.

    An empty value stands for the default, as an action's unset input does.
    """
    from probe.automation import checking, scanning

    if scan and (update_snapshots or branch):
        raise InputError("scan reads your code, so it cannot go with update-snapshots or branch")
    if not scan and (stray := [name for name, value in for_scan.items() if value.strip()]):
        raise InputError(f"{stray[0].replace('_', '-')} needs scan: true")
    if claims.strip() and not update_snapshots:
        raise InputError("claims needs update-snapshots: they are judged for its pull request")
    locks = {"against": against, "lock": lock_file, "fail_on": fail_on.strip().lower() or "any"}
    with closing(Console()) as console:
        settings = Settings(
            targets=Path(targets) if targets else None,
            snapshots=Path(snapshots) if snapshots else None,
            listener=console,
        )
        if scan:
            given = scanning.ScanInputs(**locks, **for_scan)
            log, code = scanning.check(
                settings, out, given, on_findings=fail_on_findings, on_drift=fail_on_drift
            )
        else:
            result = checking.check(
                settings, out, accept=update_snapshots, branch=branch, claims=claims, **locks
            )
            log = checking.log(result)
            code = result.exit_code if fail_on_drift or result.incomplete else 0
    streams.output(log)
    raise click.exceptions.Exit(code)


@action.command(epilog=examples("probe action propose report --base main --branch probe/snapshots"))
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--base", required=True, metavar="NAME", help="The branch to merge into.")
@click.option("--branch", required=True, metavar="NAME", help=_BRANCH)
@click.option("--snapshots", type=PATH, default="snapshots", metavar="DIR", help="Where they are.")
def propose(folder: Path, base: str, branch: str, snapshots: Path) -> None:
    """Open, update or close the pull request, from what `check` wrote to DIR.

    Commits in this checkout, pushes the branch, and needs git and gh.
    """
    from probe.automation import proposal, proposing
    from probe.automation.branch import Branch

    if branch == base:
        raise InputError(f"--branch and --base are both {base}, which would be overwritten")
    proposed = proposal.load(folder)
    snapshots.mkdir(parents=True, exist_ok=True)
    streams.say(proposing.propose(proposed, Branch(branch, snapshots), base))


@action.command(epilog=examples("probe action served https://pages.example/ --manifest SHA256"))
@click.argument("url")
@click.option("--manifest", required=True, metavar="SHA256", help="Of the built manifest.json.")
@click.option(
    "--wait", type=click.IntRange(0, 3600), default=300, metavar="SECONDS", help="Default: 300."
)
def served(url: str, manifest: str, wait: int) -> None:
    """Fail unless URL serves the feed that was built.

    In a scheduled run, first start the workflow once more with gh, and wait for that.
    """
    from probe.automation import serving

    streams.say(serving.confirm(url, manifest, wait))
