"""MaxSim in half precision on a PyTorch device. The core turns these scores into bounds, and rescores what is left."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

try:
    import torch
except ImportError:
    raise ImportError("a device needs PyTorch: run `pip install 'mvr-data[torch]'`") from None

if TYPE_CHECKING:
    # The bits of all float16 values, with a row for each vector; and how many vectors each object or query has.
    Halves = tuple[NDArray[np.uint16], NDArray[np.int64]]

# The similarities that are held at once, by kind of device. The core's bounds need sums in float32, which PyTorch
# promises only on these.
_SIMILARITIES = {"cuda": 1 << 29, "cpu": 1 << 22}
# The most query vectors in one matrix product, which leaves room in it for many objects.
_QUERY_VECTORS = 1 << 13


def require_usable(device: str, called: str, usual: str) -> None:
    """Refuses a device that PyTorch does not know or cannot reach. A message calls it `called`."""
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(
            f"{called} {device} cannot be used. PyTorch says: {cause} (The usual devices are {usual}.)"
        ) from None


@contextlib.contextmanager
def _sums_in_float32(kind: str) -> Iterator[None]:
    """Overrides the settings with which PyTorch may add in less than float32, and restores them."""
    settings = torch.backends.cuda.matmul
    names = ("allow_fp16_reduced_precision_reduction", "allow_fp16_accumulation")
    earlier = {name: getattr(settings, name) for name in names if hasattr(settings, name)}
    try:
        for name in earlier:
            setattr(settings, name, False)
        with torch.inference_mode(), torch.autocast(kind, enabled=False):
            yield
    finally:
        for name, value in earlier.items():
            setattr(settings, name, value)


def _tiles(lengths: NDArray[np.int64], most_vectors: int) -> Iterator[NDArray[np.intp]]:
    """Groups objects of similar length, longest first. Each group has about `most_vectors` once it is padded."""
    order = np.argsort(-lengths)
    start = 0
    while start < len(order):
        end = start + max(most_vectors // int(lengths[order[start]]), 1)
        yield order[start:end]
        start = end


class _Vectors:
    """Objects or queries on a device."""

    def __init__(self, halves: Halves, device: str) -> None:
        bits, lengths = halves
        self.values = torch.from_numpy(bits.view(np.float16)).to(device)
        self.lengths = torch.from_numpy(lengths).to(device)
        self.starts = self.lengths.cumsum(0) - self.lengths

    def padded(self, chosen: Any, length: int) -> Any:
        """The chosen objects, padded to `length`. Each repeats its last vector, which cannot change a best match."""
        positions = torch.arange(length, device=self.values.device).minimum(self.lengths[chosen, None] - 1)
        return self.values[self.starts[chosen, None] + positions]


def maxsim(device: str, query_halves: Halves, object_halves: Halves) -> NDArray[np.float32]:
    """The scores, with a row for each object and a column for each query."""
    kind = device.partition(":")[0]
    if kind not in _SIMILARITIES:
        raise ValueError(f"a search runs on cpu, cuda or cuda:N, and not on the device {device!r}")
    require_usable(device, "the device", "cpu, which needs no GPU, and cuda")
    object_lengths = object_halves[1]
    with _sums_in_float32(kind):
        queries = _Vectors(query_halves, device)
        objects = _Vectors(object_halves, device)
        query_of_vector = torch.repeat_interleave(queries.lengths)
        blocks = list(zip(queries.values.split(_QUERY_VECTORS), query_of_vector.split(_QUERY_VECTORS), strict=True))
        scores = torch.empty(len(object_lengths), len(queries.lengths), dtype=torch.float32, device=device)
        for tile in _tiles(object_lengths, _SIMILARITIES[kind] // min(len(queries.values), _QUERY_VECTORS)):
            chosen = torch.from_numpy(tile).to(device)
            padded = objects.padded(chosen, int(object_lengths[tile[0]]))
            sums = scores.new_zeros(len(tile), len(queries.lengths))
            for vectors, owners in blocks:
                best_matches = (padded @ vectors.T).amax(dim=1)
                sums.index_add_(1, owners, best_matches.float())
            scores[chosen] = sums
        result: NDArray[np.float32] = scores.cpu().numpy()
    return result
