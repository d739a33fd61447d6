"""Exact top-100 search."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import data
import mvr_data
from harness import Clock, Contestant, compare, measure
from mvr_data import _native
from reading import write_lance

K = 100
BLOCK_VECTORS = 2048


def _best(scores: NDArray[Any]) -> NDArray[Any]:
    return -np.sort(np.partition(-scores, K)[:, :K])


def _numpy(objects: data.Objects, queries: data.Objects) -> Contestant:
    def contestant(clock: Clock) -> NDArray[Any]:
        from threadpoolctl import threadpool_limits

        offsets = objects.offsets
        edges = np.unique(
            np.append(np.searchsorted(offsets, np.arange(0, offsets[-1], BLOCK_VECTORS)), len(objects.ids))
        )
        rows, starts = np.asarray(queries.vectors, np.float32), queries.offsets[:-1]

        def block(first: int, end: int) -> NDArray[Any]:
            vectors = np.asarray(objects.vectors[offsets[first] : offsets[end]], np.float32)
            best = np.maximum.reduceat(rows @ vectors.T, offsets[first:end] - offsets[first], axis=1)
            return np.add.reduceat(best, starts)

        with threadpool_limits(1), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(block, edges[:8], edges[1:9]))
            with clock():
                return _best(np.hstack(list(pool.map(block, edges[:-1], edges[1:]))))

    return contestant


def _maxsim_cpu(objects: data.Objects, queries: data.Objects) -> Contestant:
    def contestant(clock: Clock) -> NDArray[Any]:
        import maxsim_cpu

        each = objects.each()
        with clock():
            return _best(np.stack([maxsim_cpu.maxsim_scores_variable(query, each) for query in queries.each()]))

    return contestant


def _lance(path: Path, queries: data.Objects) -> Contestant:
    def contestant(clock: Clock) -> NDArray[Any]:
        import lance

        dataset, best = lance.dataset(path), []
        with clock():
            for query in queries.each():
                found = dataset.to_table(
                    ["object_id", "_distance"], nearest={"column": "vectors", "q": query, "k": K, "metric": "dot"}
                )
                best.append(found["_distance"].to_numpy())
        # Its distance is a constant minus the score.
        return -np.stack(best)

    return contestant


def _same_scores(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
    constant = np.round(np.mean(ours - theirs))
    return bool(np.allclose(ours, theirs + constant, atol=1e-3))


def _race(job: str, root: Path, objects: data.Objects, queries: data.Objects, peers: dict[str, Contestant]) -> float:
    def ours(clock: Clock) -> NDArray[Any]:
        each = queries.each()
        data.objects(1).table()
        with clock():
            run = mvr_data.search(root, K, each)
        return run["score"].to_numpy().reshape(-1, K)

    gigaflop = 2 * len(queries.vectors) * objects.vectors.size / 1e9
    contestants = {"MVR-Data": ours, "NumPy": _numpy(objects, queries), **peers}
    return compare(job, contestants, gigaflop, "GFLOP/s", _same_scores)["MVR-Data"]


def _peak(clock: Clock) -> float:
    with clock():
        return max(_native.peak_flops() for _ in range(5)) / 1e9


def search(folder: Path) -> None:
    objects, many, one = data.objects(10_000), data.objects(64, 32, 32, seed=1), data.objects(1, 32, 32, seed=2)
    root = objects.publish(folder / "float32")
    write_lance(objects, folder / "lance")
    rate = _race("Search, 64 queries", root, objects, many, {})
    peak = measure(_peak).answer
    print(f"| | the processor's multiply-add peak | {peak:.0f} GFLOP/s | {rate / peak:.2f} | |")
    peers = {"`maxsim-cpu`": _maxsim_cpu(objects, one), "Lance, flat": _lance(folder / "lance", one)}
    _race("Search, one query", root, objects, one, peers)

    objects.vectors = objects.vectors.astype(np.float16)
    root = objects.publish(folder / "float16")
    _race("Search, float16, 64 queries", root, objects, many, {})
    _race("Search, float16, one query", root, objects, one, {})

    pages = data.objects(1500, 1030, 1030)
    root = pages.publish(folder / "pages")
    _race("Search, ColPali shape, 64 queries", root, pages, data.objects(64, 20, 20, seed=1), {})
    _race("Search, ColPali shape, one query", root, pages, data.objects(1, 20, 20, seed=1), {})
