"""The tables and the figure of docs/approximate.md: recall against time, beside tachiom and fast-plaid."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import mvr_data
import recall_seeded
from harness import unmapped_megabytes
from recall_ours import TARGET, Build, K, Point, build_index, recalls_of, rescored, searching
from sizes import VARIABLE

BUILD = Path(__file__).parents[1] / "build"
FIGURE = BUILD / "approximate.png"
OURS = "MVR-Data"
PEERS = ("tachiom", "fast-plaid")
TARGETS = (0.5, 0.8, 0.95, TARGET)
QUERIES_OF_EACH_KIND = 50


def queries_of(root: Path) -> list[Any]:
    """Some of a package's queries, evenly spread."""
    batches = mvr_data.DatasetPackage.open(root).query_table.arrays()
    queries = [vectors.astype(np.float32) for _, arrays in batches for vectors in arrays]
    return queries[:: len(queries) // QUERIES_OF_EACH_KIND][:QUERIES_OF_EACH_KIND]


def run_peer(name: str, step: str, folder: Path) -> tuple[Any, float]:
    """A step's result, and the peak memory of its process apart from maps. A search gets one core."""
    script = Path(__file__).with_name("recall_peers.py")
    cores = sorted(os.sched_getaffinity(0))[: 1 if step == "search" else None]
    command = ["taskset", "-c", ",".join(map(str, cores)), BUILD / "indexes/bin/python", script, name, step, folder]
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "tachiom")}
    with tempfile.TemporaryFile("w+") as printed:
        process, peak = subprocess.Popen(list(map(str, command)), stdout=printed, env=environment), 0.0
        while process.poll() is None:
            peak = max(peak, unmapped_megabytes(process.pid))
            time.sleep(0.1)
        if process.returncode:
            raise SystemExit(f"{name} failed to {step}")
        printed.seek(0)
        return json.loads(printed.readlines()[-1]), peak


def defaults_among(points: list[Point]) -> Point:
    return next(point for point in points if point.setting == "defaults")


class Collection:
    """One package of real vectors, and what each engine does with it. Half of the queries are another package's."""

    def __init__(self, root: Path, other: Path, folder: Path) -> None:
        folder.mkdir()
        self.folder, self.queries = folder, queries_of(root) + queries_of(other)
        package = mvr_data.DatasetPackage.open(root)
        self.name, self.ids = package.manifest().data_name(), package.base_table.ids()
        self.exact = mvr_data.search(root, 2 * K, self.queries)
        mvr_data.export(root, folder / "arrays", to="npy")
        for name, exported in {"vectors": "base", "lengths": "base_lengths", "token_ids": "base_token_ids"}.items():
            (folder / "arrays" / f"{exported}.npy").rename(folder / f"{name}.npy")
        np.save(folder / "queries.npy", np.stack(self.queries))

        # A build takes longer with the package's own queries. The index that is searched has seen none of them.
        self.builds = {OURS: build_index(shutil.copytree(root, folder / "with-queries"))}
        self.ours = folder / "without-queries"
        mvr_data.import_vectors(
            self.ours,
            base=folder / "vectors.npy",
            base_ids=folder / "arrays/base_ids.txt",
            base_lengths=folder / "lengths.npy",
            base_token_ids=folder / "token_ids.npy",
        )
        mvr_data.index(self.ours, vectors=True)

        self.points = {name: self.measure_peer(name) for name in PEERS}
        self.points[OURS] = [searching(self.ours, self.queries, target, self.exact) for target in TARGETS]
        self.tachiom = defaults_among(self.points["tachiom"])
        self.at_tachioms_recall = searching(self.ours, self.queries, round(self.tachiom.recall, 3), self.exact)
        self.exact_point = searching(self.ours, self.queries, None, self.exact)

    def measure_peer(self, name: str) -> list[Point]:
        seconds, megabytes = run_peer(name, "build", self.folder)
        self.builds[name] = Build(
            seconds, megabytes, sum(path.stat().st_size for path in (self.folder / name).iterdir())
        )
        points = []
        for setting, result in run_peer(name, "search", self.folder)[0].items():
            # tachiom pads a short result with a row that does not exist.
            found = [[self.ids[row] for row in rows if row < len(self.ids)] for rows in result["rows"]]
            points.append(Point(setting, 1000 * result["seconds"] / len(found), recalls_of(found, self.exact)))
        return points

    def speeds(self) -> dict[str, float]:
        ours, plaid = self.points[OURS][-1], self.points["fast-plaid"]
        # If no setting reaches the target, the defaults stand in.
        reaching = [point for point in plaid if point.recall >= TARGET] or [defaults_among(plaid)]
        plaid_milliseconds = min(point.milliseconds for point in reaching)
        return {
            f"`--recall {TARGET}`, beside tachiom's defaults | 1": self.tachiom.milliseconds / ours.milliseconds,
            f"`--recall {TARGET}`, beside fast-plaid at that recall, or else its defaults | 10": plaid_milliseconds
            / ours.milliseconds,
            "At the recall of tachiom's defaults, beside those | 2": self.tachiom.milliseconds
            / self.at_tachioms_recall.milliseconds,
            "Building, beside tachiom | 10": self.builds["tachiom"].seconds / self.builds[OURS].seconds,
        }


def print_table(first: str, columns: str, collections: list[Collection], cells: list[dict[str, str]]) -> None:
    heading = f"| {first} | {' | '.join(columns.format(each.name) for each in collections)} |"
    print(f"\n{heading}\n" + "|---" * (heading.count("|") - 1) + "|")
    for name in cells[0]:
        print(f"| {name} | {' | '.join(of_one[name] for of_one in cells)} |", flush=True)


def point_cells(collection: Collection) -> dict[str, str]:
    points = {f"{name}, {point.setting}": point for name in (OURS, *PEERS) for point in collection.points[name]}
    points = {
        f"{OURS}, exact": collection.exact_point,
        f"{OURS}, at tachiom's recall": collection.at_tachioms_recall,
        **points,
    }
    return {
        name: f"{point.milliseconds:,.{1 if point.milliseconds < 100 else 0}f} | {point.recalls_cell()}"
        for name, point in points.items()
    }


def draw(collections: list[Collection]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5 * len(collections), 3.6), layout="constrained")
    for axes, collection in zip(figure.subplots(1, len(collections), sharey=True), collections, strict=True):
        for name in (OURS, *PEERS):
            points = collection.points[name]
            axes.plot([point.milliseconds for point in points], [point.recall for point in points], "o-", label=name)
        axes.plot(collection.exact_point.milliseconds, collection.exact_point.recall, "k*", label=f"{OURS}, exact")
        axes.set(title=collection.name, xscale="log", xlabel="Milliseconds a query, on one core")
        axes.grid(alpha=0.3, which="both")
    figure.axes[0].set_ylabel(f"Recall of the exact top {K}")
    figure.axes[0].legend()
    figure.savefig(FIGURE, dpi=110)


def real(folder: Path, roots: list[Path]) -> None:
    others = [*roots[1:], roots[0]]
    collections = [
        Collection(*pair, folder / str(number)) for number, pair in enumerate(zip(roots, others, strict=True))
    ]
    speeds = [{name: f"{speed:.1f}" for name, speed in each.speeds().items()} for each in collections]
    print_table("Our speed | Target", "{}", collections, speeds)
    print_table("Search", "{}: ms | Recall", collections, [point_cells(each) for each in collections])
    builds = [{name: build.cells() for name, build in each.builds.items()} for each in collections]
    print_table("Build", "{}: seconds | MB | Index, MB", collections, builds)
    draw(collections)
    print(
        f"\nThe figure is {FIGURE}.\n\nObjects that are rescored at {TARGET}, for queries with and without an answer:"
    )
    counts = {each.name: rescored(each.ours, each.queries) for each in collections}
    for name, (answered, unanswered) in (counts | {"seeded": recall_seeded.rescored_like_real(folder)}).items():
        print(f"{name}: {answered:.0f} / {unanswered:.0f}", flush=True)


def recall(folder: Path) -> None:
    roots = [Path(root) for root in os.environ.get(VARIABLE, "").split(os.pathsep) if root]
    if len(roots) > 1:
        real(folder, roots)
    else:
        print(f"The peers need two packages of real vectors: set {VARIABLE}, as docs/sizes.md says.", file=sys.stderr)
    recall_seeded.print_sizes(folder)
