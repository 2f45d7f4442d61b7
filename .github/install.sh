#!/usr/bin/env bash
# Installs probe from the hashed lock, apart from the job's own Python. $PYTHON is the interpreter.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
venv="$RUNNER_TEMP/probe-venv"
bin="$venv/bin"
if [ "${RUNNER_OS:-}" = Windows ]; then bin="$venv/Scripts"; fi

[ -d "$bin" ] || "$PYTHON" -I -m venv "$venv"
install=("$bin/python" -I -m pip install --quiet --disable-pip-version-check)
"${install[@]}" --require-hashes --only-binary :all: -r "$root/requirements/run.txt"
"${install[@]}" --no-deps --no-build-isolation "$root"
echo "probe=$bin/probe" >> "$GITHUB_OUTPUT"
