"""From Raw to Embedded, with the encoder in a pool of actors."""

from __future__ import annotations

import contextlib
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ray
import ray.data

from .. import _native
from .._arguments import EmbedArgs
from .._arrays import plain, to_numpy
from .._imports import SHARD_SIZE
from .._inputs import name_list, package_pair, settings_json
from .._records import DoubtError, Encoded, Report, WriterOptions
from .._reports import reported

if TYPE_CHECKING:
    from .._types import Codes, Dtype, Encoder, Package, StrPath


def _instantiate(encoder: Any) -> Any:
    return encoder() if isinstance(encoder, type) else encoder


class _Embedder:
    """Vectors go straight to the shared folder, and what there is to say of them is saved with them."""

    def __init__(self, source: _native.DataReader, claim: tuple[Path, str], args: EmbedArgs, encoder: Any) -> None:
        self._source = source
        self._claim = claim
        self._args = args
        self._encode = _instantiate(encoder)

    def __call__(self, task: dict[str, Any]) -> dict[str, bytes]:
        rows = (task["role"], task["start"], task["end"])
        try:
            _native.embed_range(self._source, self._claim, self._args, rows, self._encode)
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


def embed(
    raw: Package,
    out: StrPath,
    encode: Encoder | type,
    dtype: Dtype | None = None,
    batch_size: int = 32,
    *,
    concurrency: int | None = None,
    num_cpus: float = 1,
    num_gpus: float = 0,
    task_size: int = 4096,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    reuse: tuple[Package, Package] | None = None,
    restart: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    allow: Codes = (),
) -> Report:
    """As mvr_data.embed, on a cluster. It resumes in the same way.

    `encode` is a function, or a class of which each actor makes one instance, to load its model once.
    `concurrency` is the number of actors, by default as many as fit; each takes `num_cpus` and `num_gpus`.
    A task is about `task_size` objects, in whole batches.
    """
    writer = WriterOptions(compression, shard_size, allow=name_list(allow))
    earlier = package_pair(reuse)
    if earlier is not None:
        # Opened here, so that workers in other folders find the same packages.
        earlier = (_native.open_package(earlier[0]), _native.open_package(earlier[1]))
    args = EmbedArgs(dtype, batch_size, model, settings_json(settings), earlier, restart, writer)
    resources: dict[str, Any] = {"num_cpus": num_cpus, "num_gpus": num_gpus}
    with contextlib.closing(_native.EmbedJob(raw, _native.absolute_output(out), args, task_size)) as job:
        source, claim, tasks = job.tasks()

        def encode_remotely(objects: list[_native.RawObject], role: _native.TableRole) -> Any:
            ids = [item.object_id for item in objects]
            return ray.get(ray.remote(_encode_once).options(**resources).remote(source, encode, ids, role))

        job.check_encoder(encode_remotely)
        if not tasks:
            return reported(job.commit())
        rows = [{"role": role, "start": start, "end": end} for role, start, end in tasks]
        max_actors = min(concurrency or len(rows), len(rows))
        # Tasks are long, so one that waits behind another would leave an actor idle.
        min_actors = max_actors if concurrency else 1
        pool = ray.data.ActorPoolStrategy(min_size=min_actors, max_size=max_actors, max_tasks_in_flight_per_actor=1)
        done = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            _Embedder,
            fn_constructor_args=(source, claim, args, encode),
            compute=pool,
            **resources,
        )
        for row in done.iter_rows():
            if row["doubt"]:
                raise pickle.loads(row["doubt"])
        return reported(job.commit())
