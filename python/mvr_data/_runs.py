"""Runs: from what an index returned, from a file, and to a file."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _native
from ._inputs import id_text, ordered_id_list
from ._reports import result, warn

if TYPE_CHECKING:
    import pyarrow as pa

    from ._native import Package
    from ._types import Codes, Roles, Run, StrPath

_Entry = TypeVar("_Entry")
_PADDING = -1


def _lists(name: str, given: Any, convert: Callable[[Any], _Entry], as_it_is: type | None = None) -> list[list[_Entry]]:
    """Nested lists, arrays or tensors, as a list for each query. Entries of the type `as_it_is` need no `convert`."""
    from ._arrays import plain

    lists = plain(given)
    if not isinstance(lists, list) or not all(isinstance(entries, list) for entries in lists):
        raise TypeError(f"{name} must have a list for each query")
    return [entries if {*map(type, entries)} == {as_it_is} else [*map(convert, entries)] for entries in lists]


def _matrix(given: Any, dtype: str) -> Any:
    """A 2-D array or tensor of numbers as `dtype`, if that holds its values. Otherwise None."""
    import numpy as np

    from ._arrays import to_numpy

    if type(given) is not np.ndarray and not hasattr(given, "detach"):
        return None
    array = to_numpy(given) if given.ndim == 2 else None
    if array is None or array.dtype.kind not in "iuf" or not np.can_cast(array.dtype, dtype):
        return None
    return array.astype(dtype, copy=False)


def _row(entry: Any) -> int:
    if isinstance(entry, bool) or not hasattr(entry, "__index__"):
        raise TypeError(f"a row is an integer, not {entry!r}; give IDs as ids=, and scores as scores=")
    row = operator.index(entry)
    if row.bit_length() >= 64:
        raise ValueError(f"base has no row {row}")
    return row


def make_run(
    package: Package,
    *,
    rows: Any = None,
    ids: Any = None,
    scores: Any = None,
    distances: Any = None,
    query_ids: Iterable[str | int] | None = None,
    allow: Codes = (),
) -> pa.Table:
    """Makes a run, as search() gives one, of what an index returned.

    Each argument has a list for each query, as nested lists, arrays or tensors. A row or ID that the package lacks is
    refused. The -1 or None with which indexes pad is skipped.

    Args:
        package: The package that the index was built from.
        rows: The results, as rows of base that are counted from 0; or else
        ids: their IDs.
        scores: Their scores, of which higher is better; or else
        distances: their distances, of which lower is better.
        query_ids: The query of each list; by default all the package's, in order.
        allow: The codes of the doubts in spite of which it goes on.
    """
    if (rows is None) == (ids is None) or (scores is None) == (distances is None):
        raise ValueError("give either rows= or ids=, and either scores= or distances=")
    hits: Any
    if ids is not None:
        hits = _lists("ids", ids, lambda name: id_text(_PADDING if name is None else name), str)
    elif (hits := _matrix(rows, "int64")) is None:
        # Each row is checked, since an int may be too large.
        hits = _lists("rows", rows, lambda row: _PADDING if row is None else _row(row))
    name, given = ("scores", scores) if distances is None else ("distances", distances)
    if (numbers := _matrix(given, "float64")) is None:
        numbers = _lists(name, given, lambda number: math.nan if number is None else float(number), float)
    queries = None if query_ids is None else ordered_id_list(query_ids)
    run, warnings = _native.make_run(package, hits, numbers, distances is not None, queries, allow)
    warn(warnings)
    return run


def read_run(
    path: StrPath,
    columns: Roles | None = None,
    *,
    split: str | None = None,
    encoding: str | None = None,
    quoting: str | None = None,
    sheet: str | None = None,
    allow: Codes = (),
) -> pa.Table:
    """Reads a run in any form that evaluate() takes, as the table that search() gives.

    `columns` is evaluate()'s `run_columns`, and the other arguments are as there. If the file has only distances or
    ranks, the score is minus those.
    """
    return cast("pa.Table", result(_native.read_run(locals())))


def write_run(run: Run, path: StrPath, *, run_columns: Roles | None = None, allow: Codes = ()) -> None:
    """Writes a run to a new file, as search() does: Parquet for .parquet, else TREC text, gzipped for .gz."""
    warn(_native.write_run(locals()))
