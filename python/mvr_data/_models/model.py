"""A model as an encoder: it forms batches of objects, and gives each vector its token."""

from __future__ import annotations

import contextlib
import functools
import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from .._records import Encoded
from . import places
from .backend import Backend, Output, Request, Task

if TYPE_CHECKING:
    from .._native import RawObject, TableRole


def _task_of(role: TableRole) -> Task:
    return "query" if role == "query" else "document"


def _count_with_other(objects: list[RawObject], modality: str) -> int:
    """Counts the objects that have content of another modality too."""
    others = {"text", "image", "audio", "video"} - {modality}
    return sum(any(component.modality in others for component in item.components) for item in objects)


def _read_pictures(objects: list[RawObject]) -> list[Any]:
    from PIL import Image
    from transformers.image_utils import load_image

    pictures = []
    for item in objects:
        images = [component for component in item.components if component.modality == "image"]
        if len(images) > 1:
            raise ValueError(f"object {item.object_id!r} has {len(images)} pictures, but a model takes only one")
        content = io.BytesIO(images[0].read())
        try:
            pictures.append(load_image(Image.open(content)))
        except (OSError, Image.DecompressionBombError) as error:
            raise ValueError(
                f"the {images[0].media_type} of object {item.object_id!r} cannot be read: {error}"
            ) from None
    return pictures


class Model:
    """An encoder that takes many batches of objects in one call, so that it can sort texts by length."""

    def __init__(self, backend: Backend, request: Request, commit: str | None) -> None:
        self._backend = backend
        self._request = request
        self._tokenizer = backend.model.tokenizer
        self._picture_grid = functools.lru_cache(backend.picture_grid)
        self.library = backend.library
        self.settings_json = json.dumps(
            {
                "revision": commit,
                "document_length": backend.lengths["document"],
                "query_length": backend.lengths["query"],
                "pool_factor": request.pool_factor,
                "prompts": backend.prompts,
            }
        )
        self._cut = 0
        # Counts of objects: whose text was cut, of which only the text was read, and of which only the picture.
        self.unseen_in_last_call = (0, 0, 0)

    def __call__(self, objects: list[RawObject], role: TableRole) -> list[Encoded]:
        task = _task_of(role)
        pictures: list[RawObject] = []
        texts: list[RawObject] = []
        for item in objects:
            (pictures if self._is_read_as_picture(item, task) else texts).append(item)
        self._cut = 0
        # Standard output is for the command's report.
        with contextlib.redirect_stdout(sys.stderr):
            of_texts = self._encode_texts([item.text for item in texts], task)
            encoded = dict(zip((item.object_id for item in texts), of_texts, strict=True))
            encoded |= self._encode_pictures(pictures, task)
        self.unseen_in_last_call = (self._cut, _count_with_other(texts, "text"), _count_with_other(pictures, "image"))
        return [encoded[item.object_id] for item in objects]

    def encode_questions(self, texts: list[str]) -> list[Encoded]:
        """Gives texts the vectors that they would get as a package's queries."""
        self._cut = 0
        with contextlib.redirect_stdout(sys.stderr):
            encoded = self._encode_texts(texts, "query")
        self.unseen_in_last_call = (self._cut, 0, 0)
        return encoded

    def count_long(self, objects: list[RawObject], role: TableRole) -> int:
        """About how many of these objects' texts would be cut. It runs only the tokenizer."""
        task = _task_of(role)
        limit = self._backend.lengths[task]
        texts = [item.text for item in objects if not self._prefers_picture(item, task)]
        if limit is None or not texts:
            return 0
        room = limit - self._tokenizer.num_special_tokens_to_add()
        return sum(
            len(text.ids) > room for text in places.tokenize(self._tokenizer, self._backend.prompts[task], texts)
        )

    def _prefers_picture(self, item: RawObject, task: Task) -> bool:
        """Of an object that has both, a document is its picture and a query is its text."""
        modalities = {component.modality for component in item.components}
        has_picture = "image" in modalities and self._backend.reads_pictures
        return has_picture and (task == "document" or "text" not in modalities)

    def _is_read_as_picture(self, item: RawObject, task: Task) -> bool:
        """Whether the model reads an object's picture, not its text. It refuses an object if it can read neither."""
        if self._prefers_picture(item, task):
            return True
        modalities = {component.modality for component in item.components}
        if "text" in modalities:
            return False
        if "image" in modalities:
            advice = f"{self._request.name} reads no pictures; use a model such as ColPali, with the extra [models]"
        elif any(component.media_type == "application/pdf" for component in item.components):
            advice = "import it again with --pdf-pages"
        else:
            advice = "use mvr_data.embed with a model for its kind"
        raise ValueError(f"object {item.object_id!r} has no text; {advice}")

    def _in_batches(self, items: list[Any]) -> list[list[Any]]:
        size = self._request.batch_size
        return [items[start : start + size] for start in range(0, len(items), size)]

    def _encode_texts(self, texts: list[str], task: Task) -> list[Encoded]:
        if not texts:
            return []
        tokenized = places.tokenize(self._tokenizer, self._backend.prompts[task], texts)
        # Texts of one length need no padding. The longest go first, so that a lack of memory shows at once.
        order = sorted(range(len(texts)), key=lambda row: -len(tokenized[row].ids))
        encoded = {}
        for rows in self._in_batches(order):
            for row, output in zip(rows, self._backend.encode([texts[row] for row in rows], task), strict=True):
                text_ids, text_spans = tokenized[row]
                overlap = places.find_text(text_ids, output.input_ids)
                self._cut += self._was_cut(len(text_ids), overlap, output, task)
                spans = None if text_spans is None else places.input_spans(text_spans, overlap, len(output.input_ids))
                encoded[row] = self._with_tokens(output, spans=spans)
        return [encoded[row] for row in range(len(texts))]

    def _was_cut(self, text_length: int, overlap: places.Overlap, output: Output, task: Task) -> bool:
        limit = self._backend.lengths[task]
        is_at_limit = limit is not None and len(output.input_ids) >= limit
        return is_at_limit and overlap.text_start + overlap.length < text_length

    def _encode_pictures(self, objects: list[RawObject], task: Task) -> dict[str, Encoded]:
        if not objects:
            return {}
        batches = self._in_batches(objects)
        encoded = {}
        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(_read_pictures, batches[0])
            for batch, next_batch in zip(batches, [*batches[1:], []], strict=True):
                pictures = upcoming.result()
                upcoming = reader.submit(_read_pictures, next_batch)
                for item, picture, output in zip(batch, pictures, self._backend.encode(pictures, task), strict=True):
                    grid = self._picture_grid(picture.size)
                    boxes = None if grid is None else places.input_boxes(output.input_ids, *grid)
                    encoded[item.object_id] = self._with_tokens(output, boxes=boxes)
        return encoded

    def _with_tokens(self, output: Output, spans: Any = None, boxes: Any = None) -> Encoded:
        """Adds tokens to a model's vectors. `spans` and `boxes` have an entry for each token of the input."""
        if output.kept is None:
            return Encoded(output.vectors)
        token_ids = output.input_ids[output.kept].tolist()
        return Encoded(
            output.vectors,
            token_ids,
            # A model may have more IDs than its tokenizer has names.
            [token or "" for token in self._tokenizer.convert_ids_to_tokens(token_ids)],
            None if spans is None else spans[output.kept],
            None if boxes is None else boxes[output.kept],
        )
