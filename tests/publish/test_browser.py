"""The page in headless Chromium, in frames so that a script can measure it at any width."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import probe

HARNESS = """<!doctype html><body>
<iframe src="index.html#ANCHOR" width="320" sandbox="allow-same-origin"></iframe>
<iframe src="index.html#ANCHOR" width="1200"></iframe>
<script>
onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, root = page.documentElement;
    const fact = page.getElementById("ANCHOR"), opened = fact.checkVisibility();
    page.querySelectorAll("details").forEach(fold => fold.open = true);
    let copied = null;
    frame.contentWindow.navigator.clipboard.writeText = async text => copied = text;
    const button = fact.querySelector("button");
    button.click();
    return {
      opened, copied, button: button.checkVisibility(),
      overflow: root.scrollWidth - root.clientWidth,
      background: getComputedStyle(page.body).backgroundColor,
    };
  }));
};
</script>"""


@pytest.fixture
def chromium():
    if found := shutil.which("chromium") or shutil.which("chromium-browser"):
        return found
    if os.environ.get("CI") == "true":
        pytest.fail("chromium is not on PATH")
    pytest.skip("chromium is not on PATH")


@pytest.mark.parametrize("dark", [False, True])
def test_the_page_works_on_a_phone_without_scripts_and_on_a_desktop(chromium, tmp_path, dark):
    probe.feed("site")
    row = json.loads(Path("site/facts.json").read_text())["facts"][0]
    harness = tmp_path / "site/harness.html"
    harness.write_text(HARNESS.replace("ANCHOR", row["id"]))
    command = [
        chromium,
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={0 if dark else 1}",
        "--dump-dom",
        harness.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=180).stdout
    phone, desktop = json.loads(BeautifulSoup(dom, "html.parser").body.text)
    for view in (phone, desktop):
        assert view["opened"] and view["overflow"] == 0
        assert (int(view["background"][4:].split(",")[0]) < 128) == dark
    assert not phone["button"]
    assert desktop["button"] and desktop["copied"] == row["citation"]
