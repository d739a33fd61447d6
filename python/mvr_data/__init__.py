"""Package, verify, share, read and search multi-vector retrieval data in Apache Arrow.

Start with DatasetPackage. The functions mirror the mvrdata commands, and take a package as a path, as an address
such as "hf://datasets/OWNER/NAME", or opened.

A job that doubts its result raises a DoubtError. `allow=` takes the codes of the doubts in spite of which it goes on.
"""

from ._commands import convert, diff, embed, export, index, inspect, merge, pack, transform, unpack, validate
from ._experiments import compare, make_run, write_run
from ._imports import import_beir, import_collection, import_vectors
from ._named_imports import import_hub, import_ir_datasets
from ._native import (
    BatchAppender,
    BatchReader,
    Checksum,
    Component,
    DataReader,
    DatasetPackage,
    DataTable,
    EmbeddedObjectSchema,
    GroundTruthSchema,
    Manifest,
    RawObject,
    RawObjectSchema,
    TableRole,
    VectorDtypes,
    __version__,
)
from ._records import (
    CacheUsage,
    DoubtError,
    Encoded,
    Evaluation,
    Issue,
    Notice,
    PackageKind,
    Report,
    TableInfo,
    ValidationReport,
    VectorConfig,
    WriterOptions,
)
from ._retrieval import evaluate, explain, search
from ._sharing import cache, pull, push
from ._view import view

__all__ = [
    "BatchAppender",
    "BatchReader",
    "CacheUsage",
    "Checksum",
    "Component",
    "DataReader",
    "DataTable",
    "DatasetPackage",
    "DoubtError",
    "EmbeddedObjectSchema",
    "Encoded",
    "Evaluation",
    "GroundTruthSchema",
    "Issue",
    "Manifest",
    "Notice",
    "PackageKind",
    "RawObject",
    "RawObjectSchema",
    "Report",
    "TableInfo",
    "TableRole",
    "ValidationReport",
    "VectorConfig",
    "VectorDtypes",
    "WriterOptions",
    "__version__",
    "cache",
    "compare",
    "convert",
    "diff",
    "embed",
    "evaluate",
    "explain",
    "export",
    "import_beir",
    "import_collection",
    "import_hub",
    "import_ir_datasets",
    "import_vectors",
    "index",
    "inspect",
    "make_run",
    "merge",
    "pack",
    "pull",
    "push",
    "search",
    "transform",
    "unpack",
    "validate",
    "view",
    "write_run",
]
