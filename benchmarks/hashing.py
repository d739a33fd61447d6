"""Verifying and publishing."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import data
import mvr_data
from harness import Clock, Contestant, compare

# Clears the processor's SHA bit for OpenSSL, which rhash calls too.
NO_SHA_EXTENSIONS = {"OPENSSL_ia32cap": ":~0x20000000", "MVR_DATA_SHA_LANES": "1"}


def _sealed(root: Path) -> set[str]:
    return {line.split()[0] for line in (root / "checksums.sha256").read_text().splitlines()}


def _verifiers(root: Path, environment: dict[str, str]) -> dict[str, Contestant]:
    def ours(clock: Clock) -> bool:
        os.environ.update(environment)
        with clock():
            return mvr_data.Checksum.verify(root) == (root / "package.sha256").read_text().strip()

    def rhash(clock: Clock) -> bool:
        os.environ.update(environment)
        with clock():
            command = ["rhash", "--sha256", "--check", "--skip-ok", "checksums.sha256"]
            return subprocess.run(command, cwd=root, capture_output=True).returncode == 0

    def openssl(clock: Clock) -> bool:
        os.environ.update(environment)
        files = [*sorted(root.glob("base/*")), root / "manifest.json"]
        with clock():
            commands = [["openssl", "sha256", "-r", *map(str, files[half::2])] for half in range(2)]
            running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
            lines = [line for process in running for line in process.communicate()[0].splitlines()]
        return {line.split()[0] for line in lines} == _sealed(root)

    has_payloads = mvr_data.Manifest.load(root).vector_config() is None
    return {"MVR-Data": ours, "`rhash`": rhash} | ({} if has_payloads else {"two `openssl` processes": openssl})


def verify(folder: Path) -> None:
    objects = data.objects(data.GIGABYTE_OBJECTS + 600)
    shards, random = objects.publish(folder / "shards"), np.random.default_rng(0)
    with mvr_data.DatasetPackage.create(folder / "payloads", mvr_data.Manifest.raw("bench")) as package:
        for number in range(50_000):
            package.base_table.append_object(str(number), {"content": random.bytes(4096)})
    for suffix, environment in {"": {}, ", SHA extensions off": NO_SHA_EXTENSIONS}.items():
        job = f"Verify {len(list(shards.glob('base/*')))} shards{suffix}"
        compare(job, _verifiers(shards, environment), objects.vectors.nbytes / 1e9, "GB/s")
        compare(f"Verify 50,000 payloads{suffix}", _verifiers(folder / "payloads", environment), 50_000, "files/s")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def publish(folder: Path) -> None:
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

    def pyarrow(clock: Clock) -> bool:
        with clock():
            out.mkdir()
            table, digests = objects.table(), []
            for number, batch in enumerate(table.to_batches(max_chunksize=len(table) // 15)):
                path = out / f"part-{number:05}.arrow"
                with pa.ipc.new_file(str(path), table.schema) as writer:
                    writer.write_batch(batch)
                digests.append(hashlib.sha256(pa.memory_map(str(path)).read_buffer()).hexdigest())
                _sync(path)
            _sync(out)
        return read_back(list(out.iterdir()))

    def bare(clock: Clock) -> bool:
        with clock():
            out.mkdir()
            objects.vectors.tofile(out / "bytes")
            _sync(out / "bytes")
        return holds_the_vectors([np.fromfile(out / "bytes", np.float32)])

    contestants = {"MVR-Data": ours, "PyArrow, hashlib and fsync": pyarrow, "a synced write alone": bare}
    compare("Publish from NumPy", dict(contestants), objects.vectors.nbytes / 1e9, "GB/s")
