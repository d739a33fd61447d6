"""A table's vectors as NumPy arrays, in the two forms that indexes take."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


def require_vectors(table: _native.DataTable) -> None:
    if "vectors" not in table.schema.names:
        raise ValueError("only the objects and queries of an Embedded package have vectors")


def _scan(table: _native.DataTable, stored: bool) -> _native.BatchReader:
    require_vectors(table)
    return table.make_batched_reader() if stored else _native.scan_decoded(table)


def _vector_type(scan: _native.BatchReader) -> Any:
    return scan.schema.field("vectors").type.field(0).type


def _views(scan: _native.BatchReader) -> Iterator[tuple[Any, NDArray[Any], NDArray[Any]]]:
    """Each stored batch's IDs, its vectors as one matrix, and the rows at which its objects start and the last ends."""
    dimension = _vector_type(scan).list_size
    for batch in scan:
        lists: Any = batch["vectors"]
        offsets = lists.offsets.to_numpy()
        yield batch["object_id"], lists.flatten().flatten().to_numpy().reshape(-1, dimension), offsets - offsets[0]


def _objects(scan: _native.BatchReader) -> Iterator[tuple[str, NDArray[Any]]]:
    for ids, values, offsets in _views(scan):
        for name, (start, end) in zip(ids.to_pylist(), itertools.pairwise(offsets), strict=True):
            yield name, values[start:end]


def arrays(table: _native.DataTable, batch_size: int, stored: bool) -> Iterator[tuple[list[str], list[NDArray[Any]]]]:
    # Checked here, since a generator would wait until it is first asked.
    scan = _scan(table, stored)
    if batch_size < 1:
        raise ValueError("batch_size must be at least 1")

    def batches() -> Iterator[tuple[list[str], list[NDArray[Any]]]]:
        objects = _objects(scan)
        while batch := list(itertools.islice(objects, batch_size)):
            yield [name for name, _ in batch], [vectors for _, vectors in batch]

    return batches()


def flat(table: _native.DataTable, stored: bool) -> tuple[NDArray[Any], NDArray[np.int64]]:
    scan = _scan(table, stored)
    vector_type = _vector_type(scan)
    # Lengths need no decoding.
    undecoded = _views(_scan(table, stored=True))
    lengths = np.concatenate([np.zeros(0, np.int64), *(np.diff(offsets) for _, _, offsets in undecoded)])
    # PyArrow's own `to_pandas_dtype` needs pandas in some versions.
    dtype = np.dtype(_native.VectorDtypes.name(vector_type.value_type))
    matrix = _allocate(int(lengths.sum()), vector_type.list_size, dtype)
    start = 0
    for _, values, _ in _views(scan):
        matrix[start : start + len(values)] = values
        start += len(values)
    return matrix, lengths


def _allocate(rows: int, dimension: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    needed = rows * dimension * dtype.itemsize
    refusal = f"flat() needs {needed / 1e9:.3g} GB of memory, which is more than is free; arrays() streams the vectors"
    # The system may grant more than it has, and then kill the process once that is used.
    if needed > (_native.available_memory() or needed):
        raise MemoryError(refusal)
    try:
        return np.empty((rows, dimension), dtype)
    except MemoryError:
        raise MemoryError(refusal) from None
