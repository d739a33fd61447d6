"""Searches with this build's command and with another build's, which must write the same run byte for byte."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import data
import mvr_data
from harness import Clock, Contestant, compare, heading
from searching import OBJECTS

# A search with one query is so short that a few rounds would show only noise.
ROUNDS = 15


def _searching(command: str, root: Path, is_first: bool = False, after_checksum: bool = False) -> Contestant:
    """A first search has an empty cache, and so verifies every file."""

    def contestant(clock: Clock) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder) / "run.trec"
            env = os.environ | {"MVR_DATA_CACHE": folder if is_first else str(root.with_name("cache"))}
            with clock():
                if after_checksum:
                    subprocess.run([command, "checksum", root], check=True, stdout=subprocess.DEVNULL)
                subprocess.run([command, "search", root, "-o", run], check=True, stdout=subprocess.DEVNULL, env=env)
            return run.read_bytes()

    return contestant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", help="this build's mvrdata")
    parser.add_argument("other", help="the other build's")
    commands = parser.parse_args()
    heading()
    cases = {
        "Like ColBERT, 64 queries": data.like_colbert(OBJECTS, queries=64),
        "Like ColBERT, one query": data.like_colbert(OBJECTS, queries=1),
        "Gaussian, 64 queries": (data.objects(OBJECTS), data.objects(64, 32, 32, seed=1)),
    }
    for name, (objects, queries) in cases.items():
        with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as folder:
            root = Path(folder) / "package"
            manifest = mvr_data.Manifest.embedded("bench", data.DIMENSION, "float32")
            with mvr_data.DatasetPackage.create(root, manifest) as package:
                package.base_table.append_vectors(objects.ids, objects.vectors, objects.lengths)
                package.query_table.append_vectors(queries.ids, queries.vectors, queries.lengths)
            later = {"This build": _searching(commands.ours, root), "The other": _searching(commands.other, root)}
            first = {
                "This build": _searching(commands.ours, root, is_first=True),
                "The other, after its checksum": _searching(commands.other, root, after_checksum=True),
            }
            work = 2 * len(queries.vectors) * objects.vectors.size / 1e9
            compare(name, later, work, "GFLOP/s", rounds=ROUNDS)
            compare(f"{name}, the first time", first, work, "GFLOP/s", rounds=ROUNDS)


if __name__ == "__main__":
    main()
