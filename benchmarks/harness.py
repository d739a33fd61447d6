"""Runs contestants in turn, each in a fresh process, and compares their answers, times and memory."""

from __future__ import annotations

import contextlib
import multiprocessing
import operator
import os
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

Clock = Callable[[], AbstractContextManager[None]]
Contestant = Callable[[Clock], Any]

ROUNDS = 5
CORES = len(os.sched_getaffinity(0))


@dataclass
class Result:
    seconds: float
    megabytes: float
    answer: Any


def unmapped_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1000


def _play(contestant: Contestant, pipe: Connection) -> None:
    @contextlib.contextmanager
    def clock() -> Iterator[None]:
        os.sync()
        pipe.send(unmapped_megabytes(os.getpid()))
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        pipe.send((seconds, unmapped_megabytes(os.getpid())))

    pipe.send(contestant(clock))


def measure(contestant: Contestant) -> Result:
    """Times what the contestant does under its clock, and how far its memory grows meanwhile, apart from maps."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_play, args=(contestant, theirs))
    child.start()
    theirs.close()
    before = peak = ours.recv()
    while not ours.poll(0.01):
        peak = max(peak, unmapped_megabytes(child.pid or 0))
    seconds, after = ours.recv()
    result = Result(seconds, max(peak, after) - before, ours.recv())
    child.join()
    return result


def compare(
    job: str,
    contestants: dict[str, Contestant],
    amount: float,
    unit: str,
    agree: Callable[[Any, Any], bool] = operator.eq,
    rounds: int = ROUNDS,
    approximate: Mapping[str, Callable[[Any, Any], str]] | None = None,
) -> dict[str, float]:
    """Prints a row for each contestant, ours first, and returns their median rates.

    All answers must agree with ours, except those of the `approximate` contestants, whose function describes them.
    """
    results: dict[str, list[Result]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, contestant in contestants.items():
            results[name].append(measure(contestant))
    ours = next(iter(results))
    rates = {name: amount / statistics.median(run.seconds for run in runs) for name, runs in results.items()}
    for name, runs in results.items():
        our_answer = results[ours][0].answer
        remark = ""
        if approximate and name in approximate:
            remark = f", {approximate[name](our_answer, runs[0].answer)}"
        elif not all(agree(our_answer, run.answer) for run in runs):
            raise SystemExit(f"{job}: {name} and {ours} disagree")
        ratio = "" if name == ours else f"{rates[ours] / rates[name]:.2f}"
        rate = f"{rates[name]:,.0f}" if rates[name] >= 100 else f"{rates[name]:.3g}"
        memory = max(run.megabytes for run in runs)
        print(
            f"| {job if name == ours else ''} | {name}{remark} | {rate} {unit} | {ratio} | {memory:.0f} |", flush=True
        )
    return rates


def heading() -> None:
    print("| Job | Contestant | Rate | Our ratio | Peak MB |\n|---|---|---|---|---|", flush=True)
