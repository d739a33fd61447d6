"""From users' files to a package. Each argument is the flag of that name in `mvrdata import`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import Collection, ImportArgs, ObjectFiles, VectorFiles, VectorSet
from ._inputs import name_list, path_list, qrels_args, qrels_files
from ._records import Report, WriterOptions
from ._reports import reported

if TYPE_CHECKING:
    from ._types import Codes, Dtype, Labels, Package, Paths, QrelsFiles, Roles, StrPath

SHARD_SIZE = WriterOptions().shard_bytes


def shared_args(given: Mapping[str, Any]) -> ImportArgs:
    """The options that every import takes, from its arguments by name. Each signature spells them out for its users."""
    writer = WriterOptions(
        given["compression"],
        given["shard_size"],
        pack_payloads=given.get("pack_payloads", False),
        allow=name_list(given["allow"]),
    )
    qrels = qrels_args(given["qrels_columns"], given["labels"])
    passed_on = {name: given[name] for name in ImportArgs._fields if name not in ("qrels", "writer")}
    return ImportArgs(qrels=qrels, writer=writer, **passed_on)


def import_beir(
    folder: StrPath,
    out: StrPath,
    *,
    dry_run: bool = False,
    qrels_columns: Roles | None = None,
    labels: Labels | None = None,
    topic_numbers: bool = False,
    quoting: str | None = None,
    data_name: str | None = None,
    data_version: str | None = None,
    description: str | None = None,
    license: str | None = None,
    source: str | None = None,
    manifest: StrPath | None = None,
    strict: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    pack_payloads: bool = False,
    allow: Codes = (),
) -> Report:
    """Makes a Raw package from a folder or zip archive with corpus.jsonl, queries.jsonl and qrels/.

    Judgments with a negative label or an absent ID are set aside, and still count; `strict` refuses them.
    With `dry_run` nothing is written, and the report's `preview` shows how each file is read.
    """
    args = shared_args(locals())
    return reported(_native.import_beir(folder, out, args))


def import_collection(
    out: StrPath,
    corpus: Paths,
    queries: Paths | None = None,
    qrels: QrelsFiles | None = None,
    *,
    id_column: str | None = None,
    text_column: str | Iterable[str] | None = None,
    title_column: str | None = None,
    file_column: str | Iterable[str] | None = None,
    query_id_column: str | None = None,
    query_text_column: str | Iterable[str] | None = None,
    query_file_column: str | Iterable[str] | None = None,
    folder_as: str | None = None,
    pdf_pages: bool = False,
    dpi: int | None = None,
    dry_run: bool = False,
    qrels_columns: Roles | None = None,
    labels: Labels | None = None,
    topic_numbers: bool = False,
    quoting: str | None = None,
    data_name: str | None = None,
    data_version: str | None = None,
    description: str | None = None,
    license: str | None = None,
    source: str | None = None,
    manifest: StrPath | None = None,
    strict: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    pack_payloads: bool = False,
    allow: Codes = (),
) -> Report:
    """Makes a Raw package from JSON, TSV, CSV, TREC, Parquet, Arrow or a folder of media.

    `corpus` and `queries` are a path or several. `qrels` is a file, several, or {split: file}.
    `pdf_pages` makes an object of each page of a PDF, with its picture at `dpi`, by default 150.
    With `dry_run` nothing is written, and the report's `preview` shows how each file is read.
    """
    if dpi is not None and not pdf_pages:
        raise ValueError("dpi= needs pdf_pages=True")
    collection = Collection(
        corpus=ObjectFiles(path_list(corpus), id_column, name_list(text_column), title_column, name_list(file_column)),
        queries=ObjectFiles(
            path_list(queries), query_id_column, name_list(query_text_column), None, name_list(query_file_column)
        ),
        folder_as=folder_as,
        qrels=qrels_files(qrels),
    )
    args = shared_args(locals())
    return reported(_native.import_collection(out, collection, pdf_pages, dpi, args))


def import_vectors(
    out: StrPath,
    base: Paths,
    *,
    base_lengths: Paths | None = None,
    base_offsets: Paths | None = None,
    base_mask: Paths | None = None,
    base_ids: StrPath | None = None,
    base_token_ids: Paths | None = None,
    base_tokens: Paths | None = None,
    query: Paths | None = None,
    query_lengths: Paths | None = None,
    query_offsets: Paths | None = None,
    query_mask: Paths | None = None,
    query_ids: StrPath | None = None,
    query_token_ids: Paths | None = None,
    query_tokens: Paths | None = None,
    qrels: QrelsFiles | None = None,
    judgments_from: Package | None = None,
    dtype: Dtype | None = None,
    scoring_scheme: str | None = None,
    drop_zero_vectors: bool = False,
    uint16_as_float16: bool = False,
    dry_run: bool = False,
    qrels_columns: Roles | None = None,
    labels: Labels | None = None,
    topic_numbers: bool = False,
    quoting: str | None = None,
    data_name: str | None = None,
    data_version: str | None = None,
    description: str | None = None,
    license: str | None = None,
    source: str | None = None,
    manifest: StrPath | None = None,
    strict: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    allow: Codes = (),
) -> Report:
    """Makes an Embedded package from npy, npz, safetensors, fvecs, fbin, Parquet, Arrow or JSON files.

    For arrays in memory, use DataTable.append_vectors.
    """
    vectors = VectorSet(
        base=VectorFiles(
            path_list(base),
            path_list(base_lengths),
            path_list(base_offsets),
            path_list(base_mask),
            base_ids,
            path_list(base_token_ids),
            path_list(base_tokens),
        ),
        query=VectorFiles(
            path_list(query),
            path_list(query_lengths),
            path_list(query_offsets),
            path_list(query_mask),
            query_ids,
            path_list(query_token_ids),
            path_list(query_tokens),
        ),
        qrels=qrels_files(qrels),
        judgments_from=judgments_from,
        dtype=dtype,
        scoring_scheme=scoring_scheme,
        drop_zero_vectors=drop_zero_vectors,
        uint16_as_float16=uint16_as_float16,
    )
    args = shared_args(locals())
    return reported(_native.import_vectors(out, vectors, args))
