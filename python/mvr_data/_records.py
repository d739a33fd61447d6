"""Plain values: options going in, and reports coming out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa
    from typing_extensions import Self


class IncompletePackageError(FileNotFoundError, ValueError):
    """A package lacks a file, which makes it both absent and damaged."""


class Notice(str):
    """A note or a doubt, as one line. Its `code` is such as "queries-missing", and its `path` is its place, if any."""

    code: str
    path: str | None

    def __new__(cls, line: str, code: str = "", path: str | None = None) -> Self:
        notice = super().__new__(cls, line)
        notice.code = code
        notice.path = path
        return notice


class DoubtError(ValueError):
    """A job has stopped, since its result is probably not what was meant. `doubts` has all that it could see."""

    def __init__(self, message: str, doubts: Sequence[Notice] = ()) -> None:
        super().__init__(message)
        self.doubts = list(doubts)

    @property
    def codes(self) -> list[str]:
        """What `allow=` needs for the job to go on."""
        return list(dict.fromkeys(doubt.code for doubt in self.doubts))

    @property
    def code(self) -> str:
        """The first doubt's code."""
        return self.doubts[0].code


class PackageKind(str, Enum):
    """What a package's objects hold: content or vectors."""

    raw = "raw"
    embedded = "embedded"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class VectorConfig:
    """The vectors of an Embedded package. The scoring "chamfer" is MaxSim over dot products."""

    dimension: int
    dtype: pa.DataType
    scoring: str


@dataclass(frozen=True)
class TableInfo:
    """A table's canonical schema, and its shards relative to the root, in numeric order."""

    schema: pa.Schema
    shards: list[str]


@dataclass(slots=True)
class WriterOptions:
    """How a package is written.

    Attributes:
        compression: "none", "lz4" or "zstd". Only plain shards are read without a copy.
        shard_bytes: The size, before compression, at which the append_* calls start another shard.
        validate: Whether the rules for rows and between tables are checked. Schemas and layout always are.
        pack_payloads: Whether payloads go into a few packs instead of a file each.
        allow: The codes of the doubts in spite of which writing goes on, such as "vectors-zero".
    """

    compression: str | None = "none"
    shard_bytes: int = 64 << 20
    validate: bool = True
    pack_payloads: bool = False
    allow: str | Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Encoded:
    """One object's vectors, with what each stands for. It may stand wherever that object's array may.

    Each extra is a list, array or tensor with an entry for each vector.

    Attributes:
        vectors: A 2-D array.
        token_ids: Each token's number in the model's vocabulary.
        tokens: Each token as the model's tokenizer spells it.
        spans: Each one's start and end in the object's text, so that `text[start:end]` is its place.
        boxes: Each one's left, top, right and bottom, as fractions of the object's picture.

    A vector without a place, as that of a marker, has a span or box of zeros. None is stored as that.
    """

    vectors: Any
    token_ids: Any = None
    tokens: Any = None
    spans: Any = None
    boxes: Any = None


@dataclass(frozen=True)
class Report:
    """What a function wrote.

    Attributes:
        path: The new package, folder or file.
        digest: The digest of the package that was written or, for an export or archive, read.
        rows: The rows of each of that package's tables, by role. Objects on a server are counted only with an index.
        set_aside: The number of its judgments that are kept apart from ground_truth.
        warnings: The notes and the allowed doubts, which were also given through the warnings module.
    """

    path: Path
    digest: str | None
    rows: dict[str, int]
    set_aside: int
    warnings: list[Notice]


@dataclass(frozen=True)
class ImportReport(Report):
    """What an import wrote. After a dry run, `preview` shows how each file is read, and `rows` is empty."""

    preview: str | None


@dataclass(frozen=True)
class ConvertReport(Report):
    """What convert() wrote.

    Attributes:
        largest_error: The largest change to a value, if the vectors were rounded.
        bytes_before: The source's bytes, as inspect() gives them. They are unknown for a package on a server.
        bytes_after: The new package's bytes.
        top_10_kept: If the vectors were changed and there are queries: the "share" of the source's exact top 10 that
            the new package gives, and the number of "queries" that it was measured with.
    """

    largest_error: float | None
    bytes_before: dict[str, int] | None
    bytes_after: dict[str, int]
    top_10_kept: dict[str, float] | None


@dataclass(frozen=True)
class EmbedReport(Report):
    """What embed() wrote. With `reuse`, `reused` counts the objects and queries that kept their earlier vectors."""

    reused: int | None


@dataclass(frozen=True)
class PushReport(Report):
    """What push() uploaded. `address` stands for exactly this package, and is the one to cite."""

    address: str


@dataclass(frozen=True)
class CacheUsage:
    """The cache of fetched files: its folder, its files, their bytes, and the most bytes that it keeps."""

    path: Path
    files: int
    bytes: int
    limit: int


@dataclass(frozen=True)
class Issue:
    """Every case of one broken rule: "error" or "warning", its code, the first file, the count and some examples."""

    severity: str
    code: str
    path: str
    count: int
    message: str


@dataclass(frozen=True)
class ValidationReport:
    """The verdict on a package, with errors before warnings. It is true if the package is valid."""

    valid: bool
    issues: list[Issue]

    def __bool__(self) -> bool:
        return self.valid


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A run's scores: the number of queries, each measure's mean over them, each query's values, and warnings."""

    queries: int
    measures: dict[str, float]
    per_query: dict[str, dict[str, float]]
    warnings: list[Notice] = field(default_factory=list, compare=False)

    def __repr__(self) -> str:
        return f"Evaluation(queries={self.queries}, measures={self.measures})"
