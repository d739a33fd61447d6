"""Models' arrays as plain NumPy ones, without importing torch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Shaped(NamedTuple):
    """An array for each object or, if `axes` is given, one for all."""

    arrays: list[NDArray[Any]]
    axes: int | None = None
    lengths: list[float] | None = None
    # The mask's values, its shape, and the shape of the vectors.
    mask: tuple[list[float], tuple[int, ...], tuple[int, ...]] | None = None


def to_numpy(value: Any) -> NDArray[Any]:
    """Converts to a NumPy array in C order and native byte order, copying only if needed."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if "bfloat16" in str(value.dtype) else value).numpy()
    if np.ma.is_masked(value):
        raise TypeError("a masked array's mask would be lost; pass its data, and the mask as mask=")
    array = np.asarray(value)
    if array.dtype == object and array.ndim == 1 and len(array) and isinstance(array[0], np.ndarray):
        # PyArrow, and so pandas and Ray, give a list of vectors as an array of arrays.
        array = np.stack(list(array))
    dtype = np.dtype(np.float32) if array.dtype.name == "bfloat16" else array.dtype.newbyteorder("=")
    return np.asarray(array, dtype, order="C")


def _each_to_numpy(values: Iterable[Any]) -> list[NDArray[Any]]:
    if isinstance(values, (list, tuple)) or hasattr(values, "ndim"):
        return [to_numpy(value) for value in values]
    # A generator may yield one buffer again and again, so each is copied before the next is asked for.
    return [to_numpy(value).copy() for value in values]


def matrices(values: Any) -> list[NDArray[Any]]:
    if not isinstance(values, Iterable) or isinstance(values, (str, bytes, Mapping)):
        raise TypeError(f"expected a 2-D array for each object, not a {type(values).__name__}")
    arrays = _each_to_numpy(values)
    for position, array in enumerate(arrays):
        if array.ndim != 2:
            raise ValueError(f"array {position} has shape {array.shape}; each must be (vectors, dimension)")
    return arrays


def shaped(objects: int, vectors: Any, lengths: Any, mask: Any) -> Shaped:
    if lengths is not None and mask is not None:
        raise ValueError("give lengths or a mask, not both")
    is_one_array = getattr(vectors, "ndim", 1) > 1
    if not is_one_array and lengths is None and mask is None:
        return Shaped(matrices(vectors))
    array = to_numpy(vectors) if is_one_array else np.stack(_each_to_numpy(vectors))
    if array.ndim != 3 and (array.ndim != 2 or lengths is None):
        raise ValueError(
            f"the vectors have shape {array.shape}; give a list of 2-D arrays, a 2-D array with lengths, or a 3-D array"
        )
    if array.ndim == 3 and len(array) != objects:
        raise ValueError(f"the array holds {len(array)} objects, and there are {objects} IDs")
    if lengths is not None:
        lengths = to_numpy(lengths)
        if lengths.ndim != 1 or lengths.dtype.kind not in "iuf":
            raise ValueError("lengths must be a list of numbers")
        return Shaped([array], array.ndim, lengths=lengths.tolist())
    if mask is not None:
        mask = to_numpy(mask)
        if mask.dtype.kind not in "biuf":
            raise ValueError("a mask must hold numbers or booleans")
        return Shaped([array], array.ndim, mask=(mask.ravel().tolist(), mask.shape, array.shape))
    return Shaped([array], array.ndim)
