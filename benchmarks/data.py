"""Seeded inputs."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import mvr_data

DIMENSION = 128
GIGABYTE_OBJECTS = 12_200


@dataclass
class Objects:
    ids: list[str]
    vectors: NDArray[Any]
    lengths: NDArray[np.int64]

    @property
    def offsets(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    def each(self) -> list[NDArray[Any]]:
        return np.split(self.vectors, self.offsets[1:-1])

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


def objects(count: int, fewest: int = 20, most: int = 300, dimension: int = DIMENSION, seed: int = 0) -> Objects:
    """Unit vectors, as ColBERT gives."""
    random = np.random.default_rng(seed)
    lengths = random.integers(fewest, most + 1, count)
    vectors = random.standard_normal((int(lengths.sum()), dimension), np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return Objects([f"doc-{number}" for number in range(count)], vectors, lengths)


def passages(path: Path, count: int) -> Path:
    """JSON Lines with about 340 bytes of text each, as in MS MARCO."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("etaoinshrdlu"), size)) for size in random.integers(2, 9, 5000)]
    prose = " ".join(random.choice(words, 200_000))
    with path.open("w") as lines:
        for number, (start, size) in enumerate(random.integers((0, 130), (len(prose) - 600, 540), (count, 2)).tolist()):
            print(json.dumps({"_id": str(number), "text": f"{number} {prose[start : start + size]}"}), file=lines)
    return path


def values_of(batch: Any) -> NDArray[Any]:
    values: NDArray[Any] = batch["vectors"].flatten().flatten().to_numpy()
    return values
