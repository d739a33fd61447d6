"""The extension's results, as the caller of a public function sees them."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from ._records import Report


def warn(messages: Sequence[str], depth: int = 1) -> None:
    """`depth` counts this package's frames between here and the user's line."""
    for message in messages:
        warnings.warn(message, stacklevel=depth + 2)


def reported(fields: dict[str, Any]) -> Report:
    warn(fields["warnings"], depth=2)
    return Report(**fields)
