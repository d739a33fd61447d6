"""The recipes, with the real libraries, beside NumPy and pytrec_eval."""

import csv
import io
import runpy
import subprocess
import sys

import datasets
import mteb
import numpy as np
import pytest
import pytrec_eval
import torch
from fast_plaid.search import FastPlaid

import mvr_data
from samples import run_demo
from support import CHECKOUT, random_objects, texts_in, vectors_in, written

RECIPES = CHECKOUT / "examples" / "recipes"
pytestmark = pytest.mark.filterwarnings("default")


def recipe(name, *arguments, code=0):
    done = subprocess.run([sys.executable, RECIPES / f"{name}.py", *arguments], capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr if code else done.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return run_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def scores(demo):
    def maxsim(query, vectors):
        return float((np.array(query) @ np.array(vectors).T).max(axis=1).sum())

    base, queries = vectors_in(demo / "colbert"), vectors_in(demo / "colbert", "query")
    return {query: {name: maxsim(queries[query], base[name]) for name in base} for query in queries}


@pytest.fixture(scope="module")
def qrels():
    labels = {}
    for query, name, label in map(str.split, (CHECKOUT / "examples/demo/qrels/test.tsv").read_text().splitlines()[1:]):
        labels.setdefault(query, {})[name] = int(label)
    return labels


def mean_of(measure, qrels, run):
    values = pytrec_eval.RelevanceEvaluator(qrels, {"ndcg_cut", "map"}).evaluate(run)
    return np.mean([of_query[measure] for of_query in values.values()])


@pytest.mark.parametrize("reranks", [False, True])
def test_mteb_scores_the_packages_vectors(demo, scores, qrels, reranks):
    def table(role):
        return datasets.Dataset.from_list(
            [{"id": id, "text": text} for id, text in texts_in(demo / "raw", role).items()]
        )

    candidates = {query: sorted(found)[::2] for query, found in scores.items()} if reranks else None
    # A task of MTEB's, with the demo in place of its download.
    task = mteb.get_task("SciFact")
    split = {"corpus": table("base"), "queries": table("query"), "relevant_docs": qrels, "top_ranked": candidates}
    task.dataset, task.data_loaded = {"default": {"test": split}}, True
    model = runpy.run_path(RECIPES / "score_in_mteb.py")["PackageSearch"](demo / "colbert")
    (result,) = mteb.evaluate(model, task, cache=None, co2_tracker=False).task_results
    run = {query: {name: found[name] for name in (candidates or scores)[query]} for query, found in scores.items()}
    assert result.get_score() == pytest.approx(mean_of("ndcg_cut_10", qrels, run), abs=1e-5)


def test_pyterrier_scores_the_packages_vectors(demo, scores, qrels):
    (row,) = csv.DictReader(io.StringIO(recipe("score_in_pyterrier", demo / "colbert", "test")))
    for measure in ("ndcg_cut_10", "map"):
        assert float(row[measure]) == pytest.approx(mean_of(measure, qrels, scores))


def test_negatives_are_the_best_objects_that_are_not_relevant(demo, scores, qrels, tmp_path):
    recipe("mine_negatives", demo / "raw", demo / "colbert", "test", tmp_path / "rows.jsonl")
    rows = datasets.Dataset.from_json(str(tmp_path / "rows.jsonl"), cache_dir=str(tmp_path))
    assert rows.column_names == ["query", "positive", *(f"negative_{at}" for at in range(1, 6)), "scores"]
    pairs = [(query, name) for query in sorted(qrels) for name in sorted(qrels[query]) if qrels[query][name] > 0]
    texts, questions = texts_in(demo / "raw"), texts_in(demo / "raw", "query")
    for row, (query, positive) in zip(rows, pairs, strict=True):
        ranking = sorted(scores[query], key=scores[query].get, reverse=True)
        names = [positive, *[name for name in ranking if qrels[query].get(name, 0) <= 0][:5]]
        question, *passages, found = row.values()
        assert question == questions[query]
        assert all(passage.endswith(texts[name]) for passage, name in zip(passages, names, strict=True))
        assert found == pytest.approx([scores[query][name] for name in names], rel=1e-5)


def test_fusion_adds_the_reciprocal_ranks_of_runs_in_any_form(tmp_path):
    first = written(tmp_path / "first.trec", "q Q0 a 1 9.0 x\nq Q0 b 2 8.0 x\nq Q0 c 3 1.0 x\n")
    second = written(tmp_path / "second.csv", "qid,docno,distance\nq,b,0.1\nq,d,0.2\n")
    recipe("fuse_runs", tmp_path / "fused.trec", first, second)
    fused = pytrec_eval.parse_run((tmp_path / "fused.trec").read_text().splitlines())
    assert fused["q"] == pytest.approx({"a": 1 / 61, "b": 1 / 62 + 1 / 61, "c": 1 / 63, "d": 1 / 62})


def test_the_table_has_each_system_on_each_collection(demo, scores, qrels, tmp_path):
    by_name = {query: {name: -float(at) for at, name in enumerate(sorted(found))} for query, found in scores.items()}
    runs = {"raw": {"a": scores, "b": by_name}, "colbert": {"a": by_name, "b": by_name}}
    for package, systems in runs.items():
        (tmp_path / package).mkdir()
        for system, run in systems.items():
            mvr_data.write_run(run, tmp_path / package / f"{system}.trec")
    header, _, first, _ = recipe("table_of_collections", tmp_path, demo / "raw", demo / "colbert").splitlines()
    good, poor = (mean_of("ndcg_cut_10", qrels, run) for run in (scores, by_name))
    assert header == "| System | raw | colbert | Mean |"
    assert first == f"| a | {good:.4f} | {poor:.4f} | {(good + poor) / 2:.4f} |"


def test_a_package_of_a_fast_plaid_index_has_each_documents_vectors_under_its_id(tmp_path, out):
    objects = random_objects(1100, dimension=128, most=9)
    objects = {name: vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for name, vectors in objects.items()}
    FastPlaid(str(tmp_path / "index"), device="cpu").create([torch.tensor(vectors) for vectors in objects.values()])
    too_few = written(tmp_path / "few.txt", "d0\n")
    assert "1100 documents" in recipe("from_fast_plaid", tmp_path / "index", too_few, out, code=1)
    recipe("from_fast_plaid", tmp_path / "index", written(tmp_path / "ids.txt", "\n".join(objects)), out)
    stored = vectors_in(out)
    assert list(stored) == list(objects)
    assert min((vectors * stored[name]).sum(axis=1).min() for name, vectors in objects.items()) > 0.9
