"""Every feature, through Python and the command, at two sizes, beside the few lines that a user would write instead."""

from __future__ import annotations

import re
import sys
import tempfile
from pathlib import Path

from harness import Row

from . import asking, checking, deriving, importing, looking_up, ranking, scoring, writing

GROUPS = [scoring, ranking, asking, looking_up, writing, importing, deriving, checking]
# Each group's inputs are made at these multiples of their usual size.
USUAL, LARGE = 1, 10


def _with_tenth(row: Row, small: Row) -> Row:
    as_command = row.as_command and row.as_command._replace(at_a_tenth=small.as_command)
    return row._replace(at_a_tenth=small, as_command=as_command)


def rows(folder: Path, only: str, rounds: int) -> list[Row]:
    """Runs the jobs whose "group: name" matches the pattern `only`."""
    usual: dict[str, Row] = {}
    large = []
    for group in GROUPS:
        group_name = group.__name__.rpartition(".")[2]
        if ":" in only and not re.search(only.partition(":")[0], group_name):
            continue
        for scale in (USUAL, LARGE):
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                for job in group.jobs(Path(scratch), scale):
                    if not re.search(only.rpartition(":")[2], job.name):
                        continue
                    row = job.race(Path(scratch), rounds)
                    print(f"{row.job}, size {scale}: {row.speed:.2f} in {row.ours.seconds:.3f} s", file=sys.stderr)
                    if scale == USUAL:
                        usual[row.job] = row
                    else:
                        large.append(_with_tenth(row, usual[row.job]))
    return sorted(large, key=lambda row: row.speed)
