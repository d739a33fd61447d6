"""ColBERT checkpoints through PyLate, which needs an earlier Sentence Transformers."""

from __future__ import annotations

import importlib.metadata
from typing import Any

import numpy as np
from pylate.models import ColBERT

from .._arrays import to_numpy
from .backend import Backend, Output, Request, Task


class PyLateBackend(Backend):
    def __init__(self, request: Request) -> None:
        self.model = ColBERT(
            request.name,
            revision=request.revision,
            device=request.device,
            trust_remote_code=request.trust_remote_code,
            document_length=request.document_length,
            query_length=request.query_length,
        )
        self.library = f"pylate {importlib.metadata.version('pylate')}"
        self.prompts = self._find_prompts()
        self.lengths = {"query": self.model.query_length, "document": self.model.document_length}
        self._check_lengths(request.name, request.lengths())

    def encode(self, inputs: list[Any], task: Task) -> list[Output]:
        is_query = task == "query"
        # PyLate applies a prompt only if it is named.
        texts = [self.prompts[task] + text for text in inputs]
        results = self.model.encode(texts, prompt="", is_query=is_query, batch_size=len(texts), show_progress_bar=False)
        # PyLate does not say which tokens it kept, so its rule is applied again.
        features = self.model.tokenize(texts, is_query=is_query)
        input_ids = to_numpy(features["input_ids"])
        masks = to_numpy(features["attention_mask"]).astype(bool)
        if not is_query:
            masks &= ~np.isin(input_ids, self.model.skiplist)
        elif getattr(self.model, "do_query_expansion", True):
            masks[:] = True
        outputs = []
        for vectors, ids, kept in zip(results, input_ids, masks, strict=True):
            stand_for_tokens = kept.sum() == len(vectors)
            outputs.append(Output(to_numpy(vectors), ids, kept if stand_for_tokens else None))
        return outputs
