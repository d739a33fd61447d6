"""The interface that each library of models implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from .._native import spelled_option

Task = Literal["query", "document"]


@dataclass(frozen=True)
class Request:
    """The model that a job asks for, and its settings."""

    name: str
    revision: str | None
    device: str | None
    document_length: int | None
    query_length: int | None
    pool_factor: float
    trust_remote_code: bool
    batch_size: int

    def lengths(self) -> dict[Task, int]:
        """The lengths that are given."""
        given: dict[Task, int | None] = {"query": self.query_length, "document": self.document_length}
        return {task: length for task, length in given.items() if length is not None}


def describe_length(task: Task, length: int) -> str:
    return f"{spelled_option(f'{task}-length').rstrip('=')} is {length}"


class Output(NamedTuple):
    """A model's output for one text or picture."""

    vectors: NDArray[Any]
    # The model's input, with markers and padding.
    input_ids: NDArray[Any]
    # Which of those tokens have a vector. It is None if vectors were merged, so that none stands for one token.
    kept: NDArray[Any] | None


class Backend(ABC):
    """A loaded model, with the request's lengths applied."""

    model: Any
    library: str
    # The number of tokens after which each kind of text is cut.
    lengths: dict[Task, int | None]
    # The prompt that is put before each kind of text.
    prompts: dict[Task, str]
    reads_pictures = False

    @abstractmethod
    def __init__(self, request: Request) -> None: ...

    @abstractmethod
    def encode(self, inputs: list[Any], task: Task) -> list[Output]:
        """Encodes one batch of texts, or of pictures."""

    def picture_grid(self, size: tuple[int, int]) -> tuple[int, int, int] | None:
        """The token ID of a patch, and the columns and rows of patches in a picture, if they form a grid."""
        return None

    def _find_prompts(self) -> dict[Task, str]:
        """The prompts that Sentence Transformers would choose."""
        given = self.model.prompts
        default = given.get(self.model.default_prompt_name)

        def first_of(*names: str) -> str:
            # A prompt that is empty still wins over the default one.
            return next((given[name] for name in names if name in given), default) or ""

        return {"query": first_of("query"), "document": first_of("document", "passage", "corpus")}

    def _most_tokens(self) -> int | None:
        """The number of tokens that the model has positions for."""
        network = self.model[0].auto_model
        rows: int | None = getattr(network.config.get_text_config(), "max_position_embeddings", None)
        table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
        # RoBERTa and its kin start their positions after the row for padding.
        padding_row = getattr(table, "padding_idx", None)
        return rows if rows is None or padding_row is None else rows - padding_row - 1

    def _check_lengths(self, name: str, lengths: dict[Task, int]) -> None:
        """Refuses a length beyond the model's positions. The model would fail later, and without saying why."""
        most = self._most_tokens()
        for task, length in lengths.items():
            if most is not None and length > most:
                raise ValueError(f"{describe_length(task, length)}, but {name} takes at most {most} tokens")
