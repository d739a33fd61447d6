"""MaxSim from PyTorch's matrix products, for any device and dimension."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .vectors import Vectors

# The values that a tile of objects and its similarities may each have, by kind of device.
_TILE_VALUES = {"cuda": 1 << 29, "cpu": 1 << 22}
_SMALLEST_TILE_VALUES = 1 << 16
# The most query vectors in one matrix product, which leaves room in it for many objects.
_QUERY_VECTORS = 1 << 13
# Padding a vector takes two positions of 64 bits, which is the room of this many values.
_VALUES_FOR_POSITIONS = 8

# The settings with which PyTorch may add in less than float32. They belong to the process, and not to a thread.
_HALF_SUMS = ("allow_fp16_reduced_precision_reduction", "allow_fp16_accumulation")
_SETTINGS_LOCK = threading.Lock()


def _half_sums_turned_on() -> list[str]:
    return [name for name in _HALF_SUMS if getattr(torch.backends.cuda.matmul, name, False)]


def _product(left: Any, right: Any) -> Any:
    """A matrix product whose sums have at least float32's precision, whatever other threads set meanwhile."""
    with _SETTINGS_LOCK:
        turned_on = _half_sums_turned_on()
        try:
            for name in turned_on:
                setattr(torch.backends.cuda.matmul, name, False)
            product = left @ right
            is_sound = not _half_sums_turned_on()
        finally:
            for name in turned_on:
                setattr(torch.backends.cuda.matmul, name, True)
    # No setting lowers the precision of float64.
    return product if is_sound else left.double() @ right.double()


def _tiles(lengths: NDArray[np.int64], most_vectors: int) -> Iterator[tuple[int, int]]:
    """Cuts objects that come longest first. Padding at most doubles a tile, and keeps it within `most_vectors`."""
    rising = -lengths
    start = 0
    while start < len(lengths):
        longest = int(lengths[start])
        end_of_similar = int(np.searchsorted(rising, -longest / 2, side="right"))
        end = min(start + max(most_vectors // longest, 1), end_of_similar)
        yield start, end
        start = end


class ProductKernel:
    def __init__(self, queries: Vectors) -> None:
        self._query_count = queries.count
        owners = torch.repeat_interleave(queries.lengths)
        self._blocks = list(zip(queries.values.split(_QUERY_VECTORS), owners.split(_QUERY_VECTORS), strict=True))
        self._tile_values = _TILE_VALUES[queries.values.device.type]

    def scores(self, objects: Vectors) -> Any:
        """A row for each query, and a column for each object. The objects come longest first."""
        while self._tile_values > _SMALLEST_TILE_VALUES:
            try:
                return self._scores_in_tiles(objects)
            except torch.cuda.OutOfMemoryError:
                # Other work may hold most of the device's memory.
                self._tile_values //= 4
        return self._scores_in_tiles(objects)

    def _scores_in_tiles(self, objects: Vectors) -> Any:
        device = objects.values.device
        values_for_each_vector = max(len(self._blocks[0][0]), objects.values.shape[1] + _VALUES_FOR_POSITIONS)
        most_vectors = max(self._tile_values // values_for_each_vector, 1)
        scores = torch.zeros(self._query_count, objects.count, dtype=torch.float32, device=device)
        for start, end in _tiles(objects.host_lengths, most_vectors):
            chosen = torch.arange(start, end, device=device)[:, None]
            # Only an object that is longer than a tile has several pieces.
            pieces = torch.arange(int(objects.host_lengths[start]), device=device).split(most_vectors)
            whole = objects.values[objects.rows(chosen, pieces[0])] if len(pieces) == 1 else None
            for vectors, owners in self._blocks:
                padded = (objects.values[objects.rows(chosen, piece)] for piece in pieces) if whole is None else [whole]
                best_of_pieces = (_product(each, vectors.T).amax(dim=1).float() for each in padded)
                scores[:, start:end].index_add_(0, owners, functools.reduce(torch.maximum, best_of_pieces).T)
        return scores
