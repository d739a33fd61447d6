"""Other ways to find the top 100 by MaxSim, each on all cores."""

from __future__ import annotations

import functools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import data
from harness import CORES, Clock, Contestant

K = 100
BLOCK_VECTORS = 2048

# For each query, the scores of its best objects by ID.
Rankings = list[dict[str, float]]


def _best(ids: list[str], scores: NDArray[Any]) -> Rankings:
    best_rows = np.argpartition(-scores, min(K, len(ids) - 1))[:, :K]
    return [{ids[row]: float(of_query[row]) for row in rows} for of_query, rows in zip(scores, best_rows, strict=True)]


def numpy_rankings(objects: data.Objects, queries: data.Objects) -> Rankings:
    """Multiplies blocks that fit the cache, on a thread for each core."""
    offsets = objects.offsets
    block_starts = np.searchsorted(offsets, np.arange(0, offsets[-1], BLOCK_VECTORS))
    edges = np.unique(np.append(block_starts, len(objects.ids)))
    rows = np.asarray(queries.vectors, np.float32)
    query_starts = queries.offsets[:-1]

    def block(first: int, end: int) -> NDArray[Any]:
        vectors = np.asarray(objects.vectors[offsets[first] : offsets[end]], np.float32)
        best = np.maximum.reduceat(rows @ vectors.T, offsets[first:end] - offsets[first], axis=1)
        return np.add.reduceat(best, query_starts)

    with blas_controller().limit(limits=1), ThreadPoolExecutor(CORES) as pool:
        return _best(objects.ids, np.hstack(list(pool.map(block, edges[:-1], edges[1:]))))


@functools.cache
def blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def numpy(objects: data.Objects, queries: data.Objects) -> Contestant:
    def contestant(clock: Clock) -> Rankings:
        numpy_rankings(objects.first(2 * K), queries)
        with clock():
            return numpy_rankings(objects, queries)

    return contestant


def maxsim_cpu(objects: data.Objects, queries: data.Objects) -> Contestant:
    def contestant(clock: Clock) -> Rankings:
        import maxsim_cpu

        each = objects.each()
        with clock():
            scores = [maxsim_cpu.maxsim_scores_variable(query, each) for query in queries.each()]
            return _best(objects.ids, np.stack(scores))

    return contestant


def lance(path: Path, queries: data.Objects) -> Contestant:
    def contestant(clock: Clock) -> Rankings:
        import lance

        dataset = lance.dataset(path)
        rankings = []
        with clock():
            for query in queries.each():
                nearest = {"column": "vectors", "q": query, "k": K, "metric": "dot"}
                found = dataset.to_table(["object_id", "_distance"], nearest=nearest).to_pylist()
                # Lance's distance is the sum of 1 minus each best dot product.
                rankings.append({row["object_id"]: len(query) - row["_distance"] for row in found})
        return rankings

    return contestant


# Forked workers inherit it.
_colbandit_index: Any = None


def _ask_colbandit(query: NDArray[Any]) -> dict[str, float]:
    ids, scores = _colbandit_index.search(query, K)
    return dict(zip(ids, scores, strict=True))


def colbandit(objects: data.Objects, queries: data.Objects) -> Contestant:
    """At its defaults, with a process for each core. Its index is built in memory before the clock starts."""

    def contestant(clock: Clock) -> Rankings:
        from colbandit import ColBandit

        global _colbandit_index
        _colbandit_index = ColBandit().index(objects.each(), objects.ids)
        each = queries.each()
        with multiprocessing.get_context("fork").Pool(CORES) as pool:
            pool.map(_ask_colbandit, each[: 2 * CORES], chunksize=1)
            with clock():
                return pool.map(_ask_colbandit, each, chunksize=1)

    return contestant
