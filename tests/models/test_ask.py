"""Questions for the real colbert-ir/colbertv2.0, through the command, Python and the viewer."""

import html
import json
import re
import sys
import urllib.error
from urllib.parse import urlencode

import numpy as np
import pytest
from checkpoints import text_model

import mvr_data
from samples import PAGES, blocks, run_demo, run_page
from support import CHECKOUT, command, doubting, raw, vectors_in, written
from viewing import announced, page_at, viewer

MODEL = "colbert-ir/colbertv2.0"
MARK = "Needs a model."
DEMO = CHECKOUT / "examples" / "demo"
QUERIES = {row["_id"]: row["text"] for row in map(json.loads, (DEMO / "queries.jsonl").read_text().splitlines())}

pytestmark = pytest.mark.filterwarnings("default")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Embedded with settings that are not the model's own, so that a question must follow the record."""
    folder = tmp_path_factory.mktemp("asked")
    command("import", "beir", DEMO, folder / "raw")
    mvr_data.embed(folder / "raw", folder / "colbert", MODEL, query_length=40)
    return folder / "raw", folder / "colbert"


def best(packages, query_id, k=3):
    """[(object, score)] for a stored query, by NumPy."""
    query = np.array(vectors_in(packages[1], "query")[query_id])
    assert len(query) == 40
    scores = {
        name: (query @ np.array(vectors).T).max(axis=1).sum() for name, vectors in vectors_in(packages[1]).items()
    }
    return [(name, pytest.approx(scores[name], abs=1e-3)) for name in sorted(scores, key=scores.get, reverse=True)[:k]]


def test_the_command_answers_each_line_as_the_stored_query_is_answered(packages):
    lines = command("ask", *packages, "-k", 3, "--json", input="\n".join(QUERIES.values())).stdout.splitlines()
    for (query_id, text), answer in zip(QUERIES.items(), map(json.loads, lines), strict=True):
        assert answer["query"] == text
        assert [(hit["object_id"], hit["score"]) for hit in answer["results"]] == best(packages, query_id)
    assert command("ask", *packages, "Why is the sky blue?", "-k", 1).stdout.split()[2] == "blue-sky"


def test_a_searcher_answers_and_explains(packages):
    searcher = mvr_data.Searcher(*packages)
    hits = searcher.ask(QUERIES["q1"], k=3).to_pylist()
    assert [(hit["object_id"], hit["score"]) for hit in hits] == best(packages, "q1")
    asked, stored = searcher.explain(QUERIES["q1"], "tides"), mvr_data.explain(packages[1], "q1", "tides")
    assert asked["query_token"] == stored["query_token"]
    np.testing.assert_allclose(asked["similarity"], stored["similarity"], atol=1e-4)


@pytest.mark.parametrize("front_end", ["command", "python"])
def test_the_viewer_answers_and_says_why(packages, front_end):
    in_python = [sys.executable, "-c", "import sys, mvr_data; mvr_data.view(*sys.argv[1:], no_open=True)", *packages]
    with viewer(*packages) if front_end == "command" else announced(in_python) as address:
        page = page_at(f"{address}ask?{urlencode({'question': QUERIES['q1']})}")
        shown = re.findall(r'class="score">([\d.]+)<.*?class="id">(.*?)<', page, re.DOTALL)
        assert [(name, float(score)) for score, name in shown[:3]] == best(packages, "q1")
        why = page_at(address + html.unescape(re.search(r'class="why" href="\./(.*?)"', page)[1]))
        assert f'class="figure">{shown[0][0]}<' in why
        assert "<mark" in why


def test_a_folder_is_named_again_and_other_weights_are_a_doubt(tmp_path, out):
    source = raw(tmp_path / "raw", {"a": "low tide", "b": "bread"})
    model = text_model(tmp_path / "model")
    mvr_data.embed(source, out, model)
    assert "--model" in command("ask", source, out, "tide", code=2).stderr
    assert mvr_data.Searcher(source, out, model=model).ask("tide").num_rows == 2
    with doubting("models-differ"):
        mvr_data.Searcher(source, out, model=text_model(tmp_path / "other", seed=1))


def test_the_viewer_runs_no_code_of_a_checkpoint_that_a_package_names(tmp_path, out, monkeypatch):
    # The package records only the folder's name.
    monkeypatch.chdir(tmp_path)
    model = text_model(tmp_path / "model")
    proof = tmp_path / "has-run"
    written(model / "own.py", f"open({str(proof)!r}, 'w').close()\nclass Module: pass\n")
    modules = json.loads((model / "modules.json").read_text())
    written(model / "modules.json", json.dumps([{**modules[0], "type": "own.Module"}, *modules[1:]]))
    source = raw(tmp_path / "raw", {"a": "low tide"})
    mvr_data.embed(source, out, lambda objects, role: [np.ones((1, 8), np.float32)], model=str(model))
    with viewer(source, out) as address, pytest.raises(urllib.error.HTTPError) as refusal:
        page_at(f"{address}ask?question=tide")
    assert "--trust-remote-code" in refusal.value.read().decode()
    assert not proof.exists()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, ("sh",), MARK)], ids=lambda page: page.name)
def test_the_manuals_questions_get_the_answers_that_it_shows(tmp_path, page):
    run_demo(tmp_path)
    assert run_page(page, tmp_path, mark=MARK)
