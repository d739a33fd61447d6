"""Prints the share of the objects that the filter leaves for the exact kernel, in real and in seeded vectors."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import data
import mvr_data
from mvr_data import _native

QUERIES = 64


def _report(name: str, root: Path, count: int, queries: list[Any]) -> None:
    depths = [max(count // part, 1) for part in (1000, 100, 20)]
    shares = [_native.scored_pairs(root, k, queries) / (count * len(queries)) for k in depths]
    print(f"{name}: " + ", ".join(f"{share:.2%} for k = {k}" for share, k in zip(shares, depths, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="an Embedded package of real ColBERT vectors, with queries")
    root = parser.parse_args().package
    package = mvr_data.DatasetPackage.open(root)
    count = len(package.base_table.ids())
    _, real_queries = next(package.query_table.arrays(QUERIES))
    _report("Real", root, count, real_queries)
    with tempfile.TemporaryDirectory() as folder:
        objects, queries = data.like_colbert(count, QUERIES)
        _report("Seeded", objects.publish(Path(folder) / "seeded"), count, queries.each())
        gaussian = data.objects(count).publish(Path(folder) / "gaussian")
        _report("Gaussian", gaussian, count, data.objects(QUERIES, 32, 32, seed=1).each())


if __name__ == "__main__":
    main()
