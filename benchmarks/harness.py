"""Runs contestants in turn, each in a fresh process, and compares their answers, times and memory."""

from __future__ import annotations

import contextlib
import multiprocessing
import operator
import os
import resource
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

Clock = Callable[[], AbstractContextManager[None]]
Contestant = Callable[[Clock], Any]

ROUNDS = 5
CORES = len(os.sched_getaffinity(0))


@dataclass
class Result:
    seconds: float
    processor_seconds: float
    megabytes: float
    # One for each round.
    answers: list[Any]

    @property
    def answer(self) -> Any:
        return self.answers[0]


class Row(NamedTuple):
    """One job of ours beside one peer."""

    job: str
    peer: str
    ours: Result
    theirs: Result
    at_a_tenth: Row | None = None
    # The same job through the command, if this row is Python's.
    as_command: Row | None = None

    @property
    def speed(self) -> float:
        return self.theirs.seconds / self.ours.seconds


def unmapped_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1000


def _megabytes_with_commands(pid: int) -> float:
    """The memory of a process and of the `mvrdata` commands that it runs."""
    megabytes = unmapped_megabytes(pid)
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        # The command may end at any moment.
        with contextlib.suppress(OSError):
            if Path(f"/proc/{child}/comm").read_text() == "mvrdata\n":
                megabytes += unmapped_megabytes(int(child))
    return megabytes


def _processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _play(contestant: Contestant, pipe: Connection) -> None:
    @contextlib.contextmanager
    def clock() -> Iterator[None]:
        os.sync()
        pipe.send(unmapped_megabytes(os.getpid()))
        processor_start, start = _processor_seconds(), time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        pipe.send((seconds, _processor_seconds() - processor_start, unmapped_megabytes(os.getpid())))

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
        peak = max(peak, _megabytes_with_commands(child.pid or 0))
    seconds, processor_seconds, after = ours.recv()
    result = Result(seconds, processor_seconds, max(peak, after) - before, [ours.recv()])
    child.join()
    return result


def median_results(contestants: Mapping[str, Contestant], rounds: int) -> dict[str, Result]:
    """Runs the contestants in turn. Each gets its median times, its most memory and all its answers."""
    runs = [{name: measure(contestant) for name, contestant in contestants.items()} for _ in range(rounds)]
    return {
        name: Result(
            statistics.median(run[name].seconds for run in runs),
            statistics.median(run[name].processor_seconds for run in runs),
            max(run[name].megabytes for run in runs),
            [run[name].answer for run in runs],
        )
        for name in contestants
    }


def race(
    job: str,
    contestants: Mapping[str, Contestant],
    agree: Callable[[Any, Any], bool] = operator.eq,
    rounds: int = ROUNDS,
    approximate: Mapping[str, Callable[[Any, Any], str]] | None = None,
) -> list[Row]:
    """A row for each peer. The first contestant is ours.

    All answers must agree with ours, except those of the `approximate` contestants, whose function describes them.
    """
    (_, ours), *peers = median_results(contestants, rounds).items()
    if not all(agree(ours.answer, answer) for answer in ours.answers):
        raise SystemExit(f"{job}: our answer changes between rounds")
    rows = []
    for name, theirs in peers:
        remark = ""
        if approximate and name in approximate:
            remark = f", {approximate[name](ours.answer, theirs.answer)}"
        elif not all(agree(ours.answer, answer) for answer in theirs.answers):
            raise SystemExit(f"{job}: {name} disagrees")
        rows.append(Row(job, name + remark, ours, theirs))
    return rows


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}" if number >= 1 else f"{number:.2g}"


def _speeds(row: Row) -> str:
    return _figure(row.speed) + (f" ({_figure(row.at_a_tenth.speed)})" if row.at_a_tenth else "")


def print_rows(rows: Iterable[Row]) -> None:
    """Prints the table of docs/performance.md."""
    print("| Job | Peer | Speed | As a command | Seconds | Growth | Processor seconds | MB | Peer's MB |")
    print("|---" * 9 + "|")
    for row in rows:
        ours, small = row.ours, row.at_a_tenth
        figures = (ours.seconds, ours.seconds / small.ours.seconds if small else 0, ours.processor_seconds)
        cells = [_speeds(row), _speeds(row.as_command) if row.as_command else ""]
        cells += [_figure(figure) if figure else "" for figure in figures]
        cells += [f"{max(result.megabytes, 0):,.0f}" for result in (ours, row.theirs)]
        print(f"| {row.job} | {row.peer} | {' | '.join(cells)} |", flush=True)


def compare(job: str, contestants: Mapping[str, Contestant], amount: float, unit: str, *how: Any, **more: Any) -> None:
    """Prints each contestant's rate, for a job that does `amount`. The other arguments are those of `race`."""

    def rate(result: Result) -> str:
        return f"{_figure(amount / result.seconds)} {unit}"

    rows = race(job, contestants, *how, **more)
    print(f"| {job} | {next(iter(contestants))} | {rate(rows[0].ours)} | | {rows[0].ours.megabytes:.0f} |")
    for row in rows:
        print(f"| | {row.peer} | {rate(row.theirs)} | {row.speed:.2f} | {row.theirs.megabytes:.0f} |", flush=True)


def heading() -> None:
    print("| Job | Contestant | Rate | Our ratio | Peak MB |\n|---|---|---|---|---|", flush=True)
