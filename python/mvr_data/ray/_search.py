"""Exact search: a top k for each share of the shards, merged on the driver."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import ray
import ray.data

from .. import _native
from .._arrow import batches
from .._inputs import name_list, roles_text
from .._reports import warn
from .._retrieval import Request, arrays_or_package, device_name, run_input

if TYPE_CHECKING:
    from .._types import Codes, Package, Roles, Run, StrPath

# A task should take many shards, since the more objects it has seen, the more of the rest it can rule out.
_TASKS_PER_WORKER = 2
_MOST_SHARDS_PER_TASK = 64


def _search_shards(task: Any, shared: ray.ObjectRef[Request]) -> pa.Table:
    return _native.search(ray.get(shared), task["shard"].to_pylist())[0]


def _partial_results(request: Request, shards: list[str], num_cpus: int) -> Iterator[Any]:
    if not shards:
        return
    if not ray.is_initialized():
        ray.init()
    resources = ray.cluster_resources()  # type: ignore[no-untyped-call,unused-ignore]
    num_gpus = int((request.device or "").startswith("cuda"))
    if num_gpus and not resources.get("GPU"):
        warn(["the Ray cluster has no GPU now, so the search waits for one"])
    workers = int(resources.get("GPU", 0) if num_gpus else resources.get("CPU", 0) // max(num_cpus, 1))
    task_count = min(len(shards), max(workers * _TASKS_PER_WORKER, math.ceil(len(shards) / _MOST_SHARDS_PER_TASK)))
    tasks = ray.data.from_items([{"shard": shard} for shard in shards], override_num_blocks=task_count)
    search: Any = _search_shards
    found = tasks.map_batches(
        search,
        batch_size=None,
        batch_format="pyarrow",
        fn_kwargs={"shared": ray.put(request._replace(output=None))},
        num_cpus=num_cpus,
        num_gpus=num_gpus,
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
    device: Any = None,
    num_cpus: int = 1,
    allow: Codes = (),
) -> pa.Table:
    """As mvr_data.search, with exactly its result. Each task takes `num_cpus` cores, and for "cuda" a GPU."""
    reader = _native.open_package(package)
    shards = [shard for shard, _ in _native.shard_sizes(reader, "base")]
    allowed = name_list(allow)
    listed = None
    columns = roles_text(run_columns)
    if candidates is not None:
        # The driver reads a file once, so that workers need not reach it.
        table, warnings = _native.read_candidates(run_input(candidates), columns, allowed)
        warn(warnings)
        listed = list(batches(table))
        columns = None
    arrays, other = arrays_or_package(queries)
    other = None if other is None else _native.open_package(other)
    # A task's worker may have other cores, which belong to other tasks.
    threads = max(int(num_cpus), 1)
    request = Request(
        reader,
        k,
        arrays,
        other,
        metric,
        split,
        exclude_self,
        listed,
        skip_unknown,
        columns,
        output,
        device_name(device),
        threads,
        allowed,
    )
    partial = _partial_results(request, shards, num_cpus)
    run, warnings = _native.search(request, partial=partial)
    warn(warnings)
    return run
