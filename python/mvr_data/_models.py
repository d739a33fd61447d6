"""The encoder behind `mvrdata embed --model`."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._native import RawObject, TableRole
    from ._types import Encoder


def pylate_encoder(name: str) -> Encoder:
    if importlib.util.find_spec("pylate") is None:
        raise ImportError("--model needs PyLate: in the MVR-Data checkout run `pip install '.[pylate]'`")

    # Loaded at the first batch, so that a bad argument is reported at once.
    @functools.cache
    def model() -> Any:
        return importlib.import_module("pylate.models").ColBERT(model_name_or_path=name)

    def encode(objects: list[RawObject], role: TableRole) -> Any:
        for item in objects:
            if not any(part.modality == "text" for part in item.components):
                raise ValueError(f"object {item.object_id!r} has no text; use mvr_data.embed with a model for its kind")
        with contextlib.redirect_stdout(sys.stderr):
            texts = [item.text for item in objects]
            return model().encode(texts, is_query=role == "query", batch_size=len(texts), show_progress_bar=False)

    return encode
