"""Questions, with a model that costs nothing, and searches among some of the objects."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import data
import mvr_data

from .inputs import embedded
from .job import Job

QUESTIONS = 20
K = 10


def _texts(root: Path, ids: list[str]) -> dict[str, str]:
    texts = {name: f"The text of passage {name}. " * 10 for name in ids}
    options = mvr_data.WriterOptions(pack_payloads=True)
    with mvr_data.DatasetPackage.create(root, mvr_data.Manifest.raw("texts"), options) as package:
        for name, text in texts.items():
            package.base_table.append_object(name, text)
    return texts


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    objects, queries = data.objects(1000 * scale, 20, 120), data.objects(QUESTIONS, 32, 32, seed=1)
    package = mvr_data.DatasetPackage.open(embedded(folder / "asked", objects, queries))
    texts = _texts(folder / "texts", objects.ids)
    vectors_of = dict(zip(queries.ids, queries.each(), strict=True))
    searcher = mvr_data.Searcher(folder / "texts", package, lambda asked: [vectors_of[text] for text in asked])
    starts = objects.offsets[:-1]

    def numpy(question: str) -> list[str]:
        scores = np.maximum.reduceat(vectors_of[question] @ objects.vectors.T, starts, axis=1).sum(axis=0)
        return [texts[objects.ids[row]] for row in np.argsort(-scores)[:K]]

    yield Job(
        f"Ask {QUESTIONS} questions in turn, apart from the model",
        "NumPy and a dictionary",
        lambda: [numpy(question) for question in vectors_of],
        lambda: [searcher.ask(question, K) for question in vectors_of],
        answer=lambda tables: [table["text"].to_pylist() for table in tables],
        is_warmed_up=True,
    )

    def among(name: str, ids: list[str]) -> Job:
        def search(only: list[str] | None) -> list[pa.Table]:
            return [mvr_data.search(package, K, [query], only=only) for query in queries.each()]

        def row_counts(tables: list[pa.Table]) -> Any:
            return [len(table) for table in tables]

        return Job(
            f"Search only {name} of the objects, {QUESTIONS} times",
            "Ourselves, among all",
            lambda: search(None),
            lambda: search(ids),
            peer_answer=row_counts,
            answer=row_counts,
            is_warmed_up=True,
        )

    yield among("a hundredth", objects.ids[::100])
    yield among("nine tenths", [name for row, name in enumerate(objects.ids) if row % 10])
