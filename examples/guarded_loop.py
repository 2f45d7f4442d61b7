"""A loop in which every way out has a name, so that exhaustion cannot pass for success."""

import argparse
import json
from collections import Counter
from pathlib import Path

from client import ask, exchange, lookup, parse, task

REPEATS = 3


class PermanentError(Exception):
    """A tool failure that no retry can mend."""


class Loop:
    def __init__(self, tools, options):
        self.tools = tools
        self.options = options
        self.messages = task()
        self.seen = Counter()
        self.calls = 0
        self.tool_runs = 0
        self.budget = options.max_steps + 1  # One more for the summary.

    def run(self):
        """Why the loop stopped, and the model's text if there is any: never a tool's output."""
        if self.options.budget_file:
            try:
                self.budget = int(self.options.budget_file.read_text(encoding="utf-8-sig"))
            except (OSError, ValueError):
                return "budget-unreadable", None  # An unknown budget is not an unlimited one.
        try:
            return self.steps()
        except OSError:
            return "model-error", None

    def steps(self):
        for _ in range(self.options.max_steps):
            if self.calls >= self.budget:
                return "budget-spent", None
            reply = self.ask(tools=True)
            if not reply.get("tool_calls"):
                return "complete", reply["content"]  # An answer wins, even on the last step.
            if reason := self.act(reply):
                return reason, None
        if self.options.summary and self.calls < self.budget:
            self.messages.append({"role": "user", "content": "Sum up what you have found."})
            return "step-limit", self.ask(tools=False)["content"] or None
        return "step-limit", None

    def ask(self, *, tools):
        self.calls += 1
        return ask(self.messages, tools=tools)

    def act(self, reply):
        """Run the tool that was asked for, or return a reason to stop."""
        try:
            name, arguments = parse(reply)
        except ValueError:
            self.messages += exchange(reply, "The arguments were not JSON.")
            return None  # The retry costs a step, like any other call.
        if name not in self.tools:
            return "tool-not-allowed"
        call = json.dumps([name, arguments], sort_keys=True)
        self.seen[call] += 1
        if self.seen[call] == REPEATS:
            return "repeat"
        self.tool_runs += 1
        try:
            result = self.tools[name](arguments)
        except PermanentError as error:
            if self.options.stop_on_permanent_error:
                return "tool-error"
            result = f"The tool failed: {error}"
        self.messages += exchange(reply, result)
        return None


def broken_lookup(arguments):
    raise PermanentError("access denied")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-steps", type=int, default=10)
    parser.add_argument("--summary", action="store_true", help="sum up without tools at the cap")
    parser.add_argument("--stop-on-permanent-error", action="store_true")
    parser.add_argument("--budget-file", type=Path, help="holds the most model calls to make")
    parser.add_argument("--broken-tool", action="store_true", help="make the tool fail for good")
    options = parser.parse_args()
    loop = Loop({"lookup": broken_lookup if options.broken_tool else lookup}, options)
    reason, text = loop.run()
    counts = {"calls": loop.calls, "tool_runs": loop.tool_runs}
    print(json.dumps({"reason": reason, "text": text, **counts}))
    return 1 if reason == "budget-unreadable" else 0


if __name__ == "__main__":
    raise SystemExit(main())
