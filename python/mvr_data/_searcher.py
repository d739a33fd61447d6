"""Questions in words, for a model that is loaded once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast

from . import _native
from ._reports import result

if TYPE_CHECKING:
    import pyarrow as pa

    from ._native import Package
    from ._types import Codes, StrPath


class Searcher:
    """Answers questions from a collection, with the model and settings that its Embedded package records."""

    def __init__(
        self,
        raw: Package,
        embedded: Package,
        encode: Callable[[list[str]], Iterable[Any]] | None = None,
        device: Any = None,
        *,
        model: StrPath | None = None,
        trust_remote_code: bool = False,
        allow: Codes = (),
    ) -> None:
        """Opens the packages, and loads the model.

        Args:
            raw: The Raw package, which has the texts.
            embedded: The Embedded package that was made from the Raw one, which has the vectors.
            encode: A function that stands in for the model. It gets a list of texts, and returns a 2-D array or an
                Encoded for each.
            device: Where the model runs, such as cpu, cuda:1 or mps. By default, on a GPU if there is one.
            model: The model's name on the Hugging Face Hub, or its folder. By default, the package's own.
            trust_remote_code: Let the checkpoint run Python code of its own.
            allow: The codes of the doubts in spite of which it answers.
        """
        if encode is not None and not callable(encode):
            raise TypeError("encode is a function of a list of texts; give a model's name or folder as model=")
        self._opened: _native.OpenedSearcher = result(_native.open_searcher(locals(), encode))

    def ask(
        self,
        texts: str | Iterable[str],
        k: int = 10,
        only: StrPath | Iterable[Any] | None = None,
        recall: float | None = None,
        *,
        metric: str | None = None,
        skip_unknown: bool = False,
        encoding: str | None = None,
        quoting: str | None = None,
        sheet: str | None = None,
    ) -> pa.Table:
        """Finds the best objects for a question, or for each of a list. The arguments are those of mvr_data.ask.

        It returns a table of query, rank, object_id, score and text.
        """
        return cast("pa.Table", result(self._opened.ask(locals())))

    def explain(self, text: str, object_id: str, *, metric: str | None = None) -> pa.Table:
        """The best match of each of a question's vectors in one object, as mvr_data.explain gives it."""
        return cast("pa.Table", result(self._opened.explain(locals())))
