"""`compare`, beside pytrec_eval and SciPy."""

import csv
import io
import json

import numpy as np
import pytest
import pytrec_eval
from scipy import stats

import mvr_data
from support import command, written

RANDOM = np.random.default_rng(0)
OBJECTS = [f"d{at}" for at in range(30)]
QRELS = {f"q{at}": {str(name): int(RANDOM.integers(3)) for name in RANDOM.choice(OBJECTS, 8)} for at in range(40)}
MEASURES = {"ndcg@10": "ndcg_cut_10", "map": "map", "p@5": "P_5"}


def noisy_run(skill, queries=QRELS):
    def score(query, name):
        return float(np.float32(skill * QRELS[query].get(name, 0) + RANDOM.normal()))

    return {query: {name: score(query, name) for name in OBJECTS} for query in queries}


RUNS = {"plain": noisy_run(0.5), "good": noisy_run(1.5), "alike": noisy_run(0.6), "short": noisy_run(1, [*QRELS][5:])}


def per_query(run, measure):
    values = pytrec_eval.RelevanceEvaluator(QRELS, {"ndcg_cut", "map", "P"}).evaluate(run)
    return np.array([values[query][MEASURES[measure]] if query in values else 0 for query in QRELS])


def exact_recall(run, depth):
    def top(hits):
        return set(sorted(hits, key=hits.get)[-depth:])

    return np.array([len(top(RUNS["good"][query]) & top(run.get(query, {}))) / depth for query in QRELS])


@pytest.mark.filterwarnings("ignore:.*the run lacks 5 queries")
@pytest.mark.parametrize("baseline", ["plain", "alike"])
def test_values_and_p_values_are_those_of_pytrec_eval_and_scipy(baseline):
    table = mvr_data.compare(
        QRELS, RUNS, [*MEASURES, "exact-recall@5"], exact=RUNS["good"], baseline=baseline, allow="queries-missing"
    )
    assert (table["queries"], table["baseline"], list(table["runs"])) == (40, baseline, list(RUNS))
    for measure in [*MEASURES, "exact-recall@5"]:
        values = {
            name: per_query(run, measure) if measure in MEASURES else exact_recall(run, 5) for name, run in RUNS.items()
        }
        base = values.pop(baseline)
        assert table["runs"][baseline][measure] == {
            "value": pytest.approx(base.mean()),
            "p": 1,
            "p_holm": 1,
            "wins": 0,
            "losses": 0,
        }
        p_values = {name: stats.ttest_rel(other, base).pvalue for name, other in values.items()}
        ascending = sorted(p_values, key=p_values.get)
        corrected = np.maximum.accumulate([p_values[name] * (3 - rank) for rank, name in enumerate(ascending)]).clip(
            max=1
        )
        for name, p_holm in zip(ascending, corrected, strict=True):
            gains = (values[name] - base).round(10)
            expected = {"value": values[name].mean(), "p": p_values[name], "p_holm": p_holm}
            expected |= {"wins": (gains > 0).sum(), "losses": (gains < 0).sum()}
            assert table["runs"][name][measure] == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.fixture
def files(tmp_path):
    qrels = written(tmp_path / "qrels.json", json.dumps(QRELS))
    paths = [tmp_path / name for name in ("a/run.trec", "b/run.trec", '=1+1,"x".parquet')]
    for path, run in zip(paths, [RUNS["plain"], RUNS["good"], RUNS["plain"]], strict=True):
        mvr_data.write_run(run, path)
    return qrels, paths


def test_the_command_names_runs_by_their_paths_and_agrees_with_python(files):
    qrels, paths = files
    table = json.loads(command("compare", qrels, *paths, "--exact", paths[1], "--json").stdout)
    assert table == mvr_data.compare(qrels, paths, exact=paths[1])
    assert list(table["runs"]) == ["a/run.trec", "b/run.trec", '=1+1,"x".parquet']
    assert list(table["runs"]["a/run.trec"]) == ["ndcg@10", "recall@100", "mrr@10", "map", "exact-recall@10"]
    assert {cell["p"] for cell in table["runs"]['=1+1,"x".parquet'].values()} == {1}

    rows = list(csv.DictReader(io.StringIO(command("compare", qrels, *paths, "--format", "csv").stdout)))
    assert [row["run"] for row in rows] == ["a/run.trec", "b/run.trec", '\'=1+1,"x".parquet']
    cell = table["runs"]["b/run.trec"]["map"]
    assert (float(rows[1]["map"]), float(rows[1]["map p_holm"])) == (cell["value"], cell["p_holm"])
    assert f"{cell['value']:.4f}* ({cell['wins']}/{cell['losses']})" in command("compare", qrels, *paths).stdout
    assert (
        mvr_data.compare(qrels, paths, format="latex") == command("compare", qrels, *paths, "--format", "latex").stdout
    )


def test_a_faulty_run_is_named(tmp_path, files):
    qrels, paths = files
    other = written(tmp_path / "other.trec", "x Q0 d1 1 1.0 name\n")
    assert '"other.trec"' in command("compare", qrels, paths[0], other, code=2).stderr
    assert "given twice" in command("compare", qrels, paths[0], paths[0], code=2).stderr
