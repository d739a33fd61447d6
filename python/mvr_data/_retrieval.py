"""Exact search, and the scoring of runs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native
from ._arguments import EvalArgs, TruthArgs
from ._inputs import by_id, name_list, qrels_args, roles_text
from ._inputs import labels as checked_labels
from ._records import Evaluation
from ._reports import warn

if TYPE_CHECKING:
    import pyarrow as pa

    from ._types import Codes, Labels, Package, Roles, Run, StrPath


_NO_SPLITS = "only a package or a qrels file has splits"


class Request(NamedTuple):
    package: Package
    k: int
    queries: list[Any] | None
    queries_from: Package | None
    metric: str | None
    split: str | None
    exclude_self: bool
    candidates: Any
    skip_unknown: bool
    run_columns: str | None
    output: StrPath | None
    device: str | None
    threads: int | None
    allow: list[str]


def arrays_or_package(queries: Package | Iterable[Any] | None) -> tuple[list[Any] | None, Package | None]:
    if queries is None or isinstance(queries, (str, os.PathLike, _native.DatasetPackage, _native.DataReader)):
        return None, queries
    from ._arrays import one_by_one

    # Copied, since other threads run during a search and could change an array after it was checked.
    return [array.copy() for array in one_by_one(queries).arrays], None


def device_name(device: Any) -> str | None:
    """The name of a torch.device, or the name itself."""
    return None if device is None else str(device)


def judgment_args(judgments: Any, split: str | None) -> TruthArgs:
    """A package, a qrels file or a dictionary."""
    if not isinstance(judgments, Mapping):
        return TruthArgs(package_or_file=judgments)
    if split is not None:
        raise ValueError(_NO_SPLITS)
    return TruthArgs(qrels={query: judged for query, judged in checked_labels(judgments).items() if judged})


def run_input(run: Run | None) -> Any:
    """A dictionary as a table. The extension takes files and tables as they are."""
    if not isinstance(run, Mapping):
        return run
    import pyarrow as pa

    rows = [(query, *hit) for query, hits in by_id(run).items() for hit in by_id(hits).items()]
    queries, objects, scores = zip(*rows, strict=True) if rows else ((), (), ())
    return pa.table({"query_id": queries, "object_id": objects, "score": pa.array(map(float, scores), pa.float64())})


def search(
    package: Package,
    k: int = 100,
    queries: Package | Iterable[Any] | None = None,
    *,
    metric: str | None = None,
    split: str | None = None,
    exclude_self: bool = False,
    candidates: Run | None = None,
    skip_unknown: bool = False,
    run_columns: Roles | None = None,
    output: StrPath | None = None,
    device: Any = None,
    threads: int | None = None,
    allow: Codes = (),
) -> pa.Table:
    """Finds each query's exact top k, as a table of query_id, object_id, rank (from 1) and score.

    Args:
        package: An Embedded package.
        k: The results for each query.
        queries: Another package whose queries are taken; or 2-D arrays, whose IDs are "0", "1" and so on.
        metric: "dot", "cosine" or "l2"; by default "dot", if the manifest's scoring is chamfer or maxsim.
        split: Take only the queries that are judged in this split.
        exclude_self: Leave out the object whose ID is the query's.
        candidates: A run: score only the objects that it lists for each query.
        skip_unknown: Leave out candidates that the package lacks, and queries that have none.
        run_columns: Each column's role in the candidates, as for evaluate().
        output: Also write the run to this new file: Parquet for .parquet, else TREC text, gzipped for .gz.
        device: Where to do most of the work: "cpu", or a GPU such as "cuda", through PyTorch. The result is the same.
        threads: The threads to search on; by default one for each core.
        allow: The codes of the doubts in spite of which it goes on.
    """
    request = Request(
        package,
        k,
        *arrays_or_package(queries),
        metric,
        split,
        exclude_self,
        run_input(candidates),
        skip_unknown,
        roles_text(run_columns),
        output,
        device_name(device),
        threads,
        name_list(allow),
    )
    run, warnings = _native.search(request)
    warn(warnings)
    return run


def explain(package: Package, query_id: str, object_id: str, *, metric: str | None = None) -> pa.Table:
    """Says which of an object's vectors each vector of a query matches best. The similarities sum to the score.

    The table has query_vector, object_vector, similarity, query_token and object_token. The vectors are counted from
    0, and a token is null unless it is stored. `metric` is as for search().
    """
    matches, warnings = _native.explain(package, query_id, object_id, metric)
    warn(warnings)
    return matches


def evaluate(
    judgments: Package | Run,
    run: Run,
    measures: str | Iterable[str] | None = None,
    *,
    split: str | None = None,
    min_relevance: int = 1,
    complete: bool = False,
    exclude_self: bool = False,
    exact: bool = False,
    run_columns: Roles | None = None,
    qrels_columns: Roles | None = None,
    labels: Labels | None = None,
    allow: Codes = (),
) -> Evaluation:
    """Scores a run as trec_eval does.

    Args:
        judgments: A package, a qrels file or {query_id: {object_id: relevance}}. With `exact`, an exact run.
        run: A file, a table of query_id, object_id and score, or {query_id: {object_id: score}}.
        measures: Such as "ndcg@10", "recall@100", "p@5", "mrr", "mrr@10", "map", "success@5" or "judged@10".
        split: The split of the judgments, if there are several.
        min_relevance: The least label that counts as relevant.
        complete: Count a judged query that the run lacks as finding nothing.
        exclude_self: Leave out each result that has its query's own ID.
        exact: Measure recall of the exact run's results, in which any that tie count.
        run_columns: Each column's role in the run, in order: query, object, rank, score, distance, or "-" to skip it.
        qrels_columns: The same for a qrels file: query, object, label, pool or "-".
        labels: The numbers of labels that are words, as {word: number}.
        allow: The codes of the doubts in spite of which it goes on.
    """
    given: Any = judgments
    if exact and split is not None:
        raise ValueError(_NO_SPLITS)
    truth = TruthArgs(exact_run=run_input(given)) if exact else judgment_args(given, split)
    args = EvalArgs(
        measures=name_list(measures),
        split=split,
        min_relevance=min_relevance,
        complete=complete,
        exclude_self=exclude_self,
        run_columns=roles_text(run_columns),
        qrels=qrels_args(qrels_columns, labels),
        allow=name_list(allow),
    )
    fields, warnings = _native.evaluate(truth, run_input(run), args)
    warn(warnings)
    return Evaluation(fields["queries"], fields["measures"], fields["per_query"], warnings)
