"""ColBERT, PyLate and ColPali checkpoints, through Sentence Transformers' MultiVectorEncoder."""

from __future__ import annotations

from typing import Any

import sentence_transformers
from sentence_transformers.multi_vector_encoder.interpretability import get_n_patches
from sentence_transformers.multi_vector_encoder.modules import BaseTokenPooling

from .._arrays import to_numpy
from .backend import Backend, Output, Request, Task, describe_length


class MultiVectorBackend(Backend):
    def __init__(self, request: Request) -> None:
        self.model = sentence_transformers.MultiVectorEncoder(
            request.name, revision=request.revision, device=request.device, trust_remote_code=request.trust_remote_code
        )
        self.library = f"sentence-transformers {sentence_transformers.__version__}"
        self.prompts = self._find_prompts()
        self.reads_pictures = self.model.supports("image")
        own = self._current_lengths()
        # A package records the model's own lengths too, and naming those must change nothing.
        changed = {task: length for task, length in request.lengths().items() if length != own[task]}
        self._check_lengths(request.name, changed)
        self._set_lengths(changed)
        self.lengths = self._current_lengths()
        # For each kind of text whose given length the library ignores, how many tokens of the text itself fit.
        self._room = {task: self._room_if_ignored(task, length) for task, length in changed.items()}

    def _set_lengths(self, lengths: dict[Task, int]) -> None:
        transformer = self.model[0]
        if "document" in lengths:
            transformer.document_length = lengths["document"]
        if "query" in lengths:
            length, expansion = lengths["query"], transformer.query_expansion
            transformer.query_length = length
            if expansion is not None and (expansion["strategy"] == "fixed" or expansion["length"] > length):
                transformer.query_expansion = {**expansion, "length": length}

    def _current_lengths(self) -> dict[Task, int | None]:
        transformer = self.model[0]
        expansion = transformer.query_expansion
        has_fixed_queries = expansion is not None and expansion["strategy"] == "fixed"
        query_length = expansion["length"] if has_fixed_queries else transformer.query_length
        # A tokenizer without a limit says so with a huge number.
        longest = transformer.max_seq_length if (transformer.max_seq_length or 0) < 2**31 else None
        if longest is not None and longest > (most := self._most_tokens() or longest):
            longest = transformer.max_seq_length = most
        return {"query": query_length or longest, "document": transformer.document_length or longest}

    def _input_length(self, text: str, task: Task) -> int:
        features = self.model.preprocess(self._as_inputs([text]), prompt=self.prompts[task], task=task)
        return int(features["input_ids"].shape[1])

    def _room_if_ignored(self, task: Task, length: int) -> int | None:
        """How many of a text's tokens fit, if the library would not cut it at `length`, as for ColPali."""
        applied = self._input_length("a " * (length + 1), task)
        if applied == length:
            return None
        template = self._input_length("", task)
        if applied < length:
            raise ValueError(
                f"{describe_length(task, length)}, but this checkpoint's processor keeps only {applied} tokens"
            )
        if template >= length:
            raise ValueError(
                f"{describe_length(task, length)}, but this checkpoint adds {template} tokens to each text"
            )
        return length - template

    def _cut(self, text: str, task: Task) -> str:
        """A text's start that fits its length together with the template, whose padding a query needs."""
        room, length = self._room.get(task), self.lengths[task]
        if room is None or length is None:
            return text
        spans = self.model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        # Within the template, a text may have a token more or fewer than alone.
        ends = [len(text), *(end for _, end in reversed(spans[: room + 1]))]
        return next((text[:end] for end in ends if self._input_length(text[:end], task) <= length), "")

    def _as_inputs(self, items: list[Any]) -> list[Any]:
        # Given a plain string that looks like a picture's path or address, the library would load that picture.
        return [{"text": item} if self.reads_pictures and isinstance(item, str) else item for item in items]

    def _merges_vectors(self, task: Task) -> bool:
        """Whether the checkpoint has a step of its own that pools vectors."""
        return any(isinstance(step, BaseTokenPooling) and step.applies_to(task) for step in self.model)

    def encode(self, inputs: list[Any], task: Task) -> list[Output]:
        inputs = self._as_inputs([self._cut(item, task) if isinstance(item, str) else item for item in inputs])
        encode = self.model.encode_query if task == "query" else self.model.encode_document
        results = encode(
            inputs,
            prompt=self.prompts[task],
            batch_size=len(inputs),
            output_value=None,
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
