"""Seeded inputs that several groups share, and summaries of outputs that can be compared."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

import data
import mvr_data

DEPTH = 1000


def short_objects(count: int) -> data.Objects:
    """So short that a job's cost for each object is what shows."""
    return data.objects(count, 2, 6, dimension=32)


def embedded(root: Path, objects: data.Objects, queries: data.Objects | None = None, **options: Any) -> Path:
    manifest = mvr_data.Manifest.embedded("bench", objects.vectors.shape[1], objects.vectors.dtype)
    with mvr_data.DatasetPackage.create(root, manifest, mvr_data.WriterOptions(**options)) as package:
        package.base_table.append_vectors(objects.ids, objects.vectors, objects.lengths)
        if queries:
            package.query_table.append_vectors(range(len(queries.ids)), queries.vectors, queries.lengths)
    return root


def hits(queries: int, objects: int, depth: int = DEPTH, seed: int = 0) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Each query's rows and scores, best first, as an index returns them."""
    random = np.random.default_rng(seed)
    rows = np.stack([random.choice(objects, depth, replace=False) for _ in range(queries)])
    return rows, -np.sort(-random.uniform(5, 30, rows.shape).astype(np.float32))


def run_table(ids: Any, rows: NDArray[np.int64], scores: NDArray[Any]) -> pa.Table:
    """`ids` is an Arrow array with the ID of each row."""
    queries, depth = rows.shape
    columns = {
        "query_id": pa.array([str(query) for query in range(queries)]).take(np.repeat(np.arange(queries), depth)),
        "object_id": ids.take(rows.ravel()),
        "rank": np.tile(np.arange(1, depth + 1), queries),
        "score": scores.ravel().astype(np.float64),
    }
    return pa.table(columns)


def write_trec(run: pa.Table, path: Path) -> Path:
    columns = run.add_column(1, "iteration", pa.repeat("Q0", len(run))).append_column("name", pa.repeat("x", len(run)))
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    pyarrow.csv.write_csv(columns, str(path), options)
    return path


def read_arrow(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def write_arrow(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write_table(table)


def seal(folder: Path) -> None:
    """Hashes and syncs a peer's files, as we do ours."""
    for path in folder.iterdir():
        with path.open("rb") as file:
            hashlib.sha256(pa.memory_map(str(path)).read_buffer()).digest()
            os.fsync(file.fileno())


def summary(arrays: Iterable[Any]) -> list[float]:
    """The number of values, and the sum of their magnitudes."""
    sums = [(array.size, np.abs(array.astype(np.float32)).sum(dtype=np.float64)) for array in arrays]
    return [float(sum(column)) for column in zip(*sums, strict=True)]


def summary_of_table(table: pa.Table) -> list[float]:
    return summary(map(data.values_of, table.to_batches()))


def summary_of_package(root: Path) -> list[float]:
    return summary_of_table(mvr_data.DataReader.open(root).read_table("base"))


def last_text(root: Path) -> list[str]:
    """A Raw package's number of objects, and the ID and text of its last."""
    table = mvr_data.DatasetPackage.open(root).base_table
    ids = table.ids()
    return [str(len(ids)), ids[-1], table.object(ids[-1]).text]
