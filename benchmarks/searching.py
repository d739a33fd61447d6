"""Exact top-100 search."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

import data
import mvr_data
import search_peers
from harness import Clock, Contestant, Row, race
from reading import write_lance
from search_peers import K, Rankings

OBJECTS = 10_000
WITHOUT_FILTER = "Ourselves, without the filter"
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
        # The first search of a package hashes it too.
        mvr_data.search(root, 1, each[:1])
        with clock():
            run = mvr_data.search(root, K, each)
        return rankings_of(run, len(each))

    return contestant


def _beside_numpy(job: str, root: Path, objects: data.Objects, queries: data.Objects) -> list[Row]:
    return race(job, {"MVR-Data": _ours(root, queries), "NumPy": search_peers.numpy(objects, queries)}, same_results)


def beside_numpy(folder: Path) -> Iterator[Row]:
    objects, many = data.like_colbert(OBJECTS, queries=64)
    for dtype in ("float32", "float16"):
        objects.vectors = objects.vectors.astype(dtype)
        root = objects.publish(folder / dtype)
        yield from _beside_numpy(f"Search {dtype}, 64 queries", root, objects, many)
        yield from _beside_numpy(f"Search {dtype}, one query", root, objects, many.first(1))

    gaussian = data.objects(OBJECTS)
    root, queries = gaussian.publish(folder / "gaussian"), data.objects(64, 32, 32, seed=1)
    yield from _beside_numpy("Search Gaussian vectors, 64 queries", root, gaussian, queries)


def search(folder: Path) -> Iterator[Row]:
    yield from beside_numpy(folder)
    pages, many = data.like_colbert(1500, queries=64, fewest=1030, most=1030, query_vectors=20)
    root = pages.publish(folder / "pages")
    yield from _beside_numpy("Search ColPali's shape, 64 queries", root, pages, many)
    yield from _beside_numpy("Search ColPali's shape, one query", root, pages, many.first(1))


def others(folder: Path) -> Iterator[Row]:
    """Search beside libraries that are made for it, and beside our own without its filter."""
    objects, many = data.like_colbert(OBJECTS, queries=64)
    one, root = many.first(1), objects.publish(folder / "float32")
    contestants = {"MVR-Data": _ours(root, many), "`colbandit`": search_peers.colbandit(objects, many)}
    contestants[WITHOUT_FILTER] = _ours(root, many, "off")
    yield from race("Search float32, 64 queries", contestants, same_results, approximate={"`colbandit`": recall})

    write_lance(objects, folder / "lance")
    peers = {"`maxsim-cpu`": search_peers.maxsim_cpu(objects, one), "Lance": search_peers.lance(folder / "lance", one)}
    yield from race("Search float32, one query", {"MVR-Data": _ours(root, one), **peers}, same_results)

    for coding in ("int8", "binary"):
        coded = mvr_data.convert(root, folder / coding, quantize=coding).path
        for name, queries in {"64 queries": many, "one query": one}.items():
            contestants = {"MVR-Data": _ours(coded, queries), WITHOUT_FILTER: _ours(coded, queries, "off")}
            yield from race(f"Search {coding}, {name}", contestants)
