"""Writing packages from Python. The peers hash and sync what they write."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import data
import mvr_data

from .inputs import last_text, read_arrow, seal, short_objects, summary, summary_of_package, write_arrow
from .job import OUT, Job

TOKENS = 40


def _creating(root: Path, manifest: mvr_data.Manifest, fill: Callable[[mvr_data.DataTable], Any]) -> Callable[[], None]:
    def create() -> None:
        with mvr_data.DatasetPackage.create(root, manifest, mvr_data.WriterOptions(pack_payloads=True)) as package:
            fill(package.base_table)

    return create


def _vectors(out: Path, scale: int) -> Iterator[Job]:
    objects = short_objects(10_000 * scale)
    each, in_arrow = objects.each(), objects.table()
    manifest = mvr_data.Manifest.embedded("bench", objects.vectors.shape[1], "float32")

    def save(arrays: list[Any]) -> None:
        np.save(out / "vectors.npy", np.concatenate(arrays))
        np.save(out / "lengths.npy", [len(array) for array in arrays])
        (out / "ids.txt").write_text("\n".join(objects.ids))
        seal(out)

    def one_at_a_time(table: mvr_data.DataTable) -> None:
        for name, vectors in zip(objects.ids, each, strict=True):
            table.append_vectors([name], [vectors])

    fills: dict[str, Callable[[mvr_data.DataTable], Any]] = {
        "`append_vectors`, one short object at a time": one_at_a_time,
        "`append_vectors` of a list of short objects": lambda table: table.append_vectors(objects.ids, each),
        "`write_table` of short objects": lambda table: table.write_table(in_arrow),
    }
    for name, fill in fills.items():
        yield Job(
            name,
            "NumPy",
            lambda: save(each),
            _creating(out / "package", manifest, fill),
            peer_answer=lambda _: summary([np.load(out / "vectors.npy")]),
            answer=lambda _: summary_of_package(out / "package"),
        )


def _texts(folder: Path, scale: int) -> Iterator[Job]:
    out, corpus = folder / OUT, data.passages(folder / "corpus.jsonl", 5000 * scale)
    passages = data.read_passages(corpus).to_pydict()

    def save() -> None:
        write_arrow(pa.table(passages), out / "texts")
        seal(out)

    def one_at_a_time(table: mvr_data.DataTable) -> None:
        for name, text in zip(passages["_id"], passages["text"], strict=True):
            table.append_object(name, text)

    yield Job(
        "`append_object`, packed",
        "PyArrow",
        save,
        _creating(out / "package", mvr_data.Manifest.raw("bench"), one_at_a_time),
        peer_answer=lambda _: data.last_passage(read_arrow(out / "texts")),
        answer=lambda _: last_text(out / "package"),
    )

    mvr_data.import_collection(folder / "raw", corpus, pack_payloads=True)
    word_vectors = data.objects(1, 1000, 1000, dimension=32).vectors

    def encode(text: str) -> mvr_data.Encoded:
        """It costs next to nothing, so that all else shows."""
        words = text.split()[:TOKENS]
        numbers = np.arange(len(words)) + len(text)
        return mvr_data.Encoded(word_vectors[numbers], numbers, words)

    def embed(with_tokens: bool) -> None:
        encoded = [encode(text) for text in passages["text"]]
        np.save(out / "vectors.npy", np.concatenate([each.vectors for each in encoded]))
        if with_tokens:
            np.save(out / "token_ids.npy", np.concatenate([each.token_ids for each in encoded]))
            write_arrow(pa.table({"tokens": [each.tokens for each in encoded]}), out / "tokens")
        seal(out)

    def embedding(name: str, with_tokens: bool, of_text: Callable[[str], Any]) -> Job:
        return Job(
            name,
            "NumPy and PyArrow",
            lambda: embed(with_tokens),
            lambda: mvr_data.embed(folder / "raw", out / "package", lambda batch, _: [of_text(o.text) for o in batch]),
            peer_answer=lambda _: summary([np.load(out / "vectors.npy")]),
            answer=lambda _: summary_of_package(out / "package"),
        )

    yield embedding("`embed` under a trivial encoder", False, lambda text: encode(text).vectors)
    yield embedding("`embed` with tokens, under a trivial encoder", True, encode)


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    yield from _vectors(folder / OUT, scale)
    yield from _texts(folder, scale)
