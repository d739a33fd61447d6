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


def _named_text(record: Any, fields: list[str]) -> str:
    """The fields that the user has named, joined."""
    texts = [record._asdict().get(name) for name in fields]
    for name, text in zip(fields, texts, strict=True):
        if name not in record._fields or not isinstance(text, str | None):
            known = ", ".join(field for field, value in record._asdict().items() if isinstance(value, str))
            raise ValueError(f"a {type(record).__name__} has no text {name!r}; its fields of text are {known}")
    return " ".join(filter(None, texts))


def _default_texts(record: Any, is_query: bool) -> dict[str, str]:
    """The library's text of a record. A document's title stays apart, if that text is only the title and the body."""
    fields = {name: value for name, value in record._asdict().items() if isinstance(value, str)}
    body = fields.get("text", fields.get("body"))
    own = {} if body is None else {"text": body}
    if own and "title" in fields and not is_query:
        own = {"title": fields["title"], **own}
    if hasattr(record, "default_text"):
        default = str(record.default_text())
        return own if own and default.split() == " ".join(own.values()).split() else {"text": default}
    if not own:
        option = "--query-text-column" if is_query else "--text-column"
        raise ValueError(f"a {type(record).__name__} has no default text; give {option} one of {', '.join(fields)}")
    return own


def _object_row(record: Any, is_query: bool, fields: list[str], left_out: set[str]) -> dict[str, Any]:
    others = record._asdict()
    texts = {"text": _named_text(record, fields)} if fields else _default_texts(record, is_query)
    row = {"_id": others.pop(record._fields[0]), **texts}
    for name in [*fields, *texts.keys() & {"title"}]:
        others.pop(name, None)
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


def dump(
    name: str, document_fields: list[str], query_fields: list[str], folder: Path, most: int | None
) -> tuple[list[str], list[str]]:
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
    _write(
        folder / "docs.jsonl", (_object_row(doc, False, document_fields, left_out) for doc in dataset.docs_iter()), most
    )
    if dataset.has_queries():
        queries = (_object_row(query, True, query_fields, left_out) for query in dataset.queries_iter())
        _write(folder / "queries.jsonl", queries, most)
    elif query_fields:
        raise ValueError(f"{name} has no queries, so there is no column of their text")
    if dataset.has_qrels():
        _write(folder / "qrels.jsonl", map(_judgment_row, dataset.qrels_iter()), most)
    else:
        judged = [
            other for other in library.registry if other.startswith(f"{name}/") and library.load(other).has_qrels()
        ]
    return sorted(left_out), judged
