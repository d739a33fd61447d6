"""Exact top-100 search."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

import data
import mvr_data
import search_peers
from harness import Clock, Contestant, compare, measure
from mvr_data import _native
from reading import write_lance
from search_peers import K, Rankings

OBJECTS = 10_000
# Peers add in other orders, so their scores differ from ours by this much at most.
TOLERANCE = 1e-3


def same_results(ours: Rankings, theirs: Rankings) -> bool:
    """True if both give each object the same score, and differ only in objects that tie with the last."""
    for our_scores, their_scores in zip(ours, theirs, strict=True):
        last = min(our_scores.values())
        names = our_scores.keys() | their_scores.keys()
        differences = [our_scores.get(name, last) - their_scores.get(name, last) for name in names]
        if len(their_scores) != len(our_scores) or np.abs(differences).max() > TOLERANCE:
            return False
    return True


def recall(ours: Rankings, theirs: Rankings) -> str:
    found = [len(exact.keys() & other.keys()) / len(exact) for exact, other in zip(ours, theirs, strict=True)]
    return f"recall {np.mean(found):.3f}"


def rankings_of(run: pa.Table, queries: int) -> Rankings:
    rankings: Rankings = [{} for _ in range(queries)]
    for row in run.to_pylist():
        rankings[int(row["query_id"])][row["object_id"]] = row["score"]
    return rankings


def _ours(root: Path, queries: data.Objects, kernel: str | None = None) -> Contestant:
    def contestant(clock: Clock) -> Rankings:
        if kernel:
            os.environ["MVR_DATA_SEARCH_FILTER"] = kernel
        each = queries.each()
        # PyArrow's first table takes long to make.
        data.objects(1).table()
        with clock():
            run = mvr_data.search(root, K, each)
        return rankings_of(run, len(each))

    return contestant


def _race(job: str, root: Path, objects: data.Objects, queries: data.Objects, peers: dict[str, Contestant]) -> float:
    contestants = {
        "MVR-Data": _ours(root, queries),
        "NumPy": search_peers.numpy(objects, queries),
        "MVR-Data, filter off": _ours(root, queries, "off"),
        **peers,
    }
    gigaflop = 2 * len(queries.vectors) * objects.vectors.size / 1e9
    return compare(job, contestants, gigaflop, "GFLOP/s", same_results, approximate={"`colbandit`": recall})["MVR-Data"]


def _peak(clock: Clock) -> float:
    with clock():
        return max(_native.peak_flops() for _ in range(5)) / 1e9


def search(folder: Path) -> None:
    objects, many = data.like_colbert(OBJECTS, queries=64)
    one = many.first(1)
    root = objects.publish(folder / "float32")
    rate = _race("Search, 64 queries", root, objects, many, {"`colbandit`": search_peers.colbandit(objects, many)})
    peak = measure(_peak).answer
    print(f"| | the processor's float32 peak | {peak:.0f} GFLOP/s | {rate / peak:.2f} | |")

    write_lance(objects, folder / "lance")
    peers = {"`maxsim-cpu`": search_peers.maxsim_cpu(objects, one), "Lance": search_peers.lance(folder / "lance", one)}
    _race("Search, one query", root, objects, one, peers)

    gaussian = data.objects(OBJECTS)
    root = gaussian.publish(folder / "gaussian")
    _race("Search, Gaussian, 64 queries", root, gaussian, data.objects(64, 32, 32, seed=1), {})


def shapes(folder: Path) -> None:
    """Search in other dtypes and shapes."""
    objects, many = data.like_colbert(OBJECTS, queries=64)
    objects.vectors = objects.vectors.astype(np.float16)
    root = objects.publish(folder / "float16")
    _race("Search, float16, 64 queries", root, objects, many, {})
    _race("Search, float16, one query", root, objects, many.first(1), {})

    for coding in ("int8", "binary"):
        mvr_data.convert(root, folder / coding, quantize=coding)
        for name, queries in {"64 queries": many, "one query": many.first(1)}.items():
            contestants = {
                "MVR-Data": _ours(folder / coding, queries),
                "MVR-Data, filter off": _ours(folder / coding, queries, "off"),
            }
            gigaflop = 2 * len(queries.vectors) * objects.vectors.size / 1e9
            compare(f"Search, {coding}, {name}", contestants, gigaflop, "GFLOP/s")

    pages, many = data.like_colbert(1500, queries=64, fewest=1030, most=1030, query_vectors=20)
    root = pages.publish(folder / "pages")
    _race("Search, ColPali shape, 64 queries", root, pages, many, {})
    _race("Search, ColPali shape, one query", root, pages, many.first(1), {})
