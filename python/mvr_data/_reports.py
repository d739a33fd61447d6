"""The extension's results and warnings, as the caller of a public function sees them."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from ._records import Evaluation, Issue, Notice, Report, ValidationReport

_Record = TypeVar("_Record")
_PACKAGE = f"{Path(__file__).parent}/"


def warn(messages: Sequence[str]) -> None:
    """Warns at the user's line, which is the nearest one outside this package."""
    frame, level = sys._getframe(), 1
    while messages and frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, stacklevel=level)


def announce(lines: list[str], notices: list[Notice]) -> None:
    """Shows what a command has to say while it still runs."""
    warn(notices)
    for line in lines:
        print(line, flush=True)


def result(response: tuple[Any, list[Notice]]) -> Any:
    """Gives a response's warnings, and returns its result."""
    warn(response[1])
    return response[0]


def record(record_type: type[_Record], response: tuple[Any, list[Notice]]) -> _Record:
    """As result(), for a response that holds the fields of a `record_type`."""
    fields = result(response)
    if issubclass(record_type, (Report, Evaluation)):
        fields["warnings"] = response[1]
    if issubclass(record_type, ValidationReport):
        fields["issues"] = [Issue(**issue) for issue in fields["issues"]]
    return record_type(**fields)
