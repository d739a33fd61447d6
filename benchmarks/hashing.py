"""Verifying and publishing, beside peers that use all cores too."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import data
import mvr_data
from harness import CORES, Clock, Contestant, Row, race

VERIFIED_OBJECTS = data.GIGABYTE_OBJECTS + 600
# Clears the processor's SHA bit for OpenSSL, which rhash calls too.
NO_SHA_EXTENSIONS = {"OPENSSL_ia32cap": ":~0x20000000", "MVR_DATA_SHA_LANES": "1"}


def _sealed(root: Path) -> set[str]:
    return {line.split()[0] for line in (root / "checksums.sha256").read_text().splitlines()}


def _verifiers(root: Path, environment: dict[str, str]) -> dict[str, Contestant]:
    """Each peer runs a process for each core."""

    def ours(clock: Clock) -> bool:
        os.environ.update(environment)
        with clock():
            return mvr_data.Checksum.verify(root) == (root / "package.sha256").read_text().strip()

    def rhash(clock: Clock) -> bool:
        os.environ.update(environment)
        lines = (root / "checksums.sha256").read_text().splitlines(keepends=True)

        def check(core: int) -> bool:
            command = ["rhash", "--sha256", "--check", "--skip-ok", "-"]
            share = "".join(lines[core::CORES])
            return subprocess.run(command, cwd=root, input=share, text=True, capture_output=True).returncode == 0

        with ThreadPoolExecutor(CORES) as pool, clock():
            return all(pool.map(check, range(CORES)))

    def openssl(clock: Clock) -> bool:
        os.environ.update(environment)
        files = [*sorted(root.glob("base/*")), root / "manifest.json"]
        with clock():
            commands = [["openssl", "sha256", "-r", *map(str, files[core::CORES])] for core in range(CORES)]
            running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
            lines = [line for process in running for line in process.communicate()[0].splitlines()]
        return {line.split()[0] for line in lines} == _sealed(root)

    has_payloads = mvr_data.Manifest.load(root).vector_config() is None
    return {"MVR-Data": ours, "`rhash`": rhash} | ({} if has_payloads else {"`openssl`": openssl})


def verify_shards(root: Path, suffix: str, environment: dict[str, str]) -> list[Row]:
    return race(f"Verify 1 GB in {len(list(root.glob('base/*')))} shards{suffix}", _verifiers(root, environment))


def verify(folder: Path) -> Iterator[Row]:
    shards = data.objects(VERIFIED_OBJECTS).publish(folder / "shards")
    random = np.random.default_rng(0)
    with mvr_data.DatasetPackage.create(folder / "payloads", mvr_data.Manifest.raw("bench")) as package:
        for number in range(50_000):
            package.base_table.append_object(str(number), {"content": random.bytes(4096)})
    for suffix, environment in {"": {}, ", SHA extensions off": NO_SHA_EXTENSIONS}.items():
        yield from verify_shards(shards, suffix, environment)
        yield from race(f"Verify 50,000 payloads of 4 kB{suffix}", _verifiers(folder / "payloads", environment))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def publish(folder: Path) -> Iterator[Row]:
    objects, out = data.objects(data.GIGABYTE_OBJECTS), folder / "out"
    expected = objects.vectors[::1000].sum(dtype=np.float64)

    def holds_the_vectors(pieces: list[NDArray[np.float32]]) -> bool:
        found = np.concatenate(pieces).reshape(objects.vectors.shape)[::1000].sum(dtype=np.float64)
        shutil.rmtree(out)
        return bool(found == expected)

    def read_back(files: list[Path]) -> bool:
        tables = [pa.ipc.open_file(pa.memory_map(str(file))).read_all() for file in sorted(files)]
        return holds_the_vectors([data.values_of(batch) for table in tables for batch in table.to_batches()])

    def ours(clock: Clock) -> bool:
        with clock():
            objects.publish(out)
        return read_back(list(out.glob("base/*")))

    def write_shard(number: int, batch: pa.RecordBatch) -> str:
        path = out / f"part-{number:05}.arrow"
        with pa.ipc.new_file(str(path), batch.schema) as writer:
            writer.write_batch(batch)
        digest = hashlib.sha256(pa.memory_map(str(path)).read_buffer()).hexdigest()
        _sync(path)
        return digest

    def pyarrow(clock: Clock) -> bool:
        # Twice as many threads as cores, so that no core waits for a sync.
        with ThreadPoolExecutor(2 * CORES) as pool, clock():
            out.mkdir()
            table = objects.table()
            batches = table.to_batches(max_chunksize=len(table) // 15)
            list(pool.map(write_shard, range(len(batches)), batches))
            _sync(out)
        return read_back(list(out.iterdir()))

    def bare(clock: Clock) -> bool:
        with clock():
            out.mkdir()
            objects.vectors.tofile(out / "bytes")
            _sync(out / "bytes")
        return holds_the_vectors([np.fromfile(out / "bytes", np.float32)])

    contestants = {"MVR-Data": ours, "PyArrow, hashlib and fsync": pyarrow, "A synced write alone": bare}
    yield from race("Publish 1 GB from NumPy", contestants)
