"""Verifying, validating, inspecting, comparing and archiving packages."""

from __future__ import annotations

import hashlib
import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import data
import mvr_data

from .inputs import embedded, read_arrow, short_objects
from .job import OUT, Job


def _base(root: Path) -> pa.Table:
    return pa.concat_tables(map(read_arrow, sorted(root.glob("base/*"))))


def _is_intact(root: Path) -> bool:
    lines = (line.split() for line in (root / "checksums.sha256").read_text().splitlines())
    return all(hashlib.sha256(pa.memory_map(str(root / name)).read_buffer()).hexdigest() == sum for sum, name in lines)


def _is_valid(root: Path) -> bool:
    base = _base(root)
    are_finite = all(np.isfinite(data.values_of(batch)).all() for batch in base.to_batches())
    return _is_intact(root) and are_finite and len(pc.unique(base["object_id"])) == len(base)


def _statistics(root: Path) -> int:
    base = _base(root)
    np.percentile(pc.list_value_length(base["vectors"]), [0, 50, 100])
    for batch in base.to_batches():
        np.linalg.norm(data.values_of(batch).reshape(-1, data.DIMENSION), axis=1).mean()
    return len(base)


def _archives(root: Path, out: Path) -> Iterator[Job]:
    archive, digest = root.with_suffix(".tar.zst"), mvr_data.Checksum.verify(root)
    mvr_data.pack(root, archive)

    def tar(*arguments: Any) -> None:
        subprocess.run(["tar", "--use-compress-program", "zstd -T0", *arguments], check=True)

    def unpacked_digest(_: Any) -> Any:
        return mvr_data.unpack(out / "package.tar.zst", out / "package").digest

    def tar_and_check() -> bool:
        tar("-cf", out / "package.tar.zst", "-C", root.parent, root.name)
        return _is_intact(root)

    def untar_and_check() -> bool:
        tar("-xf", archive, "-C", out)
        return _is_intact(next(out.rglob("manifest.json")).parent)

    yield Job(
        "`pack`",
        "`tar`, `zstd` and hashlib",
        tar_and_check,
        lambda: mvr_data.pack(root, out / "package.tar.zst"),
        ["pack", root, out / "package.tar.zst"],
        answer=lambda result: unpacked_digest(result) == digest,
    )
    yield Job(
        "`unpack`",
        "`tar`, `zstd` and hashlib",
        untar_and_check,
        lambda: mvr_data.unpack(archive, out / "package"),
        ["unpack", archive, out / "package"],
        answer=lambda _: mvr_data.Checksum.verify(out / "package") == digest,
    )


def _indexing(folder: Path, scale: int) -> Job:
    out, root = folder / OUT, embedded(folder / "short", short_objects(30_000 * scale))

    def sort_ids() -> bool:
        copy = Path(shutil.copytree(root, out / "package"))
        ids = _base(copy)["object_id"]
        np.save(out / "order.npy", pc.sort_indices(ids))
        return _is_intact(copy)

    def index() -> Any:
        return mvr_data.index(shutil.copytree(root, out / "package"))

    return Job(
        "Copy a package, and `index` it",
        "PyArrow and hashlib",
        sort_ids,
        index,
        answer=lambda _: "index" in (out / "package/checksums.sha256").read_text(),
    )


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    objects = data.objects(1000 * scale, 20, 120)
    root, twin = embedded(folder / "package", objects), embedded(folder / "twin", objects, shard_bytes=48 << 20)
    digest = (root / "package.sha256").read_text().strip()
    yield Job(
        "`checksum`",
        "hashlib",
        lambda: _is_intact(root),
        lambda: mvr_data.Checksum.verify(root),
        ["checksum", root],
        answer=lambda printed: digest in printed,
    )
    yield Job(
        "`validate --detail`",
        "hashlib, NumPy and PyArrow",
        lambda: _is_valid(root),
        lambda: mvr_data.validate(root, detail=True).valid,
        ["validate", root, "--detail", "--json"],
        command_answer=lambda printed: json.loads(printed)["valid"],
    )
    yield Job(
        "`inspect --stats`",
        "NumPy and PyArrow",
        lambda: _statistics(root),
        lambda: mvr_data.inspect(root, stats=True)["tables"]["base"]["rows"],
        ["inspect", root, "--stats", "--json"],
        command_answer=lambda printed: json.loads(printed)["tables"]["base"]["rows"],
    )
    yield Job(
        "`diff`",
        "PyArrow",
        lambda: _base(root).equals(_base(twin)),
        lambda: mvr_data.diff(root, twin)["same"],
        ["diff", root, twin, "--json"],
        command_answer=lambda printed: json.loads(printed)["same"],
    )
    yield from _archives(root, folder / OUT)
    yield _indexing(folder, scale)
