"""ColBERT, PyLate and ColPali checkpoints, through Sentence Transformers' MultiVectorEncoder."""

from __future__ import annotations

from typing import Any

import sentence_transformers
from sentence_transformers.multi_vector_encoder.interpretability import get_n_patches
from sentence_transformers.multi_vector_encoder.modules import BaseTokenPooling, HierarchicalTokenPooling

from .._arrays import to_numpy
from .backend import Backend, Output, Request, Task


class MultiVectorBackend(Backend):
    def __init__(self, request: Request) -> None:
        self.model = sentence_transformers.MultiVectorEncoder(
            request.name, revision=request.revision, device=request.device, trust_remote_code=request.trust_remote_code
        )
        self.library = f"sentence-transformers {sentence_transformers.__version__}"
        self.prompts = self._find_prompts()
        self.reads_pictures = self.model.supports("image")
        self._check_lengths(request)
        self._set_lengths(request)
        self._pooling = HierarchicalTokenPooling(request.pool_factor) if request.pool_factor > 1 else None

    def _set_lengths(self, request: Request) -> None:
        transformer = self.model[0]
        expansion = transformer.query_expansion
        has_fixed_queries = expansion is not None and expansion["strategy"] == "fixed"
        if request.document_length is not None:
            transformer.document_length = request.document_length
        if request.query_length is not None:
            transformer.query_length = request.query_length
            if expansion is not None and (has_fixed_queries or expansion["length"] > request.query_length):
                transformer.query_expansion = {**expansion, "length": request.query_length}
        query_length = transformer.query_expansion["length"] if has_fixed_queries else transformer.query_length
        # A tokenizer without a limit says so with a huge number.
        longest = transformer.max_seq_length if (transformer.max_seq_length or 0) < 2**31 else None
        self.lengths = {"query": query_length or longest, "document": transformer.document_length or longest}

    def _merges_vectors(self, task: Task) -> bool:
        steps = [*self.model, self._pooling]
        return any(isinstance(step, BaseTokenPooling) and step.applies_to(task) for step in steps)

    def encode(self, inputs: list[Any], task: Task) -> list[Output]:
        if self.reads_pictures:
            # Given a plain string that looks like a picture's path or address, the library would load that picture.
            inputs = [{"text": item} if isinstance(item, str) else item for item in inputs]
        encode = self.model.encode_query if task == "query" else self.model.encode_document
        results = encode(
            inputs,
            prompt=self.prompts[task],
            batch_size=len(inputs),
            output_value=None,
            token_pooling=self._pooling,
            show_progress_bar=False,
        )
        are_merged = self._merges_vectors(task)
        outputs = []
        for features in results:
            kept = to_numpy(features["attention_mask"]).astype(bool)
            input_ids = to_numpy(features["input_ids"])
            stand_for_tokens = not are_merged and len(kept) == len(input_ids)
            vectors = to_numpy(features["token_embeddings"])[kept]
            outputs.append(Output(vectors, input_ids, kept if stand_for_tokens else None))
        return outputs

    def picture_grid(self, size: tuple[int, int]) -> tuple[int, int, int] | None:
        patch_id = getattr(self.model.processor, "image_token_id", None)
        try:
            columns, rows = get_n_patches(self.model, size)
        except (NotImplementedError, ValueError):
            # The model cuts a picture into tiles, or does not say how it cuts it.
            return None
        return None if patch_id is None else (patch_id, columns, rows)
