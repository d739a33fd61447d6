"""Where in a text or a picture each token of a model's input is."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Tokenized(NamedTuple):
    """A prompt and a whole text, without the markers that a model adds."""

    ids: NDArray[Any]
    # Each token's start and end in the text, with zeros for the prompt's. None if the tokenizer cannot tell.
    spans: NDArray[Any] | None


def tokenize(tokenizer: Any, prompt: str, texts: list[str]) -> list[Tokenized]:
    batch = tokenizer(
        [prompt + text for text in texts],
        add_special_tokens=False,
        return_attention_mask=False,
        return_token_type_ids=False,
        return_offsets_mapping=tokenizer.is_fast,
        verbose=False,
    )
    tokenized = []
    for row, ids in enumerate(batch["input_ids"]):
        spans = None
        if tokenizer.is_fast:
            spans = (np.array(batch["offset_mapping"][row], np.int64).reshape(-1, 2) - len(prompt)).clip(min=0)
        tokenized.append(Tokenized(np.array(ids, np.int64), spans))
    return tokenized


class Overlap(NamedTuple):
    """A run of tokens that a text and a model's input have in common."""

    text_start: int
    input_start: int
    length: int


def find_text(text_ids: NDArray[Any], input_ids: NDArray[Any]) -> Overlap:
    """Finds a text's tokens among the markers, templates and padding of a model's input. It may have been cut there."""
    best = Overlap(0, 0, 0)
    # After a template's own words, the text's first token may be another one.
    for text_start in range(min(2, len(text_ids))):
        for input_start in map(int, np.flatnonzero(input_ids == text_ids[text_start])):
            most = min(len(text_ids) - text_start, len(input_ids) - input_start)
            if most <= best.length:
                break
            are_equal = text_ids[text_start : text_start + most] == input_ids[input_start : input_start + most]
            length = most if are_equal.all() else int(are_equal.argmin())
            if length > best.length:
                best = Overlap(text_start, input_start, length)
    return best


def input_spans(text_spans: NDArray[Any], overlap: Overlap, input_length: int) -> NDArray[Any]:
    """A span for each token of the input. Those that are not the text's have zeros."""
    spans = np.zeros((input_length, 2), np.int64)
    found = text_spans[overlap.text_start : overlap.text_start + overlap.length]
    spans[overlap.input_start : overlap.input_start + overlap.length] = found
    return spans


def input_boxes(input_ids: NDArray[Any], patch_id: int, columns: int, rows: int) -> NDArray[Any] | None:
    """A box for each token of the input, whose patches go row by row. Other tokens have zeros."""
    is_patch = input_ids == patch_id
    if is_patch.sum() != columns * rows:
        return None
    row, column = np.divmod(np.arange(columns * rows), columns)
    boxes = np.zeros((len(input_ids), 4))
    boxes[is_patch] = np.stack([column / columns, row / rows, (column + 1) / columns, (row + 1) / rows], axis=1)
    return boxes
