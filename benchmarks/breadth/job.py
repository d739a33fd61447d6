"""One job, as we and a peer do it."""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness import Clock, Contestant, Row, median_results

# The name, in a job's folder, under which each side writes. It is removed after each run.
OUT = "out"


def itself(result: Any) -> Any:
    return result


def agree(ours: Any, theirs: Any) -> bool:
    """Numbers may differ by rounding. Anything else must be equal."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if ours.size == 0 or ours.shape != theirs.shape:
        return False
    return bool(np.allclose(ours, theirs, rtol=1e-3, atol=1e-3) if ours.dtype.kind == "f" else (ours == theirs).all())


def run_command(arguments: Sequence[Any]) -> str:
    """Runs the command that the wheel installs, and returns what it prints."""
    line = [str(Path(sys.executable).with_name("mvrdata")), *map(str, arguments)]
    finished = subprocess.run(line, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise RuntimeError(finished.stderr)
    return finished.stdout


@dataclass
class Job:
    """Only `python`, `command` and `peer` are timed. The three `*_answer` turn their results into what must agree."""

    name: str
    peer_name: str
    peer: Callable[[], Any]
    python: Callable[[], Any]
    command: Sequence[Any] = ()
    peer_answer: Callable[[Any], Any] = itself
    answer: Callable[[Any], Any] = itself
    # It gets what the command has printed. By default it is `answer`, as for a job whose result is in files.
    command_answer: Callable[[str], Any] | None = None
    # Whether each side runs once before its clock starts, for a job that is one of many in a process.
    is_warmed_up: bool = False

    def race(self, folder: Path, rounds: int) -> Row:
        def timed(work: Callable[[], Any], answer: Callable[[Any], Any]) -> Contestant:
            def contestant(clock: Clock) -> Any:
                (folder / OUT).mkdir()
                if self.is_warmed_up:
                    work()
                with clock():
                    result = work()
                found = answer(result)
                shutil.rmtree(folder / OUT)
                return found

            return contestant

        contestants = {"peer": timed(self.peer, self.peer_answer), "Python": timed(self.python, self.answer)}
        if self.command:
            contestants["command"] = timed(lambda: run_command(self.command), self.command_answer or self.answer)
        results = median_results(contestants, rounds)
        theirs = results.pop("peer")
        for interface, ours in results.items():
            for our_answer, their_answer in zip(ours.answers, theirs.answers, strict=True):
                if not agree(our_answer, their_answer):
                    raise SystemExit(f"{self.name}: {interface} gives {our_answer}, and the peer {their_answer}")
        rows = {interface: Row(self.name, self.peer_name, ours, theirs) for interface, ours in results.items()}
        return rows["Python"]._replace(as_command=rows.get("command"))
