"""The manual's `console` blocks, with the real model and indexes, and a mock of the Hub that has a small "SciFact"."""

import json
import random
import re
import shutil
import subprocess
import sys

import pytest

from samples import BLOCK, PAGES, environment, run_demo
from servers.hub import TOKEN, BlobServer, Hub
from support import CHECKOUT, command
from viewing import announced, page_at

# Commands that another make target runs, or that need what a test cannot have.
LEFT_OUT = {
    r"^(pip install|conda|pytest)": "test-install and wheels",
    r"^(cmake|build/example)": "test-cpp",
    r"s3://": "test-remote",
    r"^(ssh|rsync)|https://HOST": "a second machine",
    r"--device cuda": "a GPU",
    r"reports/|colpali": "a model of 6 GB",
}
# What a page takes from an earlier one.
PREPARATIONS = {
    "approximate.md": "mvrdata convert demo-output/colbert colbert",
    "install.md": "rm -r demo-output",
    "updating.md": "mvrdata embed demo-output/raw colbert --model colbert-ir/colbertv2.0 --document-length 300",
}
# The output that a page shows is checked, unless it is of the real SciFact or names a port.
SHOW_OTHER_OUTPUT = {"approximate.md", "cpp.md", "viewing.md", "walkthrough.md"}


def small_scifact():
    """Phrases of the demo's texts. Each query is the start of the document that is relevant to it."""
    passages = (CHECKOUT / "examples/demo/corpus.jsonl").read_text().splitlines()
    words, draw = [word for line in passages for word in json.loads(line)["text"].split()], random.Random(0)
    texts = [draw.sample(words, 14) for _ in range(620)]
    tables = {
        "corpus": [{"_id": f"d{at}", "text": " ".join(text)} for at, text in enumerate(texts)],
        "queries": [{"_id": f"q{at}", "text": " ".join(texts[at][:4])} for at in range(100)],
        "default": [{"query-id": f"q{at}", "corpus-id": f"d{at}", "score": 1} for at in range(100)],
    }
    configs = [{"config_name": name, "data_files": [{"split": "test", "path": f"{name}.jsonl"}]} for name in tables]
    files = {f"{name}.jsonl": "\n".join(map(json.dumps, rows)).encode() for name, rows in tables.items()}
    return files | {"README.md": f"---\nconfigs: {json.dumps(configs)}\n---\n".encode()}


def commands_in(block):
    """Each command, with the lines of output that follow it. Only a block with prompts shows any."""
    if block.startswith("$ "):
        return [(lines[0], lines[1:]) for lines in map(str.splitlines, re.split(r"(?m)^\$ ", block)[1:])]
    # A line that is indented, or ends a loop, belongs to the command before it.
    return [(text, []) for text in re.split(r"\n(?!\s|done)", block.strip())]


def steps_of(page):
    """The page's commands in order, with the samples that prepare their files."""
    for mark, language, code in BLOCK.findall(page.read_text()):
        if language == "console":
            yield from commands_in(code)
        elif page.name == "updating.md" and language == "sh":
            yield code, []
        elif language == "python" and mark == "needs a model":
            yield f"python - <<'END'\n{code}END", []


def run(step, folder, env):
    if target := re.match(r"(?:\w+=\S+ )?make ([\w-]+)", step):
        # These take from minutes to an hour, and `.ci/run` has the README's.
        subprocess.run(["make", "--dry-run", target[1]], cwd=CHECKOUT, check=True, capture_output=True)
        return ""
    if step.startswith("mvrdata view"):
        with announced(["bash", "-c", f"exec {step.partition('#')[0]} --no-open"], cwd=folder, env=env) as address:
            assert "<html" in page_at(address)
        return ""
    done = subprocess.run(["bash", "-eu", "-c", step], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, step + done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_console_blocks_run(tmp_path, page):
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    run_demo(tmp_path)
    env = environment(sys.executable)
    run(PREPARATIONS.get(page.name, "true"), tmp_path, env)
    with BlobServer() as blob_server, Hub(blob_server) as hub:
        hub.add("mteb/scifact", small_scifact())
        # Models still come from the real Hub.
        on_mock = env | {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1"}
        for step, shown in steps_of(page):
            if any(re.search(pattern, step) for pattern in LEFT_OUT):
                continue
            if step.startswith("mvrdata compare") and "mine.trec" in step:
                # It stands for the run of the reader's own system.
                command("search", "small", "-o", "mine.trec", cwd=tmp_path)
            step = step.replace("~/", "./")
            printed = run(step, tmp_path, on_mock if re.search("import hub|hf://", step) else env)
            if page.name not in SHOW_OTHER_OUTPUT:
                assert all(line in printed for line in shown), (step, printed)
