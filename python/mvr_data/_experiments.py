"""From what an index returned to a run, and from runs to a table."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._arguments import CompareArgs, IndexResults
from ._inputs import id_text, name_list, ordered_id_list, path_list, qrels_args, roles_text
from ._reports import warn
from ._retrieval import judgment_args, run_input

if TYPE_CHECKING:
    import pyarrow as pa

    from ._types import Codes, Labels, Package, Paths, Roles, Run, StrPath

_Entry = TypeVar("_Entry")
_PADDING = -1


def _lists(name: str, given: Any, convert: Callable[[Any], _Entry]) -> list[list[_Entry]]:
    """Nested lists, arrays or tensors, as a list for each query."""
    from ._arrays import plain

    lists = plain(given)
    if not isinstance(lists, list) or not all(isinstance(entries, list) for entries in lists):
        raise TypeError(f"{name} must have a list for each query")
    return [[convert(entry) for entry in entries] for entries in lists]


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
    numbers = ("scores", scores) if distances is None else ("distances", distances)
    results = IndexResults(
        rows=None if rows is None else _lists("rows", rows, lambda row: _PADDING if row is None else _row(row)),
        ids=None if ids is None else _lists("ids", ids, lambda name: id_text(_PADDING if name is None else name)),
        scores=_lists(*numbers, lambda number: math.nan if number is None else float(number)),
        are_distances=distances is not None,
        query_ids=None if query_ids is None else ordered_id_list(query_ids),
        allow=name_list(allow),
    )
    run, warnings = _native.make_run(package, results)
    warn(warnings)
    return run


def write_run(run: Run, path: StrPath, *, allow: Codes = ()) -> None:
    """Writes a run to a new file, as search() does: Parquet for .parquet, else TREC text, gzipped for .gz."""
    warn(_native.write_run(run_input(run), path, name_list(allow)))


def compare(
    judgments: Package | Mapping[str, Mapping[str, int]],
    runs: Paths | Mapping[str, Run],
    measures: str | Iterable[str] | None = None,
    *,
    exact: Run | None = None,
    baseline: StrPath | None = None,
    format: str | None = None,
    split: str | None = None,
    min_relevance: int = 1,
    exclude_self: bool = False,
    run_columns: Roles | None = None,
    qrels_columns: Roles | None = None,
    labels: Labels | None = None,
    allow: Codes = (),
) -> Any:
    """Scores several runs, and tests each against a baseline. It gives what `mvrdata compare --json` prints.

    Args:
        judgments: A package, a qrels file or {query_id: {object_id: relevance}}.
        runs: Files, or {name: run}.
        measures: As for evaluate(), or "exact-recall@K".
        exact: An exact run. It adds "exact-recall@10", unless the measures name another depth.
        baseline: The name or file of the run that the others are tested against; by default the first.
        format: "text", "csv", "markdown" or "latex", to get the table as a string instead.
        split: As for evaluate().
        min_relevance: As for evaluate().
        exclude_self: As for evaluate().
        run_columns: As for evaluate(), for each run that search() did not make.
        qrels_columns: As for evaluate().
        labels: As for evaluate().
        allow: As for evaluate().
    """
    args = CompareArgs(
        paths=[] if isinstance(runs, Mapping) else path_list(runs),
        named=[(str(name), run_input(run)) for name, run in runs.items()] if isinstance(runs, Mapping) else [],
        exact=run_input(exact),
        baseline=baseline,
        measures=name_list(measures),
        split=split,
        min_relevance=min_relevance,
        exclude_self=exclude_self,
        run_columns=roles_text(run_columns),
        qrels=qrels_args(qrels_columns, labels),
        allow=name_list(allow),
    )
    if not all(isinstance(path, (str, os.PathLike)) for path in args.paths):
        raise TypeError("runs that are no files need names: give {name: run}")
    comparison, warnings = _native.compare(judgment_args(judgments, split), args, format)
    warn(warnings)
    return comparison
