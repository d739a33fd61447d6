"""A table as a Ray Dataset."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import ray.data
from ray.data.block import BlockMetadata
from ray.data.datasource import Datasource, ReadTask

from .. import _native
from .._records import WriterOptions

if TYPE_CHECKING:
    from .._native import Package, Role

    _ReadBlocks = Callable[[_native.DataReader, Role, str], Iterator[pa.Table]]

# Few enough that a block of page images stays small.
_ROWS_WITH_PAYLOADS = 256
_TEXT_FIELDS = ("component_id", "modality", "media_type")
_COMPONENT = pa.struct([*((name, pa.string()) for name in _TEXT_FIELDS), ("content", pa.large_binary())])
_WITH_PAYLOADS = pa.schema([("object_id", pa.string()), ("components", pa.list_(_COMPONENT))])


def _blocks(reader: _native.DataReader, role: Role, shard: str) -> Iterator[pa.Table]:
    for batch in _native.read_shard(reader, role, shard):
        yield pa.Table.from_batches([batch])


def _blocks_with_payloads(reader: _native.DataReader, role: Role, shard: str) -> Iterator[pa.Table]:
    package = _native.as_dataset(reader)
    for batch in _native.read_shard(reader, role, shard):
        for start in range(0, batch.num_rows, _ROWS_WITH_PAYLOADS):
            rows = batch.slice(start, _ROWS_WITH_PAYLOADS).to_pylist()
            for component in (component for row in rows for component in row["components"]):
                component["content"] = package.read_payload(component.pop("payload_uri"))
            yield pa.Table.from_pylist(rows, _WITH_PAYLOADS)


def _blocks_with_tokens(reader: _native.DataReader, role: Role, shard: str) -> Iterator[pa.Table]:
    for batch in _native.read_shard_with_tokens(reader, role, shard).to_batches():
        yield pa.Table.from_batches([batch])


def _decoded_blocks(read: _ReadBlocks, reader: _native.DataReader, role: Role, shard: str) -> Iterator[pa.Table]:
    for block in read(reader, role, shard):
        for batch in block.to_batches():
            yield pa.Table.from_batches([_native.decode_batch(reader, role, batch)])


class _ShardSource(Datasource):
    def __init__(self, reader: _native.DataReader, role: Role, schema: pa.Schema, read: _ReadBlocks) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._reader = reader
        self._role = role
        self._schema = schema
        self._read = read
        # A server does not say how large a shard is before it is fetched.
        self.sizes = {shard: size or WriterOptions().shard_bytes for shard, size in _native.shard_sizes(reader, role)}

    def get_name(self) -> str:
        return "MVRData"

    def estimate_inmemory_data_size(self) -> int:
        return sum(self.sizes.values())

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[ReadTask]:
        def task(shard: str, size: int) -> ReadTask:
            metadata = BlockMetadata(num_rows=None, size_bytes=size, exec_stats=None, input_files=(shard,))
            read = functools.partial(self._read, self._reader, self._role, shard)
            return ReadTask(lambda: read(), metadata, self._schema)

        return [task(shard, size) for shard, size in self.sizes.items()]

    def empty_table(self) -> pa.Table:
        return self._schema.empty_table()


def read(
    package: Package, role: Role, *, payloads: bool = False, tokens: bool = False, stored: bool = False
) -> ray.data.Dataset:
    """A table as a Ray Dataset, with a task for each shard.

    With `payloads`, a Raw object's components carry their bytes as `content`, which is the form that write() takes.
    With `tokens`, an Embedded object has the lists token_id, token, span and box, each empty unless it was stored.
    Quantised vectors are decoded, unless `stored` asks for their codes.
    """
    reader = _native.open_package(package)
    schema = reader.table_info(role).schema
    if payloads and "components" not in schema.names:
        raise ValueError("only the objects and queries of a Raw package have payloads")
    if tokens and "vectors" not in schema.names:
        raise ValueError("only the objects and queries of an Embedded package have tokens")
    read_blocks: _ReadBlocks = _blocks
    if payloads:
        schema, read_blocks = _WITH_PAYLOADS, _blocks_with_payloads
    elif tokens:
        schema, read_blocks = _native.schema_with_tokens(reader, role), _blocks_with_tokens
    if "vectors" in schema.names and not stored:
        decoded = _native.decode_batch(reader, role, pa.RecordBatch.from_pylist([], schema)).schema
        if decoded != schema:
            schema, read_blocks = decoded, functools.partial(_decoded_blocks, read_blocks)
    source = _ShardSource(reader, role, schema, read_blocks)
    if not source.sizes:
        return ray.data.from_arrow(source.empty_table())
    dataset: ray.data.Dataset = ray.data.read_datasource(source, override_num_blocks=len(source.sizes))
    return dataset
