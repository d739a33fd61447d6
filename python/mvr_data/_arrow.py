"""Arrow data on its way to and from the extension."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

_DATASET_ROWS = 1000


def batches(source: Any) -> Iterator[pa.RecordBatch]:
    """Any Arrow-like data as batches. A source of no rows gives one empty batch, so that its columns are checked."""
    if isinstance(source, pa.RecordBatch):
        yield source
    elif isinstance(source, pa.RecordBatchReader):
        yield from _checked(source)
    elif hasattr(source, "iloc"):
        # A frame's own stream would turn the index of a filtered frame into a column.
        yield from batches(pa.Table.from_pandas(source, preserve_index=None if any(source.index.names) else False))
    elif hasattr(source, "__arrow_c_stream__"):
        yield from _checked(pa.RecordBatchReader.from_stream(source))
    elif hasattr(source, "__arrow_c_array__"):
        # Importing it as a batch would refuse one that is sliced.
        rows = pa.array(source)
        if not isinstance(rows, pa.StructArray):
            raise TypeError(f"expected rows with named columns, not an array of {rows.type}")
        yield pa.RecordBatch.from_struct_array(rows)
    elif hasattr(source, "with_format") and hasattr(source, "iter"):
        # A Hugging Face dataset's own table ignores select() and shuffle().
        yield from batches(source.with_format("arrow").iter(_DATASET_ROWS))
    elif isinstance(source, Iterable) and not isinstance(source, (str, bytes, Mapping)):
        for item in source:
            yield from batches(item)
    else:
        raise TypeError(f"expected Arrow data, such as a pyarrow.Table, not a {type(source).__name__}")


def _checked(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    schema = reader.schema
    is_empty = True
    for batch in reader:
        if not batch.schema.equals(schema):
            raise ValueError(f"a batch has the types {batch.schema.types}, but its stream declares {schema.types}")
        is_empty = False
        yield batch
    if is_empty:
        yield pa.RecordBatch.from_pylist([], schema)


def export_batch(batch: pa.RecordBatch) -> Any:
    return batch.__arrow_c_array__()


class _Stream:
    """A stream's capsule, in the form that PyArrow takes."""

    def __init__(self, capsule: Any) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._capsule


def import_reader(capsule: Any) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_stream(_Stream(capsule))


def import_table(capsule: Any) -> pa.Table:
    return import_reader(capsule).read_all()


def import_batch(capsule: Any) -> pa.RecordBatch:
    return import_reader(capsule).read_next_batch()


def import_schema(capsule: Any) -> pa.Schema:
    return import_reader(capsule).schema
