"""Exact search: a top k for each shard, merged on the driver."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import ray
import ray.data

from .. import _native
from .._arrow import batches
from .._inputs import roles_text
from .._reports import warn
from .._retrieval import Request, arrays_or_package, run_input

if TYPE_CHECKING:
    from .._types import Package, Roles, Run, StrPath

_THREADS = "RAYON_NUM_THREADS"


def _search_shards(task: Any, shared: ray.ObjectRef[Request], threads: int) -> pa.Table:
    # The worker's other cores belong to other tasks.
    before = os.environ.get(_THREADS, "0")
    os.environ[_THREADS] = str(threads)
    try:
        return _native.search(ray.get(shared), task["shard"].to_pylist())[0]
    finally:
        os.environ[_THREADS] = before


def _partial_results(request: Request, shards: list[str], num_cpus: int) -> Iterator[Any]:
    if shards:
        tasks = ray.data.from_items([{"shard": shard} for shard in shards], override_num_blocks=len(shards))
        arguments = {"shared": ray.put(request._replace(output=None)), "threads": num_cpus}
        search: Any = _search_shards
        found = tasks.map_batches(
            search, batch_size=None, batch_format="pyarrow", fn_kwargs=arguments, num_cpus=num_cpus
        )
        yield from found.iter_batches(batch_size=None, batch_format="pyarrow")


def search(
    package: Package,
    k: int = 100,
    queries: Package | Iterable[Any] | None = None,
    *,
    metric: str | None = None,
    split: str | None = None,
    exclude_self: bool = False,
    candidates: Run | None = None,
    skip_unknown: bool = False,
    run_columns: Roles | None = None,
    output: StrPath | None = None,
    num_cpus: int = 1,
) -> pa.Table:
    """As mvr_data.search, with exactly its result. Each shard is a task that takes `num_cpus` cores."""
    reader = _native.open_package(package)
    shards = [shard for shard, _ in _native.shard_sizes(reader, "base")]
    listed = None
    columns = roles_text(run_columns)
    if candidates is not None:
        # The driver reads a file once, so that workers need not reach it.
        table, warnings = _native.read_candidates(run_input(candidates), columns)
        warn(warnings)
        listed = list(batches(table))
        columns = None
    arrays, other = arrays_or_package(queries)
    other = None if other is None else _native.open_package(other)
    request = Request(reader, k, arrays, other, metric, split, exclude_self, listed, skip_unknown, columns, output)
    partial = _partial_results(request, shards, num_cpus)
    run, warnings = _native.search(request, partial=partial)
    warn(warnings)
    return run
