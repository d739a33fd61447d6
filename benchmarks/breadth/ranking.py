"""Searches of unusual shapes, reranking and explaining. `searching.py` has the usual searches."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

import data
import mvr_data
import search_peers

from .inputs import DEPTH, embedded, hits, run_table, short_objects
from .job import OUT, Job

CALLS = 200


def _total(run: pa.Table) -> list[float]:
    return [len(run), pc.sum(run["score"]).as_py()]


def _total_of_arrays(scores: Any) -> list[float]:
    return [np.size(scores), np.sum(scores, dtype=np.float64)]


def _maxsim(query: NDArray[Any], objects: data.Objects, starts: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """The scores of some objects, whose vectors are gathered for one matrix product."""
    lengths = objects.lengths[rows]
    firsts = np.cumsum(lengths) - lengths
    vectors = objects.vectors[np.repeat(starts[rows] - firsts, lengths) + np.arange(lengths.sum())]
    scores: NDArray[Any] = np.maximum.reduceat(query @ vectors.T, firsts, axis=1).sum(axis=0)
    return scores


def _search(name: str, root: Path, objects: data.Objects, queries: data.Objects) -> Job:
    embedded(root, objects, queries)
    out = root.with_name(OUT) / "run.parquet"
    # Its first call loads a library, which must not count against the peer.
    search_peers.blas_controller()
    return Job(
        name,
        "NumPy",
        lambda: search_peers.numpy_rankings(objects, queries),
        lambda: mvr_data.search(root, search_peers.K),
        ["search", root, "-o", out],
        peer_answer=lambda rankings: _total_of_arrays([[*scores.values()] for scores in rankings]),
        answer=_total,
        command_answer=lambda _: _total(pq.read_table(out)),
    )


def _rerank_many(name: str, root: Path, objects: data.Objects, queries: data.Objects) -> Job:
    embedded(root, objects, queries)
    candidates, out = root.with_suffix(".parquet"), root.with_name(OUT) / "run.parquet"
    pq.write_table(run_table(pa.array(objects.ids), *hits(len(queries.ids), len(objects.ids))), candidates)

    def rerank() -> Any:
        ids, starts = pa.array(objects.ids), objects.offsets
        rows = pc.index_in(pq.read_table(candidates)["object_id"], ids).to_numpy().reshape(-1, DEPTH)
        scores = np.stack(
            [_maxsim(*pair[:1], objects, starts, pair[1]) for pair in zip(queries.each(), rows, strict=True)]
        )
        order = np.argsort(-scores)
        return run_table(ids, np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1))

    return Job(
        name,
        "NumPy and PyArrow",
        rerank,
        lambda: mvr_data.search(root, DEPTH, candidates=candidates),
        ["search", root, "-k", DEPTH, "--candidates", candidates, "-o", out],
        peer_answer=_total,
        answer=_total,
        command_answer=lambda _: _total(pq.read_table(out)),
    )


def _in_an_open_package(folder: Path, scale: int) -> Iterator[Job]:
    objects, queries = data.objects(30_000 * scale, 8, 24, dimension=64), data.objects(1, 32, 32, dimension=64, seed=1)
    package = mvr_data.DatasetPackage.open(embedded(folder / "open", objects, queries))
    row_of, starts, query = {name: row for row, name in enumerate(objects.ids)}, objects.offsets, queries.vectors
    lists = [[objects.ids[row] for row in rows] for rows in hits(CALLS, len(objects.ids), depth=100)[0]]

    def numpy(names: list[str]) -> Any:
        scores = _maxsim(query, objects, starts, np.array([row_of[name] for name in names]))
        return sorted(zip(scores.tolist(), names, strict=True), reverse=True)

    def ours(names: list[str]) -> pa.Table:
        return mvr_data.search(package, 100, [query], candidates={"0": dict.fromkeys(names, 0.0)})

    yield Job(
        f"Rerank 100 candidates, {CALLS} times",
        "NumPy and a dictionary",
        lambda: [numpy(names) for names in lists],
        lambda: [ours(names) for names in lists],
        peer_answer=lambda runs: _total_of_arrays([[score for score, _ in run] for run in runs]),
        answer=lambda runs: _total(pa.concat_tables(runs)),
        is_warmed_up=True,
    )

    def explain(name: str) -> pa.Table:
        similarities = query @ objects.vectors[starts[row_of[name]] : starts[row_of[name] + 1]].T
        return pa.table({"object_position": similarities.argmax(axis=1), "similarity": similarities.max(axis=1)})

    def total_similarity(tables: list[pa.Table]) -> Any:
        return pc.sum(pa.concat_tables(tables)["similarity"]).as_py()

    yield Job(
        "`explain` 100 results",
        "NumPy and PyArrow",
        lambda: [explain(name) for name in lists[0]],
        lambda: [mvr_data.explain(package, "0", name) for name in lists[0]],
        peer_answer=total_similarity,
        answer=total_similarity,
        is_warmed_up=True,
    )


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    short, long = short_objects(30_000 * scale), data.objects(11 * scale, 20_000, 20_000)
    one, few = data.objects(1, 32, 32, seed=1), data.objects(16, 8, 8, dimension=32, seed=1)
    yield _search("Search among objects of 20,000 vectors", folder / "long", long, one)
    yield _search("Search among short objects", folder / "short", short, few)
    queries = data.objects(700 * scale, 8, 8, dimension=32, seed=1)
    yield _rerank_many("Rerank 1,000 short candidates for each query", folder / "many", short, queries)
    usual, queries = data.objects(1000 * scale, 20, 120), data.objects(7 * scale, 32, 32, seed=1)
    yield _rerank_many("Rerank 1,000 passages for each query", folder / "usual", usual, queries)
    yield from _in_an_open_package(folder, scale)
