"""The models behind `mvrdata embed --model`.

`model` forms batches and hands them to a backend: `multi_vector` for Sentence Transformers, or else `pylate_colbert`.
`checkpoint` reads what a checkpoint says of itself, and `places` finds each token's place in its text or picture.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import sys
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
    raise ImportError("--model needs Sentence Transformers 6: in the MVR-Data checkout run `pip install '.[models]'`")


def load(fields: dict[str, Any]) -> Model:
    """Loads the model that the command's flags describe."""
    request = Request(**fields)
    # Standard output is for the command's report.
    with contextlib.redirect_stdout(sys.stderr):
        backend_class = _backend_class()
        checkpoint = Checkpoint(request.name, request.revision)
        backend = backend_class(request)
        checkpoint.require_trained_projection(backend.model)
        return Model(backend, request, checkpoint.commit)
