"""Converting, transforming, merging and exporting. Peers that write vectors hash and sync them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

import data
import mvr_data

from .inputs import embedded, last_text, seal, short_objects, summary, summary_of_package, summary_of_table
from .job import OUT, Job


def _shortened(vectors: NDArray[Any]) -> NDArray[Any]:
    shortened: NDArray[Any] = vectors[:, :64] / np.linalg.norm(vectors[:, :64], axis=1, keepdims=True)
    return shortened


def _of_vectors(name: str, out: Path, peer: Callable[[], NDArray[Any]], **ours: Any) -> Job:
    def save() -> None:
        np.save(out / "vectors.npy", peer())
        seal(out)

    return Job(
        name,
        "NumPy",
        save,
        peer_answer=lambda _: summary([np.load(out / "vectors.npy")]),
        answer=lambda _: summary_of_package(out / "package"),
        **ours,
    )


def _converting(folder: Path, scale: int) -> Iterator[Job]:
    out, objects = folder / OUT, data.objects(1000 * scale, 20, 120)
    root, vectors = embedded(folder / "floats", objects), objects.vectors

    def converting(option: str, value: Any, peer: Callable[[], NDArray[Any]]) -> Job:
        return _of_vectors(
            f"`convert --{option} {value}`",
            out,
            peer,
            python=lambda: mvr_data.convert(root, out / "package", **{option: value}),
            command=["convert", root, out / "package", f"--{option}", value],
        )

    yield converting("dtype", "float16", lambda: vectors.astype(np.float16))
    yield converting("dimensions", 64, lambda: _shortened(vectors))
    yield converting("quantize", "int8", lambda: np.rint(vectors * (127 / np.abs(vectors).max())).astype(np.int8))
    yield converting("quantize", "binary", lambda: np.packbits(vectors > 0, axis=1))

    halves = [objects.first(len(objects.ids) // 2), data.objects(len(objects.ids) // 2, 20, 120, seed=1)]
    halves[1].ids = [f"other-{name}" for name in halves[1].ids]
    parts = [embedded(folder / f"half-{number}", half) for number, half in enumerate(halves)]
    yield _of_vectors(
        "`merge` of vectors",
        out,
        lambda: np.concatenate([half.vectors for half in halves]),
        python=lambda: mvr_data.merge(out / "package", parts),
        command=["merge", out / "package", *parts],
    )
    yield Job(
        "`export --to npy`",
        "NumPy, unsynced",
        lambda: np.save(out / "base.npy", vectors),
        lambda: mvr_data.export(root, out / "npy", "npy"),
        ["export", root, out / "npy", "--to", "npy"],
        peer_answer=lambda _: summary([np.load(out / "base.npy")]),
        answer=lambda _: summary([np.load(out / "npy/base.npy")]),
    )
    yield Job(
        "`export --to parquet`",
        "PyArrow, unsynced",
        lambda: pq.write_table(objects.table(), out / "base.parquet", use_dictionary=False),
        lambda: mvr_data.export(root, out / "parquet", "parquet"),
        ["export", root, out / "parquet", "--to", "parquet"],
        peer_answer=lambda _: summary_of_table(pq.read_table(out / "base.parquet")),
        answer=lambda _: summary_of_table(pq.read_table(sorted((out / "parquet").rglob("base*.parquet")))),
    )

    short = short_objects(10_000 * scale)
    short_root = embedded(folder / "short", short)
    yield _of_vectors(
        "`transform` of short objects",
        out,
        lambda: np.concatenate([2 * each for each in short.each()]),
        python=lambda: mvr_data.transform(short_root, out / "package", lambda each: 2 * each),
    )


def _copying_texts(folder: Path, scale: int) -> Iterator[Job]:
    out, root, corpus = folder / OUT, folder / "raw", data.passages(folder / "corpus.jsonl", 50_000 * scale)
    mvr_data.import_collection(root, corpus, pack_payloads=True)
    lines, halves = corpus.read_text().splitlines(keepends=True), [folder / "first", folder / "second"]
    for half, its_lines in zip(halves, (lines[: len(lines) // 2], lines[len(lines) // 2 :]), strict=True):
        half.with_suffix(".jsonl").write_text("".join(its_lines))
        mvr_data.import_collection(half, half.with_suffix(".jsonl"), pack_payloads=True)
    beside_importing: dict[str, Any] = {
        "peer_name": "Our own import of it",
        "peer": lambda: mvr_data.import_collection(out / "package", corpus, pack_payloads=True),
        "peer_answer": lambda _: last_text(out / "package"),
        "answer": lambda _: last_text(out / "package"),
    }
    yield Job(
        "`convert` of a packed Raw package",
        python=lambda: mvr_data.convert(root, out / "package", pack_payloads=True),
        command=["convert", root, out / "package", "--pack-payloads"],
        **beside_importing,
    )
    yield Job(
        "`merge` of packed Raw packages",
        python=lambda: mvr_data.merge(out / "package", halves, pack_payloads=True),
        command=["merge", out / "package", *halves, "--pack-payloads"],
        **beside_importing,
    )

    def sample() -> int:
        chosen = np.sort(np.random.default_rng(0).choice(len(lines), len(lines) // 10, replace=False))
        pq.write_table(data.read_passages(corpus).take(chosen), out / "sample.parquet")
        return len(chosen)

    yield Job(
        "`convert --sample` of a tenth",
        "PyArrow, unsynced",
        sample,
        lambda: mvr_data.convert(root, out / "package", sample=len(lines) // 10, pack_payloads=True),
        ["convert", root, out / "package", "--sample", len(lines) // 10, "--pack-payloads"],
        answer=lambda _: len(mvr_data.DatasetPackage.open(out / "package").base_table),
    )

    passages = data.read_passages(corpus)
    yield Job(
        "`export --to beir`",
        "Python, unsynced",
        lambda: (out / "corpus.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in passages.to_pylist())),
        lambda: mvr_data.export(root, out / "beir", "beir"),
        ["export", root, out / "beir", "--to", "beir"],
        peer_answer=lambda _: data.last_passage(data.read_passages(out / "corpus.jsonl")),
        answer=lambda _: data.last_passage(data.read_passages(out / "beir/corpus.jsonl")),
    )


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    yield from _converting(folder, scale)
    yield from _copying_texts(folder, scale)
