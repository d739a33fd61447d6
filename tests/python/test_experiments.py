"""What a paper's table needs beyond the usual measures, beside pytrec_eval, ir_measures and SciPy."""

import csv
import io
import json
import random

import ir_measures
import numpy as np
import pytest
import pytrec_eval
from scipy import stats

import mvr_data
from support import collection, command, doubting, written

DOCUMENTS = [f"d{at}" for at in range(40)]


def drawn(seed, values, names=DOCUMENTS):
    draw = random.Random(seed)
    return {
        f"q{at}": {name: draw.choice(values) for name in draw.sample(names, draw.randint(5, 30))} for at in range(25)
    }


QRELS = drawn(0, [0, 0, 1, 2, 3])
RUNS = {name: drawn(name, [float(score) for score in range(50)]) for name in ("first", "second")}


def trec_values(qrels, run, measure, level=1):
    values = pytrec_eval.RelevanceEvaluator(qrels, {measure}, level).evaluate(run)
    return {query: of_query[measure.replace(".", "_")] for query, of_query in values.items()}


def our_values(qrels, run, measure, **options):
    found = mvr_data.evaluate(qrels, run, [measure], **options).per_query
    return {query: value for query, of_query in found.items() for value in of_query.values()}


@pytest.mark.parametrize("seed", range(8))
def test_bpref_and_r_precision_are_trec_evals(seed):
    qrels, run, level = drawn(seed, [-1, 0, 0, 1, 2]), drawn(-1 - seed, [0.0, 0.5, 1.0, 2.0]), 1 + seed % 2
    for ours, theirs in {"bpref": "bpref", "rprec": "Rprec"}.items():
        expected = pytest.approx(trec_values(qrels, run, theirs, level))
        assert our_values(qrels, run, ours, min_relevance=level) == expected
        assert our_values(qrels, run, f"{ours}(rel={level})") == expected


def test_exponential_gains_are_trec_evals_ndcg_of_raised_labels():
    raised = {query: {name: 2**label - 1 for name, label in labels.items()} for query, labels in QRELS.items()}
    expected = pytest.approx(trec_values(raised, RUNS["first"], "ndcg_cut.10"))
    assert our_values(QRELS, RUNS["first"], "ndcg-exp@10") == expected
    assert our_values(QRELS, RUNS["first"], "nDCG(dcg='exp-log2')@10") == expected


@pytest.mark.parametrize(
    "name",
    ["RR(rel=2)@10", "RR(rel=3)", "AP(rel=2)", "P(rel=2)@5", "R(rel=3)@10", "Success(rel=3)@5", "Bpref", "Rprec"],
)
def test_ir_measures_names_give_its_values(name):
    measures = [ir_measures.parse_measure(name)]
    expected = {found.query_id: found.value for found in ir_measures.iter_calc(measures, QRELS, RUNS["first"])}
    assert our_values(QRELS, RUNS["first"], name) == pytest.approx(expected)


def test_a_level_that_no_label_reaches_is_a_doubt_and_ndcg_takes_none():
    with doubting("labels-implausible"):
        mvr_data.evaluate(QRELS, RUNS["first"], "map(rel=4)")
    with pytest.raises(ValueError, match="ndcg"):
        mvr_data.evaluate(QRELS, RUNS["first"], "ndcg(rel=2)@10")


def test_passages_count_as_their_document_at_their_best_score(tmp_path):
    passages = drawn(
        3, [float(score) for score in range(99)], [f"{name}#{at}" for name in DOCUMENTS for at in range(3)]
    )
    documents = {query: {} for query in passages}
    for query, scores in passages.items():
        for name in sorted(scores, key=scores.get):
            documents[query][name.partition("#")[0]] = scores[name]
    expected = trec_values(QRELS, documents, "map")
    assert our_values(QRELS, passages, "map", passages="#") == pytest.approx(expected)
    table = mvr_data.compare(QRELS, {"passages": passages, "documents": documents}, "map", passages="#")["runs"]
    assert [row["map"]["value"] for row in table.values()] == pytest.approx([np.mean([*expected.values()])] * 2)

    with pytest.raises(ValueError, match=r'passages= ?"#"'):
        mvr_data.evaluate(QRELS, passages)
    with pytest.raises(ValueError, match="no result's ID has"):
        mvr_data.evaluate(QRELS, documents, passages="#")


@pytest.fixture
def files(tmp_path):
    lines = (f"{query} 0 {name} {label}\n" for query, labels in QRELS.items() for name, label in labels.items())
    for name, run in RUNS.items():
        mvr_data.write_run(run, tmp_path / name)
    return [written(tmp_path / "qrels.txt", "".join(lines)), *(tmp_path / name for name in RUNS)]


def test_intervals_are_scipys_and_each_querys_values_are_trec_evals(files):
    table = json.loads(command("compare", *files, "-m", "map", "--intervals", "--per-query", "--json").stdout)
    rows = list(
        csv.DictReader(io.StringIO(command("compare", *files, "-m", "map", "--per-query", "--format", "csv").stdout))
    )
    for name, run in RUNS.items():
        values = trec_values(QRELS, run, "map")
        cell = table["runs"][name]["map"]
        assert (cell["low"], cell["high"]) == pytest.approx(
            stats.ttest_1samp([*values.values()], 0).confidence_interval()
        )
        assert {query: found["map"] for query, found in table["per_query"][name].items()} == pytest.approx(values)
        assert {row["query"]: float(row["map"]) for row in rows if row["run"] == name} == pytest.approx(values)


@pytest.mark.parametrize(("form", "bold"), [("markdown", "**{:.4f}**"), ("latex", "\\textbf{{{:.4f}}}")])
def test_the_best_mean_is_bold(files, form, bold):
    worst, best = sorted(np.mean([*trec_values(QRELS, run, "map").values()]) for run in RUNS.values())
    table = command("compare", *files, "-m", "map", "--format", form).stdout
    assert bold.format(best) in table and bold.format(worst) not in table and f"{worst:.4f}" in table


def test_read_run_gives_the_table_of_search(tmp_path):
    run = mvr_data.search(collection(tmp_path / "package"), 7)
    for name in ("run.trec", "run.trec.gz", "run.parquet"):
        mvr_data.write_run(run, tmp_path / name)
        assert mvr_data.read_run(tmp_path / name).equals(run)
    nearest = written(tmp_path / "nearest.csv", "far,q,0.9\nnear,q,0.1\n")
    found = mvr_data.read_run(nearest, "object,query,distance").to_pydict()
    assert found == {"query_id": ["q", "q"], "object_id": ["near", "far"], "rank": [1, 2], "score": [-0.1, -0.9]}


def test_a_dictionarys_lists_are_best_first():
    run = {"q1": ["b", "a", 3], "q2": ["c", "b", "a"]}
    assert mvr_data.evaluate({"q1": {"3": 1}, "q2": {"c": 1}}, run, "mrr").measures["mrr"] == pytest.approx(2 / 3)
    with pytest.raises(TypeError, match="tuple"):
        mvr_data.evaluate({"q1": {"a": 1}}, {"q1": [("a", 0.5)]}, "mrr")


def test_write_run_takes_the_cure_that_it_names(tmp_path):
    distances = {f"q{query}": {name: float(at) for at, name in enumerate(DOCUMENTS)} for query in range(5)}
    with pytest.raises(mvr_data.DoubtError, match='run_columns="query,object,distance"'):
        mvr_data.write_run(distances, tmp_path / "run.trec")
    mvr_data.write_run(distances, tmp_path / "run.trec", run_columns="query,object,distance")
    assert (tmp_path / "run.trec").read_text().split()[:4] == ["q0", "Q0", "d0", "1"]


def test_read_run_stops_for_a_file_without_results(tmp_path):
    empty = written(tmp_path / "run.csv", "qid,docno,score\n")
    with doubting("table-empty"):
        mvr_data.read_run(empty)
