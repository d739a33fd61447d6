"""Models' arrays as plain NumPy ones, without importing torch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._inputs import by_id
from ._records import Encoded

_SCALARS = {str, int, float}
_USUAL_DTYPES = {np.dtype(name) for name in ("float16", "float32", "float64")}
# The field of an Encoded that each column of tokens comes from.
_TOKEN_FIELDS = {"token_id": "token_ids", "token": "tokens", "span": "spans", "box": "boxes"}


class Shaped(NamedTuple):
    """An array for each object or, if `axes` is given, one for all."""

    arrays: list[NDArray[Any]]
    axes: int | None = None
    lengths: list[float] | None = None
    # The mask's values, its shape, and the shape of the vectors.
    mask: tuple[list[float], tuple[int, ...], tuple[int, ...]] | None = None
    # Each object's token_columns(). It is empty if no object has tokens.
    tokens: Sequence[list[Any]] = ()


def to_numpy(value: Any) -> NDArray[Any]:
    """Converts to a NumPy array in C order and native byte order, copying only if needed."""
    if type(value) is np.ndarray and value.dtype in _USUAL_DTYPES and value.flags.c_contiguous:
        return value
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


def plain(value: Any) -> Any:
    """Arrays and tensors as lists, at any depth."""
    if type(value) in (list, tuple) and _SCALARS.issuperset(map(type, value)):
        return list(value)
    if hasattr(value, "to_pylist"):
        return value.to_pylist()
    if hasattr(value, "tolist") and getattr(value, "dtype", None) != np.dtype(object):
        return value.tolist()
    if isinstance(value, (str, bytes, Mapping)) or not isinstance(value, Iterable):
        return value
    return [entry if isinstance(entry, (str, int, float)) else plain(entry) for entry in value]


def token_columns(item: Encoded) -> list[tuple[str, list[Any]]]:
    """The column and a copy of each of an object's token fields that is set."""
    columns = []
    for column, name in _TOKEN_FIELDS.items():
        entries = getattr(item, name)
        if entries is None:
            continue
        entries = plain(entries)
        if not isinstance(entries, list):
            raise TypeError(f"{name} must have an entry for each vector, but is a {type(entries).__name__}")
        columns.append((column, entries))
    return columns


def token_batch(column: str, entries: list[Any]) -> Any:
    import pyarrow as pa

    try:
        return pa.record_batch([pa.array(entries)], [column])
    except (pa.ArrowException, OverflowError) as error:
        raise ValueError(f"{_TOKEN_FIELDS[column]} cannot be stored: {error}") from error


def _array_and_tokens(value: Any, must_copy: bool) -> tuple[NDArray[Any], list[Any]]:
    is_encoded = isinstance(value, Encoded)
    array = to_numpy(value.vectors if is_encoded else value)
    return array.copy() if must_copy else array, token_columns(value) if is_encoded else []


def _of_objects(objects: list[tuple[NDArray[Any], list[Any]]]) -> Shaped:
    tokens = [tokens for _, tokens in objects]
    return Shaped([array for array, _ in objects], tokens=tokens if any(tokens) else ())


def _each(values: Iterable[Any]) -> Shaped:
    # A generator may yield one buffer again and again, so each is copied before the next is asked for.
    may_reuse_buffer = not isinstance(values, (list, tuple)) and not hasattr(values, "ndim")
    return _of_objects([_array_and_tokens(value, may_reuse_buffer) for value in values])


def one_by_one(values: Any) -> Shaped:
    if not isinstance(values, Iterable) or isinstance(values, (str, bytes, Mapping)):
        raise TypeError(f"expected a list with a 2-D array or an Encoded for each object, not {type(values).__name__}")
    each = _each(values)
    for position, array in enumerate(each.arrays):
        if array.ndim != 2:
            raise ValueError(f"array {position} has shape {array.shape}; each must be (vectors, dimension)")
    return each


def queries(values: Any) -> tuple[list[str] | None, Shaped]:
    """The IDs, if there are any, and the arrays of `{query_id: array}` or of a list."""
    if not isinstance(values, Mapping):
        return None, one_by_one(values)
    keyed = by_id(values)
    return list(keyed), one_by_one(list(keyed.values()))


def transformed(
    function: Callable[..., Any],
    values: bytearray,
    dtype: str,
    dimension: int,
    lengths: list[int],
    contexts: list[tuple[Any, ...]],
) -> Shaped:
    """What `function` makes of each object in `values`. It may return one buffer again and again.

    `contexts` has each object's further arguments, or is empty.
    """
    matrix = np.frombuffer(values, dtype).reshape(-1, dimension)
    objects, start = [], 0
    for length, context in zip(lengths, contexts or [()] * len(lengths), strict=True):
        array, tokens = _array_and_tokens(function(matrix[start : start + length], *context), must_copy=True)
        if array.ndim != 2:
            raise ValueError(f"the function's result has shape {array.shape}; each must be (vectors, dimension)")
        objects.append((array, tokens))
        start += length
    return _of_objects(objects)


def shaped(objects: int, vectors: Any, lengths: Any, mask: Any) -> Shaped:
    if lengths is not None and mask is not None:
        raise ValueError("give lengths or a mask, not both")
    is_one_array = getattr(vectors, "ndim", 1) > 1
    if isinstance(vectors, Encoded) or (not is_one_array and lengths is None and mask is None):
        return one_by_one(vectors)
    each = Shaped([]) if is_one_array else _each(vectors)
    array = to_numpy(vectors) if is_one_array else np.stack(each.arrays)
    if array.ndim != 3 and (array.ndim != 2 or lengths is None):
        raise ValueError(
            f"the vectors have shape {array.shape}; give a list of 2-D arrays, a 2-D array with lengths, or a 3-D array"
        )
    if array.ndim == 3 and len(array) != objects:
        raise ValueError(f"the array holds {len(array)} objects, but there are {objects} IDs")
    if lengths is not None:
        lengths = to_numpy(lengths)
        if lengths.ndim != 1 or lengths.dtype.kind not in "iuf":
            raise ValueError("lengths must be a list of numbers")
        return Shaped([array], array.ndim, lengths=lengths.tolist(), tokens=each.tokens)
    if mask is not None:
        mask = to_numpy(mask)
        if mask.dtype.kind not in "biuf":
            raise ValueError("a mask must hold numbers or booleans")
        return Shaped([array], array.ndim, mask=(mask.ravel().tolist(), mask.shape, array.shape), tokens=each.tokens)
    return Shaped([array], array.ndim)
