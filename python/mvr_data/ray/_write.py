"""Ray Datasets as a package: a part for each task, and one commit."""

from __future__ import annotations

import uuid
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import ray.data
from ray.data.block import Block, BlockAccessor
from ray.data.datasource import Datasink, WriteResult

from .. import _native
from .._records import Encoded
from .._reports import warn

if TYPE_CHECKING:
    from .._records import WriterOptions
    from .._types import StrPath


_TOKEN_COLUMNS = ("token_id", "token", "span", "box")


def _encoded_rows(accessor: BlockAccessor, rows: pa.Table) -> list[Encoded]:
    unknown = set(rows.column_names) - {"object_id", "vectors", *_TOKEN_COLUMNS}
    if unknown:
        raise ValueError(f"the columns {sorted(unknown)} cannot be stored")

    def cells(name: str) -> Any:
        return accessor.to_numpy(name) if name in rows.column_names else [None] * rows.num_rows

    def unless_empty(entries: Any) -> Any:
        return None if entries is None or len(entries) == 0 else entries

    all_cells = zip(cells("vectors"), *map(cells, _TOKEN_COLUMNS), strict=True)
    return [Encoded(vectors, *map(unless_empty, extras)) for vectors, *extras in all_cells]


def _append(table: _native.DataTable, block: Block) -> None:
    accessor = BlockAccessor.for_block(block)
    rows = accessor.to_arrow()
    if rows.num_rows == 0:
        return
    if "components" in table.schema.names:
        for row in rows.to_pylist():
            table.append_object(row["object_id"], row["components"])
    elif "vectors" in rows.column_names and any(name in rows.column_names for name in _TOKEN_COLUMNS):
        table.append_vectors(rows["object_id"], _encoded_rows(accessor, rows))
    elif "vectors" in rows.column_names and isinstance(rows["vectors"].type, pa.ExtensionType):
        # Ray keeps NumPy arrays in tensor types of its own, or pickled.
        table.append_vectors(rows["object_id"], accessor.to_numpy("vectors"))
    else:
        table.write_table(rows)


class _PartSink(Datasink[tuple[str, list[str]]]):
    def __init__(self, out: Path, prefix: str, role: str, manifest: Any, options: WriterOptions | None) -> None:
        self._out = out
        self._prefix = prefix
        self._role = role
        self._manifest = manifest
        self._options = options
        self.written: list[tuple[str, list[str]]] = []

    def write(self, blocks: Iterable[Block], ctx: Any) -> tuple[str, list[str]]:
        # A task that is retried has the same index, so its part counts once.
        name = f"{self._prefix}{self._role}-{ctx.task_idx}"
        part = _native.DatasetPackage.create_part(self._out, name, self._manifest, self._options, replace=True)
        with warnings.catch_warnings(record=True) as caught, part:
            warnings.simplefilter("always", UserWarning)
            for block in blocks:
                _append(part.table(self._role), block)
        return name, [str(warning.message) for warning in caught if warning.category is UserWarning]

    def on_write_complete(self, write_result: WriteResult[tuple[str, list[str]]]) -> None:
        self.written = write_result.write_returns


def _write_in_order(dataset: ray.data.Dataset, sink: _PartSink) -> None:
    execution = dataset.context.execution_options
    before = execution.preserve_order
    execution.preserve_order = True
    try:
        dataset.write_datasink(sink)
    finally:
        execution.preserve_order = before


def write(
    out: StrPath,
    manifest: _native.Manifest | StrPath,
    base: ray.data.Dataset,
    query: ray.data.Dataset | None = None,
    ground_truth: ray.data.Dataset | None = None,
    options: WriterOptions | None = None,
) -> _native.DatasetPackage:
    """Writes Datasets as one package, with their rows in order, and returns it opened.

    Rows have the tables' columns. Vectors may be NumPy arrays, and may come with any of the columns that
    read(tokens=True) adds. A Raw object's components are dictionaries with
    component_id and content, and optionally modality and media_type.
    """
    root = _native.absolute_output(out)
    prefix = f"ray-{uuid.uuid4().hex}-"
    # An empty part shows a bad path or manifest before any task starts, and lets every Dataset be empty.
    with _native.DatasetPackage.create_part(root, prefix, manifest, options) as first:
        written: list[tuple[str, list[str]]] = [(prefix, [])]
    try:
        for role, dataset in {"base": base, "query": query, "ground_truth": ground_truth}.items():
            if dataset is not None:
                sink = _PartSink(root, prefix, role, first.manifest(), options)
                _write_in_order(dataset, sink)
                written += sink.written
        package = _native.DatasetPackage.commit_parts(root, [name for name, _ in written])
    except BaseException:
        if not root.exists():
            _native.discard_parts(root, prefix)
        raise
    warn([message for _, messages in written for message in messages][:1])
    return package
