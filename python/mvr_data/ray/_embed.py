"""From Raw to Embedded, with the encoder in a pool of actors."""

from __future__ import annotations

import contextlib
import pickle
from pathlib import Path
from typing import Any

import ray
import ray.data

from .. import _native
from .._arrays import plain, to_numpy
from .._inputs import as_list
from .._records import DoubtError, EmbedReport, Encoded
from .._reports import record


def _instantiate(encoder: Any) -> Any:
    return encoder() if isinstance(encoder, type) else encoder


class _Embedder:
    """Vectors go straight to the shared folder, and what there is to say of them is saved with them."""

    def __init__(self, arguments: dict[str, Any], claim: tuple[Path, str], encoder: Any) -> None:
        self._arguments = arguments
        self._claim = claim
        self._encode = _instantiate(encoder)

    def __call__(self, task: dict[str, Any]) -> dict[str, bytes]:
        rows = (task["role"], task["start"], task["end"])
        try:
            _native.embed_range(self._arguments, self._claim, rows, self._encode)
        except DoubtError as doubt:
            # Ray would raise an exception of its own in its place, which has no code.
            return {"doubt": pickle.dumps(doubt)}
        return {"doubt": b""}


def _on_the_host(value: Any) -> Any:
    """One object's result in a form that a driver without a GPU can load."""
    if not isinstance(value, Encoded):
        return to_numpy(value).copy()
    extras = [plain(extra) for extra in (value.token_ids, value.tokens, value.spans, value.boxes)]
    return Encoded(_on_the_host(value.vectors), *extras)


def _encode_once(source: _native.DataReader, encoder: Any, ids: list[str], role: _native.TableRole) -> list[Any]:
    table = _native.as_dataset(source).table(role)
    encoded = _instantiate(encoder)([table.object(name) for name in ids], role)
    return [_on_the_host(value) for value in encoded]


def run(arguments: dict[str, Any]) -> EmbedReport:
    """Takes the arguments of mvr_data.ray.embed by name."""
    arguments = {**arguments, "out": _native.absolute_output(arguments["out"])}
    encode, concurrency = arguments.pop("encode"), arguments["concurrency"]
    if not callable(encode):
        raise TypeError("on Ray, encode is a function or a class; only mvr_data.embed takes a model's name")
    if arguments["reuse"] is not None:
        # Opened here, so that workers in other folders find the same packages.
        arguments["reuse"] = [_native.open_package(package) for package in as_list(arguments["reuse"])]
    arguments["allow"] = as_list(arguments["allow"])
    resources = {name: arguments[name] for name in ("num_cpus", "num_gpus")}
    with contextlib.closing(_native.EmbedJob(arguments, arguments["task_size"])) as job:
        source, claim, tasks = job.tasks()

        def encode_remotely(objects: list[_native.RawObject], role: _native.TableRole) -> Any:
            ids = [item.object_id for item in objects]
            return ray.get(ray.remote(_encode_once).options(**resources).remote(source, encode, ids, role))

        job.check_encoder(encode_remotely)
        if not tasks:
            return record(EmbedReport, job.commit())
        rows = [{"role": role, "start": start, "end": end} for role, start, end in tasks]
        max_actors = min(concurrency or len(rows), len(rows))
        # Tasks are long, so one that waits behind another would leave an actor idle.
        min_actors = max_actors if concurrency else 1
        pool = ray.data.ActorPoolStrategy(min_size=min_actors, max_size=max_actors, max_tasks_in_flight_per_actor=1)
        done = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            _Embedder,
            fn_constructor_args=({**arguments, "raw": source}, claim, encode),
            compute=pool,
            **resources,
        )
        for row in done.iter_rows():
            if row["doubt"]:
                raise pickle.loads(row["doubt"])
        return record(EmbedReport, job.commit())
