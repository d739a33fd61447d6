"""Seeded inputs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json
from numpy.typing import NDArray

import mvr_data

DIMENSION = 128
GIGABYTE_OBJECTS = 12_200

# The settings of `like_colbert`.
WORDS = 30_000
ZIPF_OFFSET = 10
THEMES = 32
QUERY_WORDS = 16
TOPIC_WEIGHT = 0.7
NOISE_WEIGHT = 0.5
# The settings of `unanswered_queries`.
FOREIGN_WEIGHT = 1.5
STRAY_TOPIC_WEIGHT = 0.4


@dataclass
class Objects:
    ids: list[str]
    vectors: NDArray[Any]
    lengths: NDArray[np.int64]
    # Each vector's token ID, if it stands for a word.
    words: NDArray[np.int64] | None = None

    @property
    def offsets(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    def each(self) -> list[NDArray[Any]]:
        return np.split(self.vectors, self.offsets[1:-1])

    def first(self, count: int) -> Objects:
        return Objects(self.ids[:count], self.vectors[: self.offsets[count]], self.lengths[:count])

    @staticmethod
    def joined(parts: Sequence[Objects]) -> Objects:
        lengths = np.concatenate([part.lengths for part in parts])
        return Objects(_ids(len(lengths)), np.concatenate([part.vectors for part in parts]), lengths)

    def table(self) -> pa.Table:
        vectors = pa.FixedSizeListArray.from_arrays(pa.array(self.vectors.reshape(-1)), self.vectors.shape[1])
        return pa.table(
            {
                "object_id": self.ids,
                "vectors": pa.LargeListArray.from_arrays(pa.array(self.offsets, pa.int64()), vectors),
            }
        )

    def publish(self, root: Path) -> Path:
        manifest = mvr_data.Manifest.embedded("bench", self.vectors.shape[1], self.vectors.dtype)
        with mvr_data.DatasetPackage.create(root, manifest) as package:
            package.base_table.append_vectors(self.ids, self.vectors, self.lengths)
        return root


def _ids(count: int) -> list[str]:
    return [f"doc-{number}" for number in range(count)]


def objects(count: int, fewest: int = 20, most: int = 300, dimension: int = DIMENSION, seed: int = 0) -> Objects:
    """Unit vectors in Gaussian directions. All objects of one length score about the same for any query."""
    random = np.random.default_rng(seed)
    lengths = random.integers(fewest, most + 1, count)
    return _unit_objects(random.standard_normal((int(lengths.sum()), dimension), np.float32), lengths)


def _unit_objects(vectors: NDArray[np.float32], lengths: NDArray[np.int64]) -> Objects:
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return Objects(_ids(len(lengths)), vectors, lengths)


def like_colbert(
    count: int, queries: int, fewest: int = 20, most: int = 300, query_vectors: int = 32, part: int = 0
) -> tuple[Objects, Objects]:
    """Objects and queries whose scores spread as ColBERT's do. `survivors.py` checks that against real vectors.

    A vector is the sum of its word's direction, its text's topic and noise. Words follow Zipf's law. A query has the
    topic of one object, and repeats a few of that object's words. Each `part` has other texts of the same words.
    """
    random = np.random.default_rng(0)
    word_directions = random.standard_normal((WORDS, DIMENSION), np.float32)
    if part:
        random = np.random.default_rng(part)
    # Topics are mixtures of a few themes, so that some are near each other.
    topics = random.standard_normal((count, THEMES), np.float32) @ word_directions[-THEMES:] / np.float32(THEMES**0.5)

    def in_context(words: NDArray[np.int64], texts: NDArray[np.int64], lengths: NDArray[np.int64]) -> Objects:
        vectors = NOISE_WEIGHT * random.standard_normal((len(words), DIMENSION), np.float32)
        vectors += word_directions[words]
        vectors += np.repeat(TOPIC_WEIGHT * topics[texts], lengths, axis=0)
        return replace(_unit_objects(vectors, lengths), words=words)

    lengths = random.integers(fewest, most + 1, count)
    frequencies = 1 / np.arange(ZIPF_OFFSET, ZIPF_OFFSET + WORDS)
    words = random.choice(WORDS, lengths.sum(), p=frequencies / frequencies.sum())
    objects = in_context(words, np.arange(count), lengths)

    sources = random.integers(0, count, queries)
    positions = objects.offsets[sources, None] + random.integers(0, lengths[sources, None], (queries, QUERY_WORDS))
    query_words = words[positions][:, np.arange(query_vectors) % QUERY_WORDS]
    return objects, in_context(query_words.ravel(), sources, np.full(queries, query_vectors))


def unanswered_queries(count: int, query_vectors: int = 32) -> Objects:
    """Queries that no object of `like_colbert` answers well, since their words are of another vocabulary.

    Each word is only partly like a known one. `recall.py` checks that they are as hard as real ones.
    """
    random = np.random.default_rng(1 << 32)
    known = np.random.default_rng(0).standard_normal((WORDS, DIMENSION), np.float32)
    words = known[random.integers(0, WORDS, (count, QUERY_WORDS))]
    words += FOREIGN_WEIGHT * random.standard_normal(words.shape, np.float32)
    topics = random.standard_normal((count, 1, THEMES), np.float32) @ known[-THEMES:] / np.float32(THEMES**0.5)
    vectors = words[:, np.arange(query_vectors) % QUERY_WORDS] + STRAY_TOPIC_WEIGHT * topics
    return _unit_objects(vectors.reshape(-1, DIMENSION).astype(np.float32), np.full(count, query_vectors))


def passages(path: Path, count: int) -> Path:
    """JSON Lines with about 340 bytes of text each, as in MS MARCO."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("etaoinshrdlu"), size)) for size in random.integers(2, 9, 5000)]
    prose = " ".join(random.choice(words, 200_000))
    with path.open("w") as lines:
        for number, (start, size) in enumerate(random.integers((0, 130), (len(prose) - 600, 540), (count, 2)).tolist()):
            print(json.dumps({"_id": str(number), "text": f"{number} {prose[start : start + size]}"}), file=lines)
    return path


def read_passages(path: Path) -> pa.Table:
    return pyarrow.json.read_json(str(path))


def last_passage(table: pa.Table) -> list[str]:
    """The number of passages, and the ID and text of the last."""
    return [str(len(table)), table["_id"][-1].as_py(), table["text"][-1].as_py()]


def values_of(batch: Any) -> NDArray[Any]:
    values: NDArray[Any] = batch["vectors"].flatten().flatten().to_numpy()
    return values
