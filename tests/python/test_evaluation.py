"""The measures, beside trec_eval."""

import copy
import gzip
import json
import random
from types import MappingProxyType

import ir_measures
import numpy as np
import pyarrow as pa
import pytest
import pytrec_eval

import mvr_data
from support import command, doubting, written

TREC_NAMES = {
    "map": "map",
    "ndcg": "ndcg",
    "mrr": "recip_rank",
    **{f"success@{k}": f"success_{k}" for k in (1, 5, 10)},
    **{
        f"{ours}@{k}": f"{theirs}_{k}"
        for ours, theirs in {"ndcg": "ndcg_cut", "recall": "recall", "p": "P", "map": "map_cut"}.items()
        for k in (5, 10, 100, 1000)
    },
}
ignoring_denominators = pytest.mark.filterwarnings("ignore:the (means|run)")


def as_table(run):
    rows = [(query, name, score) for query, scores in run.items() for name, score in scores.items()]
    return pa.table(list(zip(*rows, strict=True)), ["query_id", "object_id", "score"])


def assert_as_pytrec_eval(qrels, run, found, level=1):
    measures = {name.rstrip("0123456789").rstrip("_") for name in TREC_NAMES.values()}
    expected = pytrec_eval.RelevanceEvaluator(qrels, measures, level).evaluate(run)
    assert found.per_query.keys() == expected.keys()
    for query, values in expected.items():
        assert found.per_query[query] == pytest.approx({ours: values[theirs] for ours, theirs in TREC_NAMES.items()})
    assert found.measures["map"] == pytest.approx(sum(values["map"] for values in expected.values()) / len(expected))


@ignoring_denominators
@pytest.mark.parametrize("seed", range(12))
def test_random_runs_full_of_ties(seed):
    draw, names, level = random.Random(seed), [f"{letter}{at}" for letter in "dDé" for at in range(20)], 1 + seed % 3

    def each_query(values):
        queries = draw.sample(range(12), 9)
        return {
            str(query): {name: draw.choice(values) for name in draw.sample(names, draw.randint(1, 40))}
            for query in queries
        }

    qrels, run = each_query([-1, 0, 0, 1, 2, 3]), each_query([-1.0, 0.0, -0.0, 0.5, 2.0])
    assert_as_pytrec_eval(
        qrels, run, mvr_data.evaluate(qrels, run, TREC_NAMES, min_relevance=level, allow="queries-missing"), level
    )
    named = {name: name for name in ("RR@1", "RR@10", "Judged@5", "Judged@100")}
    named |= {"RR": "mrr", "nDCG@10": "ndcg@10", "AP@10": "map@10", "R@10": "recall@10", "P@5": "p@5"}
    expected = ir_measures.calc_aggregate(map(ir_measures.parse_measure, named), qrels, run)
    found = mvr_data.evaluate(qrels, run, list(named), complete=True)
    assert found.measures == pytest.approx({named[str(measure)]: value for measure, value in expected.items()})


@ignoring_denominators
def test_the_scifact_run(data):
    qrels_file, run_file, qrels = data / "scifact/qrels/test.tsv", data / "scifact/runs/Results_titles_only", {}
    for query, name, label in map(str.split, qrels_file.read_text().splitlines()[1:]):
        qrels.setdefault(query, {})[name] = int(label)
    run = pytrec_eval.parse_run(run_file.read_text().splitlines())
    # The run has only the queries with odd IDs.
    with doubting("queries-missing", "147 queries of the 300"):
        mvr_data.evaluate(qrels_file, run_file)
    assert mvr_data.evaluate(qrels_file, run_file, complete=True).queries == 300
    assert_as_pytrec_eval(qrels, run, mvr_data.evaluate(qrels_file, run_file, TREC_NAMES, allow="queries-missing"))


@pytest.mark.parametrize(
    ("output", "qrels", "run", "flags"),
    [
        ("out.test.aq", "qrels.test", "results.test", []),
        ("out.test.aq", "qrels.test.with-comments", "results.test", []),
        ("out.test.aqc", "qrels.test", "results.trunc", ["--complete"]),
        ("out.test.aql", "qrels.rel_level", "results.test", ["--min-relevance", 2]),
        ("out.comment.test", "qrels.comment.test", "results.comment.test", []),
    ],
)
def test_nists_expected_output(data, output, qrels, run, flags):
    folder, names = data / "trec-eval-test", TREC_NAMES | {f"judged@{k}": f"unj_{k}" for k in (5, 10, 20)}
    found = json.loads(command("eval", folder / qrels, folder / run, "--json", "-m", ",".join(names), *flags).stdout)
    values, ours, compared = found["per_query"] | {"all": found["measures"]}, {v: k for k, v in names.items()}, 0
    for name, query, expected, *_ in map(str.split, (folder / output).read_text().splitlines()):
        if name in ours:
            value = values[query][ours[name]]
            assert (1 - value if name.startswith("unj") else value) == pytest.approx(float(expected), abs=0.000051), (
                name,
                query,
            )
            compared += 1
        elif name == "num_q":
            assert found["queries"] == int(expected)
    assert compared >= (3 * len(names) if ".aq" in output else 6)


def test_mrr_at_k_looks_at_the_first_k_and_scores_are_float64():
    run = {"q": {"z": 1.0, "a": 1 + 2**-40, "y": 0.5}}
    assert mvr_data.evaluate({"q": {"z": 1}}, run, ["mrr@1", "mrr@2"]).measures == {"mrr@1": 0, "mrr@2": 0.5}


def test_the_denominator_is_printed_and_explained(tmp_path):
    qrels = written(tmp_path / "qrels", "1 0 a 1\n2 0 a 1\n")
    run = written(tmp_path / "run.gz", gzip.compress(b"1 Q0 b 2 1.5 x\n1 Q0 a 1 2.5 x\n3 Q0 a 1 1 x\n"))
    usual, complete = (
        command("eval", qrels, run, "-m", "p@1", *flags) for flags in (["--allow", "queries-missing"], ["--complete"])
    )
    assert usual.stdout.split() == ["queries", "all", "1", "p@1", "all", "1.000000"]
    assert complete.stdout.split() == ["queries", "all", "2", "p@1", "all", "0.500000"]
    assert '"3"' in usual.stderr and "--complete" in usual.stderr


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("2 Q0 a 1 1 x\n", "no query in common"),
        ("1 Q0 a 1 2 x\n1 Q0 a 2 1 x\n", '"a" twice'),
        ("1 Q0 a 1 nan x\n", 'line 1: the score "nan"'),
        ("1 Q0 a b 1 1 x\n", 'line 1: the rank "b"'),
        ("1 a 7\n1 b 5\n", "could be a rank.*run_columns="),
    ],
)
def test_bad_runs_are_refused(tmp_path, run, message):
    with pytest.raises(ValueError, match=message):
        mvr_data.evaluate({"1": {"a": 1}}, written(tmp_path / "run", run))


@pytest.mark.parametrize(("found", "recall"), [("ab", 1), ("ac", 1), ("ad", 0.5), ("de", 0)])
def test_any_object_tied_at_rank_k_of_an_exact_run_counts(found, recall):
    exact, run = {"q": {"a": 3, "b": 2, "c": 2, "d": 1}}, {"q": dict.fromkeys(found, 1.0)}
    assert mvr_data.evaluate(exact, run, "recall@2", exact=True).measures == {"recall@2": recall}


def test_run_columns_turn_distances_into_scores(tmp_path):
    run = written(tmp_path / "run", "1 Q0 near 1 0.1 x\n1 Q0 far 2 0.9 x\n")
    with doubting("ranking-reversed", "ranks contradict.*run_columns="):
        mvr_data.evaluate({"1": {"near": 1}}, run, "RR")
    evaluation = mvr_data.evaluate({"1": {"near": 1}}, run, "mrr", run_columns="query,-,object,rank,distance,-")
    assert evaluation.measures == {"mrr": 1}


@ignoring_denominators
def test_an_evaluator_scores_each_run_as_trec_eval_does(tmp_path):
    draw = random.Random(0)

    def each_query(value):
        return {str(query): {f"d{at}": value() for at in draw.sample(range(60), 30)} for query in range(8)}

    def as_file(run):
        mvr_data.write_run(run, tmp_path / "run.trec")
        return tmp_path / "run.trec"

    qrels = each_query(lambda: draw.randint(0, 3))
    given = copy.deepcopy(qrels)
    evaluator = mvr_data.Evaluator(given, TREC_NAMES, min_relevance=2)
    given["0"].clear()
    for form in (dict, as_table, as_file):
        run = each_query(lambda: draw.randint(0, 9) / 2)
        assert_as_pytrec_eval(qrels, run, evaluator(form(run)), level=2)


def test_an_evaluator_doubts_each_run_on_its_own():
    evaluator = mvr_data.Evaluator({"q": {"a": 1}, "r": {"b": 1}}, "mrr")
    with doubting("queries-missing"):
        evaluator({"q": {"a": 1.0}})
    with pytest.raises(ValueError, match="NaN"):
        evaluator({"q": {"a": float("nan")}, "r": {"b": 1.0}})
    found = evaluator({"q": {"a": 1.0}, "r": {"a": 2.0, "b": 1.0}})
    assert (found.measures, found.warnings) == ({"mrr": 0.75}, [])
    with pytest.raises(ValueError, match="nonsense"):
        mvr_data.Evaluator({"q": {"a": 1}}, "nonsense")


def test_an_evaluator_takes_an_exact_run():
    evaluator = mvr_data.Evaluator({"q": {"a": 3, "b": 2, "c": 1}}, "recall@2", exact=True)
    assert [evaluator({"q": dict.fromkeys(found, 1.0)}).measures["recall@2"] for found in ("ab", "ac")] == [1, 0.5]


def test_a_run_may_be_any_mapping_of_any_numbers_and_of_any_size():
    run = {query: {at: np.float32(-at) for at in range(40_000)} for query in range(3)}
    run[1] = MappingProxyType({np.int64(at): -at for at in range(9)})
    qrels = {str(query): {str(2 * query + 1): 1} for query in run}
    found = mvr_data.evaluate(qrels, run, "mrr").per_query
    assert found == {str(query): {"mrr": 1 / (2 * query + 2)} for query in run}


@pytest.mark.parametrize(
    ("scores", "error", "message"),
    [
        ({"a": None}, TypeError, 'the score of object "a" for query "q" is not a number'),
        ({10: 1, "10": 2}, ValueError, "the ID '10' is given both"),
    ],
)
def test_a_fault_in_a_dictionary_is_placed(scores, error, message):
    with pytest.raises(error, match=message):
        mvr_data.evaluate({"q": {"a": 1}}, {"q": scores})
