"""The variables that lead a program to a real model, and what it gets in their place."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from probe import limits
from probe.errors import ProbeError
from probe.files import read_text, read_toml

_TABLES = read_toml(Path(__file__).with_suffix(".toml"))
_DUMMY_KEY = "not-a-key"
_TELEMETRY_OFF: dict[str, str] = _TABLES["telemetry_off"]

_PARTS = ("API_KEY", "BASE_URL", "API_BASE")
_KNOWN = [f"{name}_{part}" for name in _TABLES["providers"] for part in _PARTS]
_KNOWN += _TABLES["other_keys"] + _TABLES["other_addresses"]
_OF_A_MODEL = re.compile(rf"(^|_)({'|'.join(_TABLES['providers'] + _TABLES['words'])})(_|$)")
_KEY = re.compile(r"API_?KEY|(^|_)(KEY|TOKEN)(_\d+)?$|BEARER_TOKEN")
_ADDRESS = re.compile(r"(URL|_BASE|_ENDPOINT|_HOST)(_\d+)?$|ENDPOINT_URL")
_HUB = re.compile(r"HF_|HUGGINGFACE")
_PROXY = re.compile(r"(^|_)(HTTPS?|ALL|GRPC)_PROXY$", re.I)
_WITHOUT_VERSION = re.compile("|".join(_TABLES["without_version"]))
_MODEL_HOST = re.compile(rf"https?://[\w.-]*({'|'.join(map(re.escape, _TABLES['hosts']))})")
_SETTING = re.compile(r"^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*[=:][ \t]*[\"']?([^\s\"'#]*)", re.M)

Dotenvs = Sequence[Mapping[str, str]]


def environment(
    inherited: Mapping[str, str], url: str, dotenvs: Dotenvs, isolate: bool = False
) -> dict[str, str]:
    """The user's environment, with the bench in place of every model's key and address.

    Keys are set and not removed, as `load_dotenv()` fills in whatever is not set.
    """
    # While this is set, even to nothing, botocore refuses the bench's `http://`.
    inherited = {name: inherited[name] for name in inherited if name != "AWS_BEARER_TOKEN_BEDROCK"}
    settings = [*dotenvs, inherited, dict.fromkeys(_KNOWN, "")]
    replaced = {
        name: new
        for each in settings
        for name, value in each.items()
        if (new := _replacement(name, value, url)) is not None
    }
    direct = inherited.get("no_proxy") or inherited.get("NO_PROXY")
    if isolate:
        # A proxy would be named in place of the real host, and so would a search domain's guess.
        proxies = [name for each in settings for name in each if _PROXY.search(name)]
        replaced |= dict.fromkeys([*proxies, "LOCALDOMAIN"], "")
        direct = "*"
    elif direct != "*":
        direct = f"{direct},127.0.0.1" if direct else "127.0.0.1"
    # With Azure's variables set too, OpenAI's module-level client asks which one is meant.
    replaced["OPENAI_API_TYPE"] = inherited.get("OPENAI_API_TYPE") or "openai"
    return {**inherited, **replaced, **_TELEMETRY_OFF, "no_proxy": direct, "NO_PROXY": direct}


def _replacement(name: str, value: str, url: str) -> str | None:
    upper = name.upper()
    is_address = _OF_A_MODEL.search(upper) and _ADDRESS.search(upper)
    # HF_ENDPOINT is where files are downloaded.
    if _MODEL_HOST.match(value) or (is_address and name != "HF_ENDPOINT"):
        return url.removesuffix("/v1") if _WITHOUT_VERSION.search(upper) else url
    if not _OF_A_MODEL.search(upper) or value.isdigit():
        return None
    if upper.endswith("_PROXY"):
        return ""
    # The hub refuses even a public download to a wrong key.
    return ("" if _HUB.match(upper) else _DUMMY_KEY) if _KEY.search(upper) else None


def dotenvs(command: str) -> Dotenvs:
    """What the `.env` files that the command is likely to load set, as far as they can be read."""
    words, found = ["."], []
    with suppress(ValueError):
        words += filter(os.path.exists, shlex.split(command))
    # python-dotenv looks beside the script, and then upwards.
    named = [Path(word).resolve() for word in words]
    folders = {each for path in named for each in (path, *path.parents)}
    for path in (path for each in sorted(folders) for path in each.glob("*.[eE][nN][vV]*")):
        with suppress(ProbeError, OSError):
            if path.is_file() and path.stat().st_size <= limits.MIB:
                found.append(dict(_SETTING.findall(read_text(path))))
    return found
