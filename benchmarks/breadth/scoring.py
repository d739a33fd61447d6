"""Making, writing, scoring and comparing runs. At ten times the usual size, a run is one of MS MARCO's dev queries."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import pytrec_eval
from scipy.stats import ttest_rel

import data
import mvr_data

from .inputs import embedded, hits, run_table, write_trec
from .job import OUT, Job

QUERIES = 700
OBJECTS = 880_000
MEASURES = ["ndcg_cut_10", "recall_100", "map"]
OUR_MEASURES = ["ndcg@10", "recall@100", "map"]
FLAGS = ["-m", ",".join(MEASURES), "--json"]
PARSER = "Python and pytrec_eval"

Scores = dict[str, dict[str, Any]]


def _parse_trec(path: Path) -> Scores:
    run: Scores = defaultdict(dict)
    with path.open() as lines:
        for line in lines:
            query, _, name, _, score, _ = line.split()
            run[query][name] = float(score)
    return run


def _as_dictionary(run: pa.Table) -> Scores:
    scores: Scores = defaultdict(dict)
    for query, name, score in zip(*(run[name].to_pylist() for name in ("query_id", "object_id", "score")), strict=True):
        scores[str(query)][str(name)] = score
    return dict(scores)


def _judgments(rows: Any, objects: int) -> Scores:
    """For each query, two of its results and one other object."""
    chosen = ([*of_query[[query % 7, 7 + query % 90]], (query * 7919) % objects] for query, of_query in enumerate(rows))
    return {str(query): {str(row): 1 + int(row % 2) for row in judged} for query, judged in enumerate(chosen)}


def _means(per_query: Scores) -> list[float]:
    return [float(np.mean([values[measure] for values in per_query.values()])) for measure in MEASURES]


def _our_means(measures: dict[str, float]) -> list[float]:
    return [measures[measure] for measure in OUR_MEASURES]


def _evaluating(folder: Path, scale: int) -> Iterator[Job]:
    objects = OBJECTS * scale
    ids = pa.array(np.arange(objects)).cast(pa.string())
    rows, scores = hits(QUERIES * scale, objects)
    qrels, run = _judgments(rows, objects), run_table(ids, rows, scores)
    trec, parquet, qrels_file = write_trec(run, folder / "a.trec"), folder / "a.parquet", folder / "qrels.txt"
    other = write_trec(run_table(ids, np.roll(rows, 1, axis=1), scores), folder / "b.trec")
    pq.write_table(run, parquet)
    lines = (f"{query} 0 {name} {label}\n" for query, labels in qrels.items() for name, label in labels.items())
    qrels_file.write_text("".join(lines))

    def trec_eval(scores: Scores) -> Any:
        return pytrec_eval.RelevanceEvaluator(qrels, MEASURES).evaluate(scores)

    answers: dict[str, Any] = {
        "peer_answer": _means,
        "answer": lambda evaluation: _our_means(evaluation.measures),
        "command_answer": lambda printed: _our_means(json.loads(printed)["measures"]),
    }
    for form, path, read in [
        ("TREC text", trec, _parse_trec),
        ("Parquet", parquet, lambda path: _as_dictionary(pq.read_table(path))),
    ]:
        yield Job(
            f"Score a run in {form}",
            PARSER,
            lambda: trec_eval(read(path)),  # noqa: B023
            lambda: mvr_data.evaluate(qrels_file, path, MEASURES),  # noqa: B023
            ["eval", qrels_file, path, *FLAGS],
            **answers,
        )

    def compare() -> list[float]:
        runs = [trec_eval(_parse_trec(path)) for path in (trec, other)]
        for measure in MEASURES:
            ttest_rel(*([values[measure] for values in run.values()] for run in runs))
        return _means(runs[1])

    def last_means(comparison: Any) -> list[float]:
        return [comparison["runs"]["b.trec"][measure]["value"] for measure in OUR_MEASURES]

    yield Job(
        "Compare two TREC runs",
        PARSER,
        compare,
        lambda: mvr_data.compare(qrels_file, [trec, other], MEASURES),
        ["compare", qrels_file, trec, other, *FLAGS],
        answer=last_means,
        command_answer=lambda printed: last_means(json.loads(printed)),
    )

    def recall() -> float:
        exact, found = _parse_trec(trec), _parse_trec(other)
        return float(np.mean([len({*list(exact[query])[:10]} & {*list(found[query])[:10]}) / 10 for query in exact]))

    yield Job(
        "Recall against an exact run",
        "Python",
        recall,
        lambda: mvr_data.evaluate(trec, other, exact=True),
        ["eval", "--exact", trec, other, "--json"],
        answer=lambda evaluation: evaluation.measures["recall@10"],
        command_answer=lambda printed: json.loads(printed)["measures"]["recall@10"],
    )

    in_memory = _as_dictionary(run)
    yield Job(
        "Score a dictionary",
        "pytrec_eval",
        lambda: trec_eval(in_memory),
        lambda: mvr_data.evaluate(qrels, in_memory, MEASURES),
        **answers,
    )

    small = _as_dictionary(run_table(ids, rows[: 5 * scale, :100], scores[: 5 * scale, :100]))
    of_small = {query: qrels[query] for query in small}

    def in_a_loop(evaluate: Any) -> Any:
        for _ in range(999):
            evaluate(small)
        return evaluate(small)

    yield Job(
        "Score a small dictionary 1,000 times, with `Evaluator`",
        "pytrec_eval",
        lambda: in_a_loop(pytrec_eval.RelevanceEvaluator(of_small, MEASURES).evaluate),
        lambda: in_a_loop(mvr_data.Evaluator(of_small, MEASURES)),
        **answers,
    )


def _writing(folder: Path, scale: int) -> Iterator[Job]:
    objects = data.objects(30_000 * scale, 1, 1, dimension=4)
    root = embedded(folder / "package", objects, data.objects(QUERIES * scale, 1, 1, dimension=4))
    rows, scores = hits(QUERIES * scale, len(objects.ids))
    run = run_table(pa.array(objects.ids), rows, scores)

    def totals(ids: Any, scores: Any) -> list[float]:
        return [pc.sum(pc.binary_length(ids)).as_py(), pc.sum(scores).as_py()]

    def totals_of_table(table: pa.Table) -> list[float]:
        return totals(table["object_id"], table["score"])

    def totals_of_trec(path: Path) -> list[float]:
        reading = pyarrow.csv.ReadOptions(autogenerate_column_names=True)
        table = pyarrow.csv.read_csv(str(path), reading, pyarrow.csv.ParseOptions(delimiter=" "))
        return totals(table["f2"], table["f4"])

    yield Job(
        "`make_run`",
        "PyArrow",
        lambda: run_table(
            mvr_data.DataReader.open(root).read_table("base")["object_id"].combine_chunks(), rows, scores
        ),
        lambda: mvr_data.make_run(root, rows=rows, scores=scores),
        peer_answer=totals_of_table,
        answer=totals_of_table,
    )
    parquet, trec = folder / OUT / "run.parquet", folder / OUT / "run.trec"
    yield Job(
        "`write_run` as Parquet",
        "PyArrow",
        lambda: pq.write_table(run, parquet),
        lambda: mvr_data.write_run(run, parquet),
        peer_answer=lambda _: totals_of_table(pq.read_table(parquet)),
        answer=lambda _: totals_of_table(pq.read_table(parquet)),
    )
    yield Job(
        "`write_run` as TREC text",
        "PyArrow",
        lambda: write_trec(run, trec),
        lambda: mvr_data.write_run(run, trec),
        peer_answer=lambda _: totals_of_trec(trec),
        answer=lambda _: totals_of_trec(trec),
    )


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    yield from _evaluating(folder, scale)
    yield from _writing(folder, scale)
