"""Scans and lookups."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import data
import mvr_data
from harness import Clock, Contestant, Row, measure, race

Lookup = Callable[[str], Any]
Take = Callable[[list[str]], Any]


def write_lance(objects: data.Objects, path: Path, indexed: bool = False) -> None:
    def write(clock: Clock) -> None:
        # Only in children, since Lance's threads do not survive a fork.
        import lance

        with clock():
            table = objects.table()
            vectors = pa.list_(pa.list_(pa.from_numpy_dtype(objects.vectors.dtype), objects.vectors.shape[1]))
            dataset = lance.write_dataset(table.cast(pa.schema({"object_id": pa.string(), "vectors": vectors})), path)
            if indexed:
                dataset.create_scalar_index("object_id", "BTREE")

    measure(write)


def scan(folder: Path) -> Iterator[Row]:
    objects = data.objects(data.GIGABYTE_OBJECTS)
    root = objects.publish(folder / "package")
    write_lance(objects, folder / "lance")
    pq.write_table(objects.table(), folder / "parquet", row_group_size=800, compression="none", use_dictionary=False)

    def touching(batches: Callable[[], Iterable[Any]], module: str = "pyarrow") -> Contestant:
        def contestant(clock: Clock) -> int:
            __import__(module)
            data.values_of(data.objects(1).table().to_batches()[0])
            with clock():
                folded = [np.bitwise_xor.reduce(data.values_of(batch).view(np.uint64)) for batch in batches()]
            return int(np.bitwise_xor.reduce(folded))

        return contestant

    def mapped() -> Iterable[Any]:
        for shard in sorted(root.glob("base/*")):
            reader = pa.ipc.open_file(pa.memory_map(str(shard)))
            yield from map(reader.get_batch, range(reader.num_record_batches))

    contestants = {
        "MVR-Data": touching(lambda: mvr_data.DataReader.open(root).get_batched_scanner("base")),
        "PyArrow over a map": touching(mapped),
        "Lance": touching(lambda: __import__("lance").dataset(folder / "lance").to_batches(batch_size=256), "lance"),
        "Parquet": touching(lambda: pq.ParquetFile(folder / "parquet").iter_batches(batch_size=800)),
    }
    yield from race("Scan 1 GB, touching every value", contestants)


def lookup(folder: Path) -> Iterator[Row]:
    objects = data.objects(1_000_000, 1, 3)
    root = objects.publish(folder / "package")
    np.save(folder / "vectors.npy", objects.vectors)
    np.save(folder / "offsets.npy", objects.offsets)
    (folder / "ids.txt").write_text("\n".join(objects.ids))
    write_lance(objects, folder / "lance", indexed=True)
    wanted = [f"doc-{number}" for number in np.random.default_rng(1).integers(0, 1_000_000, 200_000)]

    def ours() -> Lookup:
        return mvr_data.DatasetPackage.open(root).base_table.vectors

    def numpy_and_dict() -> Lookup:
        # A plain array and a list, which are much quicker to index than a memmap.
        vectors = np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))
        offsets, ids = np.load(folder / "offsets.npy").tolist(), (folder / "ids.txt").read_text().split("\n")
        rows = dict(zip(ids, range(len(ids)), strict=True))
        return lambda name: vectors[offsets[row := rows[name]] : offsets[row + 1]]

    def lance() -> Lookup:
        dataset = __import__("lance").dataset(folder / "lance")
        return lambda name: data.values_of(dataset.to_table(["vectors"], f"object_id = '{name}'").to_batches()[0])

    def first(open_table: Callable[[], Lookup]) -> Contestant:
        def contestant(clock: Clock) -> bytes:
            __import__("lance" if open_table is lance else "numpy")
            with clock():
                find = open_table()
                return bytes(find(wanted[0]).tobytes())

        return contestant

    def our_take() -> Take:
        return mvr_data.DatasetPackage.open(root).base_table.take

    def lance_take() -> Take:
        dataset = __import__("lance").dataset(folder / "lance")
        return lambda names: dataset.to_table(filter=f"object_id IN ({', '.join(map(repr, names))})")

    def at_once(open_table: Callable[[], Take]) -> Contestant:
        def contestant(clock: Clock) -> dict[str, Any]:
            take = open_table()
            take(wanted[-2000:])
            with clock():
                table = take(wanted[:2000])
            return {row["object_id"]: row["vectors"] for row in table.to_pylist()}

        return contestant

    peers = {"MVR-Data": ours, "NumPy and a dictionary": numpy_and_dict, "Lance, with a stored index": lance}
    job = "Open a million objects without an index, and look one up"
    yield from race(job, {name: first(peers[name]) for name in peers})
    batched = {"MVR-Data": at_once(our_take), "Lance, with a stored index": at_once(lance_take)}
    yield from race("`take` 2,000 of a million objects", batched)
