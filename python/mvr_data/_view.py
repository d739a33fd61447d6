"""Packages and runs in the browser."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._arguments import ViewArgs
from ._inputs import name_list, path_list, roles_text
from ._reports import warn

if TYPE_CHECKING:
    from ._records import Notice
    from ._types import Codes, Package, Paths, Roles


def view(
    *packages: Package,
    runs: Paths | None = None,
    run_columns: Roles | None = None,
    split: str | None = None,
    port: int = 0,
    no_open: bool = False,
    allow: Codes = (),
) -> None:
    """Shows a collection and its runs in the browser. It prints the address, and answers until it is interrupted.

    Args:
        packages: A Raw package, an Embedded one, or one of each.
        runs: Run files. Without any, each query that you open is searched.
        run_columns: As for compare().
        split: The split of the judgments that is shown first.
        port: The port on 127.0.0.1. With 0, a free one is taken.
        no_open: Only print the address, and open no browser.
        allow: The codes of the doubts in spite of which it goes on.
    """
    args = ViewArgs(
        runs=path_list(runs),
        run_columns=roles_text(run_columns),
        split=split,
        port=port,
        no_open=no_open,
        allow=name_list(allow),
    )
    _native.view(packages, args, _announce)


def _announce(address: str, warnings: list[Notice]) -> None:
    warn(warnings, depth=2)
    print(address, flush=True)
