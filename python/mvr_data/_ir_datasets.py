"""Writes a dataset of ir_datasets out as JSON Lines, which the core then imports."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def _library() -> Any:
    try:
        import ir_datasets
    except ImportError as error:
        raise ImportError("this needs the ir_datasets library: run `pip install 'mvr-data[ir-datasets]'`") from error
    return ir_datasets


def _text_of(record: Any) -> str:
    """A record's own text or, if it has none, what the library takes for it."""
    for name in ("text", "body"):
        if isinstance(text := getattr(record, name, None), str):
            return text
    if not hasattr(record, "default_text"):
        raise ValueError(f"a {type(record).__name__} has no text; its fields are {', '.join(record._fields)}")
    return str(record.default_text())


def _object_row(record: Any, is_query: bool, left_out: set[str]) -> dict[str, Any]:
    others = record._asdict()
    row = {"_id": others.pop(record._fields[0]), "text": _text_of(record)}
    # A topic's title is its text, and its description is not. A default text has the title in it already.
    has_own_text = row["text"] in (others.get("text"), others.get("body"))
    if has_own_text and not is_query and isinstance(others.get("title"), str):
        row["title"] = others.pop("title")
    left_out.update(name for name, value in others.items() if isinstance(value, bytes))
    metadata = {name: value for name, value in others.items() if name not in left_out and value != row["text"]}
    # Nested, so that no field is taken for a text or an ID by its name.
    return row | {"metadata": metadata} if metadata else row


def _judgment_row(record: Any) -> dict[str, Any]:
    row = {"query_id": record.query_id, "object_id": record.doc_id, "relevance": record.relevance}
    # A pair has a label for each subtopic.
    return row | {"pool_id": str(record.subtopic_id)} if hasattr(record, "subtopic_id") else row


def _write(path: Path, rows: Iterable[dict[str, Any]], most: int | None) -> None:
    with path.open("w", encoding="utf-8") as lines:
        for row in itertools.islice(rows, most):
            print(json.dumps(row, default=str), file=lines)


def dump(name: str, folder: Path, most: int | None) -> tuple[list[str], list[str]]:
    """Writes at most `most` documents, queries and judgments into `folder`.

    Returns the fields of raw bytes that were left out and, if the dataset has no judgments, its subsets that have.
    """
    library = _library()
    try:
        dataset = library.load(name)
    except KeyError:
        raise ValueError(f"ir_datasets has no dataset {name!r}; its catalogue lists them") from None
    if not dataset.has_docs():
        raise ValueError(f"{name} has no documents")

    judged: list[str] = []
    left_out: set[str] = set()
    _write(folder / "docs.jsonl", (_object_row(doc, False, left_out) for doc in dataset.docs_iter()), most)
    if dataset.has_queries():
        _write(folder / "queries.jsonl", (_object_row(query, True, left_out) for query in dataset.queries_iter()), most)
    if dataset.has_qrels():
        _write(folder / "qrels.jsonl", map(_judgment_row, dataset.qrels_iter()), most)
    else:
        judged = [
            other for other in library.registry if other.startswith(f"{name}/") and library.load(other).has_qrels()
        ]
    return sorted(left_out), judged
