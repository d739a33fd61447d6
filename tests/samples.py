"""The code in the README and the docs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
# A comment above a block, which readers do not see, leaves it to another test or to the reader.
BLOCK = re.compile(r"^(?:<!-- (.*) -->\n)?```(\w+)\n((?s:.*?))^```$", re.MULTILINE)


def blocks(page, languages, mark=""):
    found = BLOCK.findall(page.read_text())
    return [(language, code) for marked, language, code in found if language in languages and marked == mark]


def output_shown_after(page, code):
    """The lines of the text block that follows a sample, without what a "…" stands for."""
    shown = re.search(re.escape(code) + r"```\n\n```text\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [line.removesuffix("…") for line in shown[1].splitlines() if line.strip() != "…"] if shown else []


def environment(python):
    return {**os.environ, "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"}


def run_demo(folder):
    script = CHECKOUT / "examples" / "demo" / "run.sh"
    subprocess.run(["sh", script, "demo-output"], cwd=folder, env=environment(sys.executable), check=True)
    return folder / "demo-output"


def run_page(page, folder, python=sys.executable, mark="", env=None):
    """Runs a page's shell and Python blocks in order, in a folder that has the checkout's examples.

    Each must print the output that the page shows for it.
    """
    shutil.copytree(CHECKOUT / "examples", folder / "examples")
    env = environment(python) | (env or {})
    samples = blocks(page, ("sh", "python"), mark)
    for language, code in samples:
        program = [python, "-c", code] if language == "python" else ["sh", "-eu", "-c", code]
        done = subprocess.run(program, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stdout + done.stderr
        for line in output_shown_after(page, code):
            assert line in done.stdout, f"{page.name} shows {line!r}, but the sample printed:\n{done.stdout}"
    return len(samples)


def check_installation(folder, requirement):
    """Installs into a new environment outside the checkout, and runs the README there."""
    subprocess.run([sys.executable, "-m", "venv", folder / "environment"], check=True)
    python, env = folder / "environment" / "bin" / "python", {"PYTHONPATH": ""}
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", requirement], cwd=folder, check=True, env=os.environ | env
    )
    assert python.with_name("mvrdata").exists()
    assert run_page(PAGES[0], folder, python, env=env) >= 2


def documented(page, name):
    """The function of this name, as a Python block of a page in the docs defines it."""
    (code,) = [code for _, code in blocks(CHECKOUT / "docs" / page, ("python",)) if f"def {name}(" in code]
    namespace = {}
    exec(code, namespace)
    return namespace[name]
