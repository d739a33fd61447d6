"""Builds our index of vectors and searches it, one query at a time on one core."""

from __future__ import annotations

import os
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

import mvr_data
from harness import Clock, measure
from mvr_data import _native

K = 10
TARGET = 0.99
PASSES = 3


@dataclass
class Build:
    seconds: float
    megabytes: float
    index_bytes: int

    def cells(self) -> str:
        return f"{self.seconds:.1f} | {self.megabytes:,.0f} | {self.index_bytes / 1e6:,.1f}"


@dataclass
class Point:
    """One setting of one engine."""

    setting: str
    milliseconds: float
    # For the queries that have a good answer, and for the others.
    recalls: list[float]

    @property
    def recall(self) -> float:
        return statistics.mean(self.recalls)

    def recalls_cell(self) -> str:
        return " / ".join(f"{recall:.3f}" for recall in self.recalls)


def halves(items: list[Any]) -> list[list[Any]]:
    """The first half of the queries have good answers, and the second have none."""
    return [items[: len(items) // 2], items[len(items) // 2 :]]


def recalls_of(found: list[list[str]], exact: pa.Table) -> list[float]:
    """The recall of each half of the queries, given the IDs that each has found."""
    run = {str(query): {name: -rank for rank, name in enumerate(ids)} for query, ids in enumerate(found)}
    per_query = mvr_data.evaluate(exact, run, f"recall@{K}", exact=True).per_query
    return [statistics.mean(per_query[query][f"recall@{K}"] for query in half) for half in halves(list(run))]


def build_index(root: Path) -> Build:
    def contestant(clock: Clock) -> None:
        with clock():
            mvr_data.index(root, vectors=True)

    result = measure(contestant)
    return Build(result.seconds, result.megabytes, mvr_data.inspect(root)["bytes"]["indexes"])


def searching(root: Path, queries: list[Any], recall: float | None, exact: pa.Table | None) -> Point:
    """The median pass over the queries, after one that is not timed. Without `exact`, no recall is measured."""

    def contestant(clock: Clock) -> tuple[float, list[list[str]]]:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        package = mvr_data.DatasetPackage.open(root)
        seconds = []
        with clock():
            for _ in range(1 + PASSES):
                start = time.perf_counter()
                runs = [mvr_data.search(package, K, [query], recall=recall) for query in queries]
                seconds.append(time.perf_counter() - start)
        return statistics.median(seconds[1:]), [run["object_id"].to_pylist() for run in runs]

    seconds, found = measure(contestant).answer
    setting = f"`--recall {recall}`" if recall else "exact"
    return Point(setting, 1000 * seconds / len(queries), [] if exact is None else recalls_of(found, exact))


def rescored(root: Path, queries: list[Any]) -> list[float]:
    """For each half of the queries, the mean number of objects that get an exact score."""
    return [_native.scored_pairs(root, K, half, TARGET) / len(half) for half in halves(queries)]
