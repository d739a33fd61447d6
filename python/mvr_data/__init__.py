"""Package, verify, share, read and search multi-vector retrieval data in Apache Arrow.

Start with DatasetPackage. The functions mirror the mvrdata commands, and take a package as a path, as an address
such as "hf://datasets/OWNER/NAME", or opened.

A job that doubts its result raises a DoubtError. `allow=` takes the codes of the doubts in spite of which it goes on.
"""

import importlib as _importlib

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

# These are imported on first use, since the `mvrdata` command needs none of them and would start far more slowly.
TYPE_CHECKING = False  # Even `typing` is slow to import.
if TYPE_CHECKING:
    from ._commands import (
        Evaluator,
        ask,
        cache,
        compare,
        convert,
        diff,
        embed,
        evaluate,
        explain,
        export,
        import_beir,
        import_collection,
        import_hub,
        import_ir_datasets,
        import_vectors,
        index,
        inspect,
        merge,
        pack,
        pull,
        push,
        search,
        transform,
        unpack,
        validate,
        view,
    )
    from ._records import (
        CacheUsage,
        ConvertReport,
        DoubtError,
        EmbedReport,
        Encoded,
        Evaluation,
        ImportReport,
        Issue,
        Notice,
        PackageKind,
        PushReport,
        Report,
        TableInfo,
        ValidationReport,
        VectorConfig,
        WriterOptions,
    )
    from ._runs import make_run, read_run, write_run
    from ._searcher import Searcher
else:

    def __getattr__(name: str) -> object:
        for module in ("._records", "._runs", "._searcher", "._commands") if name in __all__ else ():
            if name in (names := vars(_importlib.import_module(module, __name__))):
                return globals().setdefault(name, names[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list({*globals(), *__all__})


del TYPE_CHECKING

__all__ = [
    "BatchAppender",
    "BatchReader",
    "CacheUsage",
    "Checksum",
    "Component",
    "ConvertReport",
    "DataReader",
    "DataTable",
    "DatasetPackage",
    "DoubtError",
    "EmbedReport",
    "EmbeddedObjectSchema",
    "Encoded",
    "Evaluation",
    "Evaluator",
    "GroundTruthSchema",
    "ImportReport",
    "Issue",
    "Manifest",
    "Notice",
    "PackageKind",
    "PushReport",
    "RawObject",
    "RawObjectSchema",
    "Report",
    "Searcher",
    "TableInfo",
    "TableRole",
    "ValidationReport",
    "VectorConfig",
    "VectorDtypes",
    "WriterOptions",
    "__version__",
    "ask",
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
    "read_run",
    "search",
    "transform",
    "unpack",
    "validate",
    "view",
    "write_run",
]
