"""Scores windows of objects on a device, and sends back only the pairs that may be in a top k."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from .products import ProductKernel
from .vectors import Vectors

# A block of longer vectors would not fit the fused kernel's shared memory.
_MOST_FUSED_DIMENSIONS = 128
# Triton supports NVIDIA's GPUs from Ampere on.
_LEAST_FUSED_CAPABILITY = (8, 0)
# Bounds are computed for this many pairs at a time, which limits the memory that they take.
_PAIRS_AT_ONCE = 1 << 24


class Kernel(Protocol):
    def scores(self, objects: Vectors) -> Any: ...


@functools.cache
def choose_kernel(device: Any, dimension: int) -> tuple[Callable[[Vectors], Kernel], str | None]:
    """The fastest kernel that runs here, and the cause if a faster one failed."""
    is_nvidia = device.type == "cuda" and torch.version.hip is None
    if (
        not is_nvidia
        or dimension > _MOST_FUSED_DIMENSIONS
        or torch.cuda.get_device_capability(device) < _LEAST_FUSED_CAPABILITY
    ):
        return ProductKernel, None
    one = Vectors(torch.ones(1, dimension, dtype=torch.float16), np.ones(1, np.int64), device)
    try:
        from .fused import FusedKernel

        FusedKernel(one).scores(one)
    except Exception as error:
        # Triton may be absent, and compiles on first use, for which it needs a C compiler and Python's headers.
        cause = str(error).strip().partition("\n")[0]
        return ProductKernel, f"Triton cannot build its kernel ({type(error).__name__}: {cause})"
    return FusedKernel, None


class Scorer:
    """The core's `DeviceScorer`. Float16 values cross as their bits."""

    def __init__(
        self, device: str, query_bits: NDArray[np.uint16], lengths: NDArray[np.int64], errors: NDArray[np.float32]
    ) -> None:
        self._device = torch.device(device)
        self._dimension = query_bits.shape[1]
        with self._plain_arithmetic():
            kernel, _ = choose_kernel(self._device, self._dimension)
            self._kernel = kernel(Vectors(torch.from_numpy(query_bits.view(np.float16)), lengths, self._device))
            self._errors = torch.from_numpy(errors).to(self._device)[:, None]
        self._room: Any = None
        self._started: Any = None

    @contextlib.contextmanager
    def _plain_arithmetic(self) -> Iterator[None]:
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            yield

    def room(self, vectors: int) -> NDArray[np.uint16]:
        # PyTorch reuses pinned memory, but not before the copies from it have ended.
        is_pinned = self._device.type == "cuda"
        self._room = torch.empty(vectors, self._dimension, dtype=torch.float16, device="cpu", pin_memory=is_pinned)
        bits: NDArray[np.uint16] = self._room.numpy().view(np.uint16)
        return bits

    def start(self, lengths: NDArray[np.int64], scales: NDArray[np.float32]) -> None:
        with self._plain_arithmetic():
            # Copied first, since a copy from ordinary memory would wait for the kernel.
            on_device = torch.from_numpy(scales).to(self._device)
            self._started = self._kernel.scores(Vectors(self._room, lengths, self._device)), on_device

    def finish(self, floors: NDArray[np.float32], depth: int) -> tuple[NDArray[Any], ...]:
        """The query, the object and the score of each pair that is left."""
        (scores, scales), self._started = self._started, None
        found = []
        with self._plain_arithmetic():
            on_device = torch.from_numpy(floors).to(self._device)[:, None]
            queries_at_once = max(_PAIRS_AT_ONCE // len(scales), 1)
            for first in range(0, len(scores), queries_at_once):
                some = slice(first, first + queries_at_once)
                queries, objects = _pairs_left(scores[some], self._errors[some], scales, on_device[some], depth)
                found.append((queries + first, objects, scores[some][queries, objects]))
            return tuple(torch.cat(column).cpu().numpy() for column in zip(*found, strict=True))


def _pairs_left(scores: Any, errors: Any, scales: Any, floors: Any, depth: int) -> tuple[Any, ...]:
    upper_bounds = (scores + errors).mul_(scales)
    # Negated, so that a score that is not a number is kept, and the core refuses it.
    is_left = ~(upper_bounds < floors)
    # Finding the best costs more than it saves once the floors are high.
    if is_left.count_nonzero() > depth * len(scores):
        best_lower_bounds = (scores - errors).mul_(scales).topk(depth, sorted=False).values
        is_left &= ~(upper_bounds < best_lower_bounds.amin(dim=1, keepdim=True))
    return tuple(is_left.nonzero(as_tuple=True))
