"""What each rule finds, in the words that SARIF gives to an editor. docs/rules.md has examples."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RuleText:
    title: str
    description: str
    advice: str


RULES = {
    "uncovered-cycle": RuleText(
        "A cycle reaches a model, and a way round it counts nothing",
        "A loop, recursion, retry, graph or delegation calls a model, and some way round it "
        "advances nothing that runs out. It can run on for as long as the model or its server "
        "keeps to that way.",
        "Count every pass before anything can fail or skip the count, and leave at a limit. Give "
        "a retry decorator a number of attempts.",
    ),
    "disabled-limit": RuleText(
        "A framework's limit is lifted",
        "The value that is passed, such as None, turns the framework's limit off. The agent can "
        "then run on until the model stops by itself.",
        "Pass a number that a good run stays under.",
    ),
    "misplaced-limit": RuleText(
        "A limit is written where the framework does not read it",
        "The framework accepts the setting under this name or in this place, and does not use it. "
        "Its default applies instead, so the agent can run on past the number that is written.",
        "Move the limit to where the framework reads it, as the message shows.",
    ),
    "no-limit": RuleText(
        "A framework's loop has no limit",
        "No limit is passed and this release has no default, or the one that is passed does not "
        "stop the model calls. The agent can run on until the model stops by itself.",
        "Pass a limit that counts turns or model calls, or count them yourself.",
    ),
    "high-limit": RuleText(
        "A limit allows more model calls than the project does",
        "The limit, passed or by default, allows more model calls than max-calls. A run that is "
        "stuck can run on for that long before anything stops it.",
        "Pass a lower limit. If runs are meant to be this long, raise max-calls.",
    ),
    "high-ceiling": RuleText(
        "A run can make more model calls than the project allows",
        "The most model calls that one run from this entry can make is above max-calls, or above "
        "what the baseline accepts, or can't be shown to be within it.",
        "Lower the limits that multiply: --explain shows them. If runs are meant to be this long, "
        "raise max-calls or update the baseline.",
    ),
    "unknown-limit": RuleText(
        "A limit's value can't be told",
        "The limit comes from something that is known only at run time, so it may be high or "
        "lifted. This is exit 2, or a finding under --strict.",
        "Pass a constant, or an environment variable with a fallback.",
    ),
    "unclear-cycle": RuleText(
        "Whether a cycle runs out can't be told",
        "A cycle calls a model, and neither a bound nor a way that escapes every bound could be "
        "shown. This is exit 2, or a finding under --strict.",
        "Add a plain count of the passes, with a limit.",
    ),
    "changed-limit": RuleText(
        "An upgrade changes a limit",
        "This line gets one limit with the older lock and another with the newer, though the code "
        "is the same.",
        "Pass the limit, so that it does not depend on the release.",
    ),
}
