"""Installs a release with uv, into a cached environment of its own."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import Distribution, distributions
from pathlib import Path

from filelock import BaseFileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from probe import limits
from probe.errors import FetchError, ProbeError
from probe.fetch.cache import Cache
from probe.fetch.index import Index

# All that uv inherits. Its other variables could name a second index, and a build sees them all.
_INHERITED = re.compile(
    "PATH|HOME|TMPDIR|NETRC|XDG_CACHE_HOME|SSL_CERT_(FILE|DIR)|(HTTPS?|ALL|NO)_PROXY"
    "|UV_(CACHE_DIR|EXCLUDE_NEWER|HTTP_TIMEOUT|LINK_MODE)",
    re.IGNORECASE,
)

Warn = Callable[[str], None]


class UnresolvableError(FetchError):
    """The requirements cannot be met, though another release's may be."""

    def __init__(self, message: str, without_wheels: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.without_wheels = set(without_wheels)


@dataclass(frozen=True)
class Environment:
    folder: Path
    claim: BaseFileLock | None = field(default=None, compare=False, repr=False)
    """Keeps the cache from removing the folder for as long as this object lives."""

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    def versions(self) -> dict[str, str]:
        return {name: one.version for name, one in self._installed().items()}

    def overwriting(self, package: str) -> list[str]:
        """The other distributions that put other code at one of this package's paths."""
        installed = self._installed()
        own = _code(installed.pop(canonicalize_name(package)))
        return sorted(
            name
            for name, other in installed.items()
            if any(
                path in own and (not digest or digest != own[path])
                for path, digest in _code(other).items()
            )
        )

    def _installed(self) -> dict[str, Distribution]:
        places = [str(place) for place in self.folder.glob("lib/*/site-packages")]
        return {canonicalize_name(one.name): one for one in distributions(path=places)}


def _code(distribution: Distribution) -> dict[str, str]:
    """Each module's hash, if recorded. Packages that share a folder share its `__init__.py`."""
    modules = (f for f in distribution.files or () if f.suffix == ".py" and f.stem != "__init__")
    return {str(module): module.hash.value if module.hash else "" for module in modules}


def install(
    index: Index, requirements: Sequence[str], warn: Warn, until: str | None = None
) -> Environment:
    """The first requirement names the release. Files uploaded after `until` are left out."""
    release, package = requirements[0], Requirement(requirements[0]).name
    cutoff = until or os.environ.get("UV_EXCLUDE_NEWER")
    key = repr((list(requirements), index.endpoint.url, sys.version, sys.base_prefix, cutoff))
    cache = Cache()
    place = cache.install(key)
    environment = Environment(place.folder)

    def create() -> None:
        if index.offline:
            raise UnresolvableError(f"{release} is not installed yet; run once without --offline")
        _uv(index, release, "venv", "--python", sys.executable, str(environment.folder))
        # uv's own copy of the index page may be older than the release.
        options = ["--python", str(environment.python), f"--refresh-package={package}"]
        if until:
            options.append(f"--exclude-newer={until}")
        _fill(index, requirements, options, warn)
        if others := ", ".join(environment.overwriting(package)):
            raise UnresolvableError(
                f"{release} cannot be measured: {others} would replace some of its code"
            )

    try:
        claim = place.claim(create, environment.python)
    except OSError as error:
        raise FetchError(
            f"{release} cannot be installed in {place.folder.parent}: {error.strerror}; "
            "set PROBE_CACHE_DIR to a writable folder with room"
        ) from error
    cache.trim()
    return Environment(place.folder, claim)


def _fill(index: Index, requirements: Sequence[str], options: list[str], warn: Warn) -> None:
    """Wheels only, but for a dependency that has none."""
    options = [*options, "--only-binary", ":all:"]
    built: set[str] = set()
    while True:
        try:
            return _uv(index, requirements[0], "pip", "install", *options, "--", *requirements)
        except UnresolvableError as error:
            needed = sorted(error.without_wheels - built)
            # A build would run a stranger's code with the index's credentials at hand.
            if not needed or index.endpoint.credentials:
                raise
        warn(f"{requirements[0]}: building {', '.join(needed)} from source, as no wheel is usable")
        built.update(needed)
        options += [f"--no-binary={name}" for name in needed]


def _uv(index: Index, release: str, *arguments: str) -> None:
    # probe's own environment need not be on the PATH.
    places = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    if not (uv := shutil.which("uv", path=places)):
        raise ProbeError("verify needs uv: run `pip install '.[verify]'` in probe's clone")
    try:
        done = subprocess.run(
            [uv, "--quiet", "--no-config", "--color=never", *arguments],
            env=_variables(index),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limits.INSTALL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise FetchError(f"{release} was not installed in {limits.INSTALL_SECONDS:g} s") from None
    if done.returncode:
        reason = " ".join(word for word in done.stderr.split() if word.isascii())
        reason = reason.removeprefix("error: ").replace(" cause: ", ": ")
        message = f"{release} cannot be installed: {reason[: limits.REASON_LENGTH]}"
        if "No solution found" in reason:
            # uv names these packages in no form but its hints.
            hints = reason.split("Wheels are required for `")[1:]
            raise UnresolvableError(message, [hint.partition("`")[0] for hint in hints])
        raise FetchError(message)


def _variables(index: Index) -> dict[str, str]:
    """Credentials go in variables of their own: uv quotes addresses, and anyone sees arguments."""
    endpoint = index.endpoint
    variables = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    variables |= {"UV_DEFAULT_INDEX": f"probe={endpoint.url}", "UV_PYTHON_DOWNLOADS": "never"}
    if endpoint.credentials:
        user, password = map(os.fsdecode, endpoint.credentials)
        variables |= {"UV_INDEX_PROBE_USERNAME": user, "UV_INDEX_PROBE_PASSWORD": password}
    if cert := endpoint.cert or os.environ.get("REQUESTS_CA_BUNDLE"):
        variables["SSL_CERT_DIR" if Path(cert).is_dir() else "SSL_CERT_FILE"] = cert
    return variables
