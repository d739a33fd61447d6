"""Adding 1% to 3 GB and pushing it to an S3 server on this machine, beside writing and pushing all of it."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import data
import mvr_data
from cloud_servers import BUCKET, minio
from harness import Clock, Contestant, median_results
from loopback import loopback_bytes

_GIGABYTES = 3
_ROUNDS = 3
# The old shards are over twice as large, so none of them is kept.
_OTHER_SHARD_BYTES = 16 << 20
_OLD_ADDRESS = f"s3://{BUCKET}/old"
_NEW_ADDRESS = f"s3://{BUCKET}/new"


def _part(folder: Path, name: str, count: int, seed: int) -> Path:
    objects = data.objects(count, seed=seed)
    return replace(objects, ids=[f"{name}-{id}" for id in objects.ids]).publish(folder / name)


def _written_bytes() -> int:
    counters = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counters["write_bytes"])


def _s5cmd(*arguments: str, check: bool = True) -> None:
    subprocess.run(
        ["s5cmd", "--endpoint-url", os.environ["AWS_ENDPOINT_URL"], *arguments], check=check, capture_output=True
    )


def _counting(counter: Callable[[], int], job: Callable[[], object], prepare: Callable[[], object]) -> Contestant:
    """A contestant whose answer is how far the counter has gone."""

    def contestant(clock: Clock) -> int:
        prepare()
        before = counter()
        with clock():
            job()
        return counter() - before

    return contestant


def _report(job: str, contestants: Mapping[str, Contestant], total_bytes: int) -> None:
    results = median_results(contestants, _ROUNDS)
    ours = next(iter(results.values()))
    for name, result in results.items():
        share = max(result.answers) / total_bytes
        cost = f"{share:.2%} of the bytes, {result.seconds:.2f} s, {result.processor_seconds:.2f} s of processor"
        print(f"| {job} | {name} | {cost} | {result.seconds / ours.seconds:.1f} | {result.megabytes:.0f} |", flush=True)


def _merges(old: Path, changes: Path, out: Path) -> dict[str, Contestant]:
    def with_verified_source() -> None:
        shutil.rmtree(out, ignore_errors=True)
        # A job leaves its source remembered as verified.
        mvr_data.diff(old, old)

    def with_empty_cache() -> None:
        shutil.rmtree(out, ignore_errors=True)
        mvr_data.cache(clear=True)

    def keeping() -> None:
        mvr_data.merge(out, [old, changes])

    def rewriting() -> None:
        mvr_data.merge(out, [old, changes], shard_size=_OTHER_SHARD_BYTES)

    return {
        "Keeping shards": _counting(_written_bytes, keeping, with_verified_source),
        "Keeping shards that must be hashed first": _counting(_written_bytes, keeping, with_empty_cache),
        "Writing every shard": _counting(_written_bytes, rewriting, with_verified_source),
    }


def _pushes(new: Path) -> dict[str, Contestant]:
    def remove_earlier_round() -> None:
        _s5cmd("rm", f"{_NEW_ADDRESS}/*", check=False)

    jobs: dict[str, Callable[[], object]] = {
        "With `--from`": lambda: mvr_data.push(new, _NEW_ADDRESS, from_address=_OLD_ADDRESS),
        "Without": lambda: mvr_data.push(new, _NEW_ADDRESS),
        "s5cmd, only copying on the server": lambda: _s5cmd("cp", f"{_OLD_ADDRESS}/*", f"{_NEW_ADDRESS}/"),
    }
    return {name: _counting(loopback_bytes, job, remove_earlier_round) for name, job in jobs.items()}


def updates(folder: Path) -> None:
    with minio(folder / "minio") as settings:
        os.environ.update(settings, AWS_REGION="us-east-1", MVR_DATA_CACHE=str(folder / "cache"))
        parts = [_part(folder, f"part{seed}", data.GIGABYTE_OBJECTS, seed) for seed in range(_GIGABYTES)]
        old = mvr_data.merge(folder / "old", parts).path
        changes = _part(folder, "changes", _GIGABYTES * data.GIGABYTE_OBJECTS // 100, _GIGABYTES)
        mvr_data.index(old)
        total_bytes = mvr_data.inspect(old)["bytes"]["total"]
        _report("`merge`", _merges(old, changes, folder / "merged"), total_bytes)
        mvr_data.push(old, _OLD_ADDRESS)
        _report("`push`", _pushes(mvr_data.merge(folder / "new", [old, changes]).path), total_bytes)
