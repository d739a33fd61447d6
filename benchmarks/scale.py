"""Time and memory at one and at ten times the size."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path

import data
import mvr_data
from harness import Clock, measure


def _jobs(root: Path, objects: data.Objects, copies: int) -> dict[str, Callable[[], object]]:
    query = data.objects(1, 32, 32, objects.vectors.shape[1]).each()

    def write() -> None:
        manifest, offsets = mvr_data.Manifest.embedded("bench", objects.vectors.shape[1], "float32"), objects.offsets
        with mvr_data.DatasetPackage.create(root, manifest) as package:
            for copy in range(copies):
                for first in range(0, len(objects.ids), 10_000):
                    end = min(first + 10_000, len(objects.ids))
                    ids = [f"{name}-{copy}" for name in objects.ids[first:end]]
                    package.base_table.append_vectors(
                        ids, objects.vectors[offsets[first] : offsets[end]], objects.lengths[first:end]
                    )

    return {
        "write": write,
        "verify": lambda: mvr_data.Checksum.verify(root),
        "validate": lambda: mvr_data.validate(root).valid,
        "first lookup": lambda: mvr_data.DatasetPackage.open(root).base_table.vectors("doc-1-0").size,
        "search": lambda: mvr_data.search(root, 100, query).num_rows,
    }


def scale(folder: Path) -> None:
    print("| Job | Seconds | At ten times | Ratio | Peak MB | At ten times |\n|---|---|---|---|---|---|")
    for name, objects in {
        "1 GB": data.objects(data.GIGABYTE_OBJECTS),
        "a million IDs": data.objects(1_000_000, 1, 3, 16),
    }.items():
        results: dict[str, list[tuple[float, float]]] = {}
        for copies in (1, 10):
            for job, work in _jobs(folder / "package", objects, copies).items():

                def contestant(clock: Clock, work: Callable[[], object] = work) -> object:
                    data.objects(1).table()
                    with clock():
                        return work()

                result = measure(contestant)
                if job != "write" and not result.answer:
                    raise SystemExit(f"{job} failed")
                results.setdefault(job, []).append((result.seconds, result.megabytes))
            shutil.rmtree(folder / "package")
        for job, ((small, held), (large, most)) in results.items():
            print(
                f"| {name}: {job} | {small:.2f} | {large:.2f} | {large / small:.1f} | {held:.0f} | {most:.0f} |",
                flush=True,
            )
