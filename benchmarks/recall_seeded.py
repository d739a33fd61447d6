"""Approximate search on seeded vectors at several sizes, beside our exact search."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import numpy as np

import data
import mvr_data
from recall_ours import TARGET, K, Point, build_index, rescored, searching

OBJECTS_PER_PART = 3125
# A part has half a million vectors.
SIZES = {"3 million": 6, "30 million": 60}
QUERIES_OF_EACH_KIND = 50
TIMED_EXACT_QUERIES = 6


def queries() -> list[Any]:
    """Queries whose source is in the first part, and as many that have no good answer."""
    _, answered = data.like_colbert(OBJECTS_PER_PART, QUERIES_OF_EACH_KIND)
    return [*answered.each(), *data.unanswered_queries(QUERIES_OF_EACH_KIND).each()]


def publish(root: Path, parts: int) -> Path:
    """A float16 package with token IDs."""
    with mvr_data.DatasetPackage.create(root, mvr_data.Manifest.embedded("seeded", data.DIMENSION, "float16")) as out:
        for part in range(parts):
            objects, _ = data.like_colbert(OBJECTS_PER_PART, 0, part=part)
            assert objects.words is not None
            each = zip(objects.each(), np.split(objects.words, objects.offsets[1:-1]), strict=True)
            encoded = [mvr_data.Encoded(vectors, token_ids=words) for vectors, words in each]
            out.base_table.append_vectors([f"{part}-{name}" for name in objects.ids], encoded)
    return root


def rescored_like_real(folder: Path) -> list[float]:
    """The objects that each kind of query rescores, in a package of about the real ones' size."""
    root = publish(folder / "small", 2)
    mvr_data.index(root, vectors=True)
    return rescored(root, queries())


def print_sizes(folder: Path) -> None:
    print(f"\n| Seeded vectors | Exact, ms | At {TARGET}, ms | Speed | Recall | Rescored | Build, s | MB | Index, MB |")
    print("|---" * 9 + "|")
    points: list[Point] = []
    for name, parts in SIZES.items():
        root, chosen = publish(folder / "seeded", parts), queries()
        build = build_index(root)
        exact = mvr_data.search(root, 2 * K, chosen)
        point = searching(root, chosen, TARGET, exact)
        # One query's exact search takes seconds, and about the same for any query.
        slow = searching(root, chosen[:: len(chosen) // TIMED_EXACT_QUERIES], None, None)
        counts = " / ".join(f"{count:,.0f}" for count in rescored(root, chosen))
        print(
            f"| {name} | {slow.milliseconds:,.0f} | {point.milliseconds:.1f} "
            f"| {slow.milliseconds / point.milliseconds:.0f} | {point.recalls_cell()} | {counts} | {build.cells()} |",
            flush=True,
        )
        points.append(point)
        shutil.rmtree(root)
    print(f"\nTen times the vectors take {points[-1].milliseconds / points[0].milliseconds:.1f} times the time.")
