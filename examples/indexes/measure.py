"""Builds each index from a package, writes its runs, and draws their recall against their speed.

Usage: python measure.py PACKAGE EXACT_RUN FOLDER
"""

import argparse
import tempfile
import time
from pathlib import Path
from types import ModuleType

import with_fast_plaid
import with_lancedb
import with_mvr_data
import with_qdrant
from matplotlib.figure import Figure

import mvr_data

K = 10
# Each index with the efforts to try: the recall in percent for ours, and else the clusters that it probes. In local
# mode, Qdrant scores every object.
INDEXES = {
    "mvr-data": (with_mvr_data, [80, 90, 99]),
    "fast-plaid": (with_fast_plaid, [1, 2, 4, 8]),
    "qdrant": (with_qdrant, [1]),
    "lancedb": (with_lancedb, [1, 4, 16]),
}


def measure(
    name: str, module: ModuleType, efforts: list[int], arguments: argparse.Namespace
) -> list[tuple[float, float]]:
    """Writes a run for each effort, and returns its recall and its queries a second."""
    package = mvr_data.DatasetPackage.open(arguments.package)
    points = []
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        index = module.build(package, scratch)
        # The first search loads the index.
        module.search(package, index, K, efforts[0])
        for effort in efforts:
            start = time.perf_counter()
            run = module.search(package, index, K, effort)
            rate = len(package.query_table) / (time.perf_counter() - start)
            mvr_data.write_run(run, arguments.folder / f"{name}-{effort}.trec")
            recall = mvr_data.evaluate(arguments.exact_run, run, f"recall@{K}", exact=True, complete=True)
            points.append((recall.measures[f"recall@{K}"], rate))
            print(f"{name}, effort {effort}: recall {points[-1][0]:.3f} at {rate:.1f} queries a second")
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", help="an Embedded package of floats")
    parser.add_argument("exact_run", help=f"what `mvrdata search` wrote for it, with k above {K}")
    parser.add_argument("folder", type=Path, help="a folder for the new runs and recall.png")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel=f"Recall of the exact top {K}", ylabel="Queries a second", yscale="log")
    for name, (module, efforts) in INDEXES.items():
        recalls, rates = zip(*measure(name, module, efforts, arguments), strict=True)
        axes.plot(recalls, rates, marker="o", label=name)
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    figure.savefig(arguments.folder / "recall.png", dpi=150)


if __name__ == "__main__":
    main()
