"""Enough of a GitHub runner for our YAML: `run:` steps are real, other actions are stood in for."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/watch.yml").read_text())
TOKEN = re.compile(r"'[^']*'|!cancelled\(\)|hashFiles|&&|\|\||[a-z][\w.-]*")
OPERATORS = {"!cancelled()": "True", "&&": "and", "||": "or", "hashFiles": "hash_files"}


def git(folder, *arguments):
    who = ["-c", "user.name=Ada", "-c", "user.email=ada@mail.example"]
    done = subprocess.run(["git", *who, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Job:
    def __init__(self, hub, context):
        self.hub, self.context = hub, context
        self.temp = Path(tempfile.mkdtemp(dir=hub.folder))
        self.work = self.temp / "work"
        self.work.mkdir()
        self.summary = self.temp / "summary"
        self.log = ""
        context["runner.temp"] = str(self.temp)

    def expand(self, text, context):
        def term(match):
            word = match[0]
            return word if word[0] == "'" else OPERATORS.get(word) or repr(context.get(word, ""))

        def value(match):
            names = {"hash_files": lambda name: "hash" if (self.work / name).exists() else ""}
            return show(eval(TOKEN.sub(term, match[1]), names))

        def show(item):
            return str(item).lower() if isinstance(item, bool) else str(item)

        return re.sub(r"\$\{\{ (.*?) \}\}", value, show(text))

    def each(self, mapping, context):
        return {name: self.expand(text, context) for name, text in mapping.items()}

    def steps(self, steps, context):
        passed = True
        for step in steps:
            if self.expand(step.get("if", passed), context) != "true":
                continue
            ok, outputs = self.step(step, context)
            prefix = f"steps.{step.get('id')}"
            context[f"{prefix}.outcome"] = "success" if ok else "failure"
            context |= {f"{prefix}.outputs.{name}": value for name, value in outputs.items()}
            passed &= ok
        return passed

    def step(self, step, context):
        if step.get("id") == "install":  # run for real by a test of its own
            return True, {"probe": str(Path(sys.executable).with_name("probe"))}
        if "run" in step:
            return self.shell(step["run"], self.each(step.get("env", {}), context))
        given = self.each(step.get("with", {}), context)
        if step["uses"] == "./":
            return self.action(given)
        name, saved = step["uses"].split("@")[0].removeprefix("actions/"), self.hub.artifacts
        if name == "checkout":
            git(self.work, "clone", self.hub.origin, ".")
        elif name in ("upload-artifact", "upload-pages-artifact"):
            saved[given.get("name", "github-pages")] = self.work / given["path"]
        elif name == "download-artifact":
            shutil.copytree(saved[given["name"]], given["path"])
        elif name == "deploy-pages":
            self.hub.site = saved["github-pages"]
        else:
            assert name == "setup-python"
        return True, {}

    def action(self, given):
        assert given.keys() <= ACTION["inputs"].keys()
        inputs = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | given
        context = {f"inputs.{name}": value for name, value in inputs.items()}
        passed = self.steps(ACTION["runs"]["steps"], context)
        values = {name: spec["value"] for name, spec in ACTION["outputs"].items()}
        self.outputs = self.each(values, context)
        return passed, self.outputs

    def shell(self, script, env):
        assert "${{" not in script
        output = self.temp / "output"
        output.write_text("")
        env = {
            **os.environ,
            **WORKFLOW["env"],
            "PATH": f"{self.hub.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "GH_STATE": str(self.hub.state),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_REPOSITORY": "ada/watch",
            "GITHUB_REPOSITORY_OWNER": "ada",
            "GITHUB_REF_NAME": "main",
            **env,
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=self.work, env=env, capture_output=True, text=True)
        self.log += done.stdout + done.stderr
        entries = re.findall(r"^(\w+)(?:=(.*)|<<(\w+)\n(.*)\n\3)$", output.read_text(), re.M)
        return done.returncode == 0, {name: short or long for name, short, _, long in entries}


class Hub:
    """A bare repository, its pull requests and its Pages site."""

    def __init__(self, folder):
        self.folder, self.origin, self.state = folder, folder / "origin.git", folder / "gh.json"
        self.artifacts = {}
        git(folder, "init", "--bare", "--initial-branch=main", self.origin)
        self.state.write_text(json.dumps({"calls": [], "pulls": []}))
        gh = folder / "bin" / "gh"
        gh.parent.mkdir()
        gh.write_text(f"#!{sys.executable} -S\n{Path(__file__).with_name('gh.py').read_text()}")
        gh.chmod(0o755)

    @property
    def pulls(self):
        return json.loads(self.state.read_text())["pulls"]

    @property
    def writes(self):
        return [call for call in json.loads(self.state.read_text())["calls"] if call != "list"]

    def change_last_pull(self, **fields):
        state = json.loads(self.state.read_text())
        state["pulls"][-1] |= fields
        self.state.write_text(json.dumps(state))

    def day(self):
        """Run the workflow, and name the jobs that failed."""
        self.artifacts, self.site, self.jobs, failed = {}, None, {}, []
        shared = {"github.event_name": "schedule", "github.token": "made-up"}
        shared |= {f"env.{name}": value for name, value in WORKFLOW["env"].items()}
        for name, spec in WORKFLOW["jobs"].items():
            job = self.jobs[name] = Job(self, dict(shared))
            if job.expand(spec.get("if", not failed), job.context) != "true":
                continue
            if not job.steps(spec["steps"], job.context):
                failed.append(name)
            outputs = job.each(spec.get("outputs", {}), job.context)
            shared |= {f"needs.{name}.outputs.{key}": value for key, value in outputs.items()}
            print(job.log)
        return failed
