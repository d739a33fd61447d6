"""The tables of docs/sizes.md, from real vectors: what each encoding takes and keeps, and how fast `residual` is."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import mvr_data
from harness import ROUNDS, Clock, Contestant, median_results

# Embedded packages in float16, with queries, separated as in PATH.
VARIABLE = "MVR_DATA_BENCH_PACKAGES"
PLAID = [str(Path(__file__).parents[1] / "build/indexes/bin/python"), str(Path(__file__).with_name("plaid.py"))]
CONVERSIONS: list[dict[str, Any]] = [
    {"quantize": "int8"},
    {"quantize": "residual", "bits": 4},
    {"quantize": "residual", "bits": 2},
    {"quantize": "residual", "bits": 1},
    {"quantize": "binary"},
    {"pool_factor": 2},
    {"pool_factor": 2, "quantize": "residual", "bits": 2},
    {"pool_factor": 2, "quantize": "residual", "bits": 1},
]
SEARCHED_QUERIES = 64


class Collection:
    """One package of real vectors, with its exact top 10 for every query."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        folder.mkdir()
        package = mvr_data.DatasetPackage.open(root)
        self.name = package.manifest().data_name()
        self.ids = package.base_table.ids()
        self.queries = [vectors for _, arrays in package.query_table.arrays() for vectors in arrays]
        vectors, self.lengths = package.base_table.flat()
        self.dimension = vectors.shape[1]
        np.save(folder / "vectors.npy", vectors)
        np.save(folder / "lengths.npy", self.lengths)
        self.exact = mvr_data.search(root, 20, self.queries)
        self.plaid_seconds: dict[int, float] = {}

    def cells(self, root: Path, size: int | None = None) -> str:
        """The bytes for each original vector, and the share of the top 10 that a package keeps."""
        size = size or mvr_data.inspect(root)["bytes"]["vectors"]
        kept = mvr_data.evaluate(self.exact, mvr_data.search(root, 10, self.queries), exact=True).measures["recall@10"]
        return f"{size / self.lengths.sum():.1f} | {kept:.3f}"

    def converted(self, options: dict[str, Any]) -> Path:
        out = self.folder / "-".join(map(str, options.values()))
        return out if out.exists() else mvr_data.convert(self.root, out, **options).path

    def plaid_cells(self, bits: int) -> str:
        printed = subprocess.run([*PLAID, self.folder, str(bits)], check=True, stdout=subprocess.PIPE, text=True).stdout
        built = json.loads(printed.splitlines()[-1])
        self.plaid_seconds[bits] = built["seconds"]
        out = self.folder / f"plaid-{bits}"
        with mvr_data.DatasetPackage.create(
            out, mvr_data.Manifest.embedded("plaid", self.dimension, "float32")
        ) as package:
            package.base_table.append_vectors(self.ids, np.load(self.folder / "decoded.npy"), lengths=self.lengths)
        return self.cells(out, built["bytes"])

    def token_cells(self, root: Path) -> str:
        summary = mvr_data.inspect(root, stats=True)
        vectors = sum(summary["tables"][role]["vectors"]["total"] for role in ("base", "query"))
        return f"{summary['bytes']['tokens'] / vectors:.1f} |"

    def converting(self, bits: int) -> Contestant:
        def contestant(clock: Clock) -> None:
            with clock():
                mvr_data.convert(self.root, self.folder / "timed", quantize="residual", bits=bits)
            shutil.rmtree(self.folder / "timed")

        return contestant

    def searching(self, root: Path, count: int) -> Contestant:
        def contestant(clock: Clock) -> None:
            queries = (self.queries * count)[:count]
            # The first search of a package hashes it too.
            mvr_data.search(root, 1, queries[:1])
            with clock():
                mvr_data.search(root, 100, queries)

        return contestant

    def converting_cells(self, bits: int) -> str:
        ours = median_results({"ours": self.converting(bits)}, 3)["ours"]
        return f"{self.plaid_seconds[bits] / ours.seconds:.0f} | {ours.seconds:.1f} s, {ours.megabytes:.0f} MB"

    def searching_cells(self, bits: int, count: int) -> str:
        roots = {"ours": self.converted({"quantize": "residual", "bits": bits}), "float16": self.root}
        results = median_results({name: self.searching(root, count) for name, root in roots.items()}, 3 * ROUNDS)
        return f"{results['float16'].seconds / results['ours'].seconds:.2f} | {results['ours'].seconds:.2g} s"


def sizes(folder: Path) -> None:
    roots = [Path(root) for root in os.environ.get(VARIABLE, "").split(os.pathsep) if root]
    if not roots:
        print(f"The sizes need real vectors: set {VARIABLE}, as docs/sizes.md says.", file=sys.stderr)
        return
    collections = [Collection(root, folder / str(number)) for number, root in enumerate(roots)]

    def heading(first: str, columns: str) -> None:
        print(f"\n| {first} | {' | '.join(columns.format(each.name) for each in collections)} |")
        print("|---" * (1 + 2 * len(collections)) + "|")

    def row(name: str, cells: Callable[..., str], *arguments: Any) -> None:
        print(f"| {name} | {' | '.join(cells(each, *arguments) for each in collections)} |", flush=True)

    heading("Stored as", "{}: bytes | Kept")
    row("float16", lambda each: each.cells(each.root))
    for options in CONVERSIONS:
        flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
        row(f"`{flags}`", lambda each, options: each.cells(each.converted(options)), options)
    for bits in (2, 1):
        row(f"PLAID's encoding at {bits}, from fast-plaid", Collection.plaid_cells, bits)
    row("The tokens, for each vector", lambda each: each.token_cells(each.converted(CONVERSIONS[0])))
    row("The tokens, for each pooled vector", lambda each: each.token_cells(each.converted({"pool_factor": 2})))

    heading("Job", "{}: speed | Ours")
    for bits in (2, 1):
        row(f"Convert with `--bits {bits}`, beside fast-plaid's build", Collection.converting_cells, bits)
    for count, queries in ((SEARCHED_QUERIES, f"{SEARCHED_QUERIES} queries"), (1, "one query")):
        for bits in (2, 1):
            row(f"Search `--bits {bits}` with {queries}, beside float16", Collection.searching_cells, bits, count)
