"""Groups of arguments for the extension, which reads each field by name into a Rust struct of the same name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ._records import WriterOptions
    from ._types import Dtype, Package, StrPath


class QrelsArgs(NamedTuple):
    """How files of judgments are read."""

    columns: str | None
    labels: dict[str, int]


class ImportArgs(NamedTuple):
    """The options that all imports share."""

    dry_run: bool
    qrels: QrelsArgs
    topic_numbers: bool
    quoting: str | None
    data_name: str | None
    data_version: str | None
    description: str | None
    license: str | None
    source: str | None
    manifest: StrPath | None
    strict: bool
    writer: WriterOptions


class QrelsFile(NamedTuple):
    """A file of judgments. Without a split, `path` is [SPLIT=]FILE, as the command takes it."""

    split: str | None
    path: StrPath


class ObjectFiles(NamedTuple):
    paths: list[StrPath]
    id_column: str | None
    text_columns: list[str]
    title_column: str | None
    file_columns: list[str]


class Collection(NamedTuple):
    corpus: ObjectFiles
    queries: ObjectFiles
    folder_as: str | None
    qrels: list[QrelsFile]


class VectorFiles(NamedTuple):
    paths: list[StrPath]
    lengths: list[StrPath]
    offsets: list[StrPath]
    masks: list[StrPath]
    ids: StrPath | None
    token_ids: list[StrPath]
    tokens: list[StrPath]


class VectorSet(NamedTuple):
    base: VectorFiles
    query: VectorFiles
    qrels: list[QrelsFile]
    judgments_from: Package | None
    dtype: Dtype | None
    scoring_scheme: str | None
    drop_zero_vectors: bool
    uint16_as_float16: bool


class EmbedArgs(NamedTuple):
    dtype: Dtype | None
    batch_size: int
    model: str | None
    settings: str | None
    reuse: tuple[Package, Package] | None
    restart: bool
    writer: WriterOptions


class TruthArgs(NamedTuple):
    """What a run is scored against. Exactly one field is set."""

    package_or_file: Package | None = None
    qrels: dict[str, dict[str, int]] | None = None
    exact_run: Any = None


class EvalArgs(NamedTuple):
    measures: list[str]
    split: str | None
    min_relevance: int
    complete: bool
    exclude_self: bool
    run_columns: str | None
    qrels: QrelsArgs
    allow: list[str]


class ConvertArgs(NamedTuple):
    dtype: Dtype | None
    quantize: str | None
    dimensions: int | None
    sample: int | None
    queries: int | None
    split: str | None
    keep_ids: StrPath | None
    drop_ids: StrPath | None
    seed: int
    writer: WriterOptions


class TransformArgs(NamedTuple):
    name: str
    roles: list[Any]
    dtype: Dtype | None
    writer: WriterOptions


class IndexResults(NamedTuple):
    """Exactly one of `rows` and `ids` is set."""

    rows: list[list[int]] | None
    ids: list[list[str]] | None
    scores: list[list[float]]
    are_distances: bool
    query_ids: list[str] | None
    allow: list[str]


class CompareArgs(NamedTuple):
    """The runs are either `paths` or `named`."""

    paths: list[StrPath]
    named: list[tuple[str, Any]]
    exact: Any
    baseline: StrPath | None
    measures: list[str]
    split: str | None
    min_relevance: int
    exclude_self: bool
    run_columns: str | None
    qrels: QrelsArgs
    allow: list[str]


class ViewArgs(NamedTuple):
    runs: list[StrPath]
    run_columns: str | None
    split: str | None
    port: int
    no_open: bool
    allow: list[str]
