"""Package, verify, read and search multi-vector retrieval data in Apache Arrow.

Start with DatasetPackage. The functions mirror the mvrdata commands, and take a package as a path or opened.
"""

from ._commands import convert, embed, export, inspect, merge, pack, unpack, validate
from ._imports import import_beir, import_collection, import_vectors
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
from ._records import Evaluation, Issue, PackageKind, Report, TableInfo, ValidationReport, VectorConfig, WriterOptions
from ._retrieval import evaluate, search

__all__ = [
    "BatchAppender",
    "BatchReader",
    "Checksum",
    "Component",
    "DataReader",
    "DataTable",
    "DatasetPackage",
    "EmbeddedObjectSchema",
    "Evaluation",
    "GroundTruthSchema",
    "Issue",
    "Manifest",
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
    "convert",
    "embed",
    "evaluate",
    "export",
    "import_beir",
    "import_collection",
    "import_vectors",
    "inspect",
    "merge",
    "pack",
    "search",
    "unpack",
    "validate",
]
