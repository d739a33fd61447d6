"""What saving work, writing in parts and Ray cost over one plain process."""

from __future__ import annotations

import hashlib
import multiprocessing
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import data
import mvr_data
from cluster import two_nodes
from harness import Clock, Contestant, compare

PASSAGES, ROUNDS = 8192, 1
MANIFEST = mvr_data.Manifest.embedded("bench", data.DIMENSION, "float32")


def _encode(objects: list[mvr_data.RawObject], role: mvr_data.TableRole) -> list[Any]:
    """A stand-in for a model, which keeps one core busy for a millisecond or so a passage."""
    keys = [hashlib.pbkdf2_hmac("sha256", item.text.encode(), b"", 1000) for item in objects]
    return [np.resize(np.frombuffer(key, np.uint8), (68, data.DIMENSION)).astype(np.float32) for key in keys]


def _writing(out: Path, write: Callable[[], object]) -> Contestant:
    def contestant(clock: Clock) -> str:
        with clock():
            write()
        table, digest = mvr_data.DatasetPackage.open(out).base_table, hashlib.sha256()
        for name in table.ids():
            digest.update(name.encode() + table.vectors(name).tobytes())
        shutil.rmtree(out)
        return digest.hexdigest()

    return contestant


def _on_ray(contestant: Contestant) -> Contestant:
    def with_cluster(clock: Clock) -> Any:
        import ray.data

        with two_nodes():
            # A cluster is running before a job comes to it.
            ray.data.range(2).materialize()
            return contestant(clock)

    return with_cluster


def _embedding(folder: Path) -> None:
    import mvr_data.ray

    raw, out = folder / "raw", folder / "out"
    mvr_data.import_collection(raw, data.passages(folder / "passages.jsonl", PASSAGES), pack_payloads=True)

    def plain_loop() -> None:
        source = mvr_data.DatasetPackage.open(raw).base_table
        with mvr_data.DatasetPackage.create(out, MANIFEST) as package:
            for ids in np.reshape(source.ids(), (-1, 32)).tolist():
                package.base_table.append_vectors(ids, _encode([*map(source.object, ids)], mvr_data.TableRole.base()))

    def actors(count: int) -> Contestant:
        return _on_ray(_writing(out, lambda: mvr_data.ray.embed(raw, out, _encode, concurrency=count, model="bench")))

    contestants = {
        "`embed`, one process": _writing(out, lambda: mvr_data.embed(raw, out, _encode)),
        "a loop that cannot resume": _writing(out, plain_loop),
        "Ray, one actor": actors(1),
        "Ray, two actors": actors(2),
    }
    compare("Embed", contestants, PASSAGES, "passages/s", rounds=ROUNDS)


def _parts(folder: Path, objects: data.Objects) -> None:
    out, half = folder / "out", len(objects.ids) // 2

    def write_part(name: str, rows: slice) -> None:
        with mvr_data.DatasetPackage.create_part(out, name, MANIFEST) as part:
            part.base_table.append_vectors(objects.ids[rows], objects.each()[rows])

    def in_parts() -> None:
        parts = {"0": slice(half), "1": slice(half, None)}
        writers = [multiprocessing.get_context("fork").Process(target=write_part, args=part) for part in parts.items()]
        for writer in writers:
            writer.start()
        for writer in writers:
            writer.join()
        mvr_data.DatasetPackage.commit_parts(out, parts)

    contestants = {"one process": _writing(out, lambda: objects.publish(out)), "two parts": _writing(out, in_parts)}
    compare("Write 1 GB", contestants, objects.vectors.nbytes / 1e9, "GB/s", rounds=ROUNDS)


def _searching(root: Path) -> None:
    import mvr_data.ray

    queries = data.objects(512, 32, 32, seed=1).each()

    def searcher(search: Callable[..., Any]) -> Contestant:
        def contestant(clock: Clock) -> Any:
            with clock():
                return search(root, 100, queries)

        return contestant

    contestants = {"one process": searcher(mvr_data.search), "Ray": _on_ray(searcher(mvr_data.ray.search))}
    compare("Search 1 GB", contestants, len(queries), "queries/s", rounds=ROUNDS)


def distributed(folder: Path) -> None:
    _embedding(folder)
    objects = data.objects(data.GIGABYTE_OBJECTS)
    _parts(folder, objects)
    _searching(objects.publish(folder / "package"))
