"""The models that `embed`, `ask` and `view` load by name.

`model` forms batches and hands them to a backend: `multi_vector` for Sentence Transformers, or else `pylate_colbert`.
`checkpoint` reads what a checkpoint says of itself, and `places` finds each token's place in its text or picture.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import logging
import sys
from pathlib import Path
from typing import Any

from .backend import Backend, Request
from .checkpoint import Checkpoint
from .model import Model


def _backend_class() -> type[Backend]:
    has_library = importlib.util.find_spec("sentence_transformers") is not None
    if has_library and hasattr(importlib.import_module("sentence_transformers"), "MultiVectorEncoder"):
        from .multi_vector import MultiVectorBackend

        return MultiVectorBackend
    if importlib.util.find_spec("pylate") is not None:
        from .pylate_colbert import PyLateBackend

        return PyLateBackend
    raise ImportError("a model needs Sentence Transformers 6: run `pip install 'mvr-data[models]'`")


def _is_worth_showing(record: logging.LogRecord) -> bool:
    """Hides BERT's report of unused weights, which wrongly suggests that ColBERT's projection was not loaded."""
    message = record.getMessage()
    return "LOAD REPORT" not in message or "MISSING" in message or "MISMATCH" in message


def _is_not_about_cut_queries(record: logging.LogRecord) -> bool:
    """Hides the library's warning about long queries, since the note `texts-cut` already counts them."""
    return "filled the entire query_expansion" not in record.getMessage()


def load(fields: dict[str, Any]) -> Model:
    """Loads the model that a job asks for."""
    request = Request(**fields)
    if request.name.startswith((".", "/", "~")) and not Path(request.name).is_dir():
        raise FileNotFoundError(f"the model {request.name} is not a folder")
    # Standard output is for the command's report.
    with contextlib.redirect_stdout(sys.stderr):
        backend_class = _backend_class()
        if request.device is not None:
            # Imported here, since it needs PyTorch, which only a backend brings.
            from .._device import require_usable

            require_usable(request.device, "the device", "cpu, cuda and mps")
        for handler in logging.getLogger("transformers").handlers:
            handler.addFilter(_is_worth_showing)
        logging.getLogger("sentence_transformers.base.modules.transformer").addFilter(_is_not_about_cut_queries)
        checkpoint = Checkpoint(request.name, request.revision)
        checkpoint.require_many_vectors()
        if not request.trust_remote_code:
            checkpoint.require_no_own_code()
        try:
            backend = backend_class(request)
        except OSError as error:
            advice = "check its name, its revision and the network"
            cause = " ".join(str(error).split())
            raise OSError(f"{request.name} cannot be loaded; {advice}. The library says: {cause}") from None
        checkpoint.require_trained_projection(backend.model)
        return Model(backend, request, checkpoint.commit)
