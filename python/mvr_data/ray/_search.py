"""Search: a top k for each share of the shards, merged on the driver."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import ray
import ray.data

from .. import _arrays, _native
from .._arrow import batches
from .._inputs import as_list, id_list, is_package
from .._reports import result, warn

# A task should take many shards, since the more objects it has seen, the more of the rest it can rule out.
_TASKS_PER_WORKER = 2
_MOST_SHARDS_PER_TASK = 64


def _search_shards(task: Any, shared: ray.ObjectRef[dict[str, Any]]) -> Any:
    return _native.search_share(ray.get(shared), task["shards"][0].as_py())[0]


def _partial_results(arguments: dict[str, Any], shards: list[str]) -> Iterator[Any]:
    if not shards:
        return
    if not ray.is_initialized():
        ray.init()
    resources = ray.cluster_resources()  # type: ignore[no-untyped-call,unused-ignore]
    num_cpus = arguments["num_cpus"]
    num_gpus = int(str(arguments["device"]).startswith("cuda"))
    if num_gpus and not resources.get("GPU"):
        warn(["the Ray cluster has no GPU now, so the search waits for one"])
    workers = int(resources.get("GPU", 0) if num_gpus else resources.get("CPU", 0) // max(num_cpus, 1))
    task_count = min(len(shards), max(workers * _TASKS_PER_WORKER, math.ceil(len(shards) / _MOST_SHARDS_PER_TASK)))
    shares = [{"shards": share.tolist()} for share in np.array_split(shards, task_count)]
    tasks = ray.data.from_items(shares, override_num_blocks=task_count)
    search: Any = _search_shards
    found = tasks.map_batches(
        search,
        # Ray gives a GPU only to tasks that name their batch size.
        batch_size=1,
        batch_format="pyarrow",
        fn_kwargs={"shared": ray.put({**arguments, "output": None})},
        num_cpus=num_cpus,
        num_gpus=num_gpus,
    )
    yield from found.iter_batches(batch_size=None, batch_format="pyarrow")


def _pop_reading(arguments: dict[str, Any]) -> tuple[str | None, str | None, str | None]:
    """Takes out the arguments that say how a file is read, which the workers will have no use for."""
    return arguments.pop("encoding", None), arguments.pop("quoting", None), arguments.pop("sheet", None)


def run(arguments: dict[str, Any]) -> pa.Table:
    """Takes the arguments of mvr_data.ray.search by name, and gives the workers copies that they can use anywhere."""
    reader = _native.open_package(arguments["package"])
    shards = [shard for shard, _ in _native.shard_sizes(reader, "base")]
    # A task's worker may have other cores, which belong to other tasks.
    threads = max(int(arguments["num_cpus"]), 1)
    arguments = {**arguments, "package": reader, "threads": threads, "allow": as_list(arguments["allow"])}
    if (candidates := arguments["candidates"]) is not None:
        # The driver reads a file once, so that workers need not reach it.
        columns = as_list(arguments.pop("run_columns"))
        read = _native.read_candidates(candidates, columns, *_pop_reading(arguments), arguments["allow"])
        arguments["candidates"] = list(batches(result(read)))
    if isinstance(only := arguments["only"], (str, os.PathLike)):
        arguments["only"] = result(_native.read_ids(reader, only, *_pop_reading(arguments), arguments["allow"]))
    elif only is not None:
        arguments["only"] = id_list(only)
    if is_package(queries := arguments["queries"]):
        arguments["queries"] = _native.open_package(queries)
    elif queries is not None:
        ids, shaped = _arrays.queries(queries)
        arguments["queries"] = shaped.arrays if ids is None else dict(zip(ids, shaped.arrays, strict=True))
    run: pa.Table = result(_native.search_share(arguments, partial=_partial_results(arguments, shards)))
    return run
