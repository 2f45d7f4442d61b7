name: Framework defaults probe
description: Reads the loop bounds of agent frameworks from their wheels, reports drift, and scans your code.
branding:
  icon: activity
  color: blue

inputs:
  targets:
    description: What to watch. By default ./targets.toml, else the packaged copy.
    default: ""
  snapshots:
    description: The accepted readings. By default snapshots/ beside the targets.
    default: ""
  fail-on-drift:
    description: Whether drift fails the step. Failing to check always does.
    default: "true"
  update-snapshots:
    description: Whether to write the day's readings to the snapshots in the checkout.
    default: "false"
  branch:
    description: With update-snapshots, a fetched branch whose unmerged snapshots are built on.
    default: ""
  claims:
    description: With update-snapshots, where to look for marked claims, one git pathspec a line. By default everywhere.
    default: ""
  against:
    description: An older lock file. With it, the step compares two locks, or with scan what each gives your code.
    default: ""
  lock-file:
    description: With against, the newer lock file. With scan, the project's. By default it is found.
    default: ""
  fail-on:
    description: With against, any or looser. With looser, a bound that only got tighter passes.
    default: any
  scan:
    description: Whether to scan your code for loops that can run on, instead of checking for drift.
    default: "false"
  paths:
    description: With scan, the files and folders, one a line. By default the working folder.
    default: ""
  strict:
    description: With scan, true makes a finding of what cannot be told. By default as in pyproject.toml.
    default: ""
  max-calls:
    description: With scan, the most model calls that a run may make. By default as in pyproject.toml, else 500 for a limit and any for a run.
    default: ""
  tool-calls:
    description: With scan, the tool calls in one reply. By default as in pyproject.toml, else 1.
    default: ""
  baseline:
    description: With scan, the file of accepted findings, doubts and ceilings. By default as in pyproject.toml.
    default: ""
  fail-on-findings:
    description: With scan, whether a finding or a doubt fails the step. Failing to scan a file always does.
    default: "true"
  install-only:
    description: Whether only to install probe, for later steps. Nothing is checked, and no wheel is read.
    default: "false"

outputs:
  drift:
    description: true, false, or unknown when none was found but the check was incomplete.
    value: ${{ steps.check.outputs.drift || 'unknown' }}
  complete:
    description: Whether every fact was checked, or every file scanned.
    value: ${{ steps.check.outputs.complete || 'false' }}
  report:
    description: The path of the Markdown report.
    value: ${{ steps.check.outputs.report }}
  json:
    description: The path of the result as JSON.
    value: ${{ steps.check.outputs.json }}
  findings:
    description: With scan, true, false, or unknown when none was found but the scan was incomplete or left a doubt.
    value: ${{ steps.check.outputs.findings || 'unknown' }}
  sarif:
    description: With scan, the path of the result as SARIF.
    value: ${{ steps.check.outputs.sarif }}
  proposal:
    description: With update-snapshots, the path of the file that `probe action propose` reads.
    value: ${{ steps.check.outputs.proposal }}
  folder:
    description: The folder that holds these files.
    value: ${{ steps.check.outputs.folder }}
  probe:
    description: The path of the installed command, for later steps.
    value: ${{ steps.install.outputs.probe }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.11"
        update-environment: false
    - id: install
      name: Install probe
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/.github/install.sh"
    - id: check
      name: Check for drift, or scan
      if: ${{ inputs.install-only != 'true' }}
      shell: bash
      env:
        PROBE: ${{ steps.install.outputs.probe }}
        TARGETS: ${{ inputs.targets }}
        SNAPSHOTS: ${{ inputs.snapshots }}
        FAIL_ON_DRIFT: ${{ inputs.fail-on-drift }}
        UPDATE_SNAPSHOTS: ${{ inputs.update-snapshots }}
        BRANCH: ${{ inputs.branch }}
        CLAIMS: ${{ inputs.claims }}
        AGAINST: ${{ inputs.against }}
        LOCK_FILE: ${{ inputs.lock-file }}
        FAIL_ON: ${{ inputs.fail-on }}
        SCAN: ${{ inputs.scan }}
        SCAN_PATHS: ${{ inputs.paths }}
        STRICT: ${{ inputs.strict }}
        MAX_CALLS: ${{ inputs.max-calls }}
        TOOL_CALLS: ${{ inputs.tool-calls }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON_FINDINGS: ${{ inputs.fail-on-findings }}
      run: >-
        "$PROBE" action check --out "$(mktemp -d "$RUNNER_TEMP/probe-XXXXXX")"
        --targets "$TARGETS" --snapshots "$SNAPSHOTS" --branch "$BRANCH" --claims "$CLAIMS"
        --against "$AGAINST" --lock-file "$LOCK_FILE" --fail-on "$FAIL_ON"
        --fail-on-drift "${FAIL_ON_DRIFT:-true}" --update-snapshots "${UPDATE_SNAPSHOTS:-false}"
        --scan "${SCAN:-false}" --paths "$SCAN_PATHS" --strict "$STRICT" --max-calls "$MAX_CALLS"
        --tool-calls "$TOOL_CALLS" --baseline "$BASELINE"
        --fail-on-findings "${FAIL_ON_FINDINGS:-true}"
