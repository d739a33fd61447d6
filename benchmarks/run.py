"""Runs MVR-Data and its peers in turn, and prints the tables that the docs hold. It needs Linux."""

import argparse
import tempfile
from pathlib import Path

import distributing
import gpu
import harness
import hashing
import importing
import reading
import scale
import searching
import sharing

JOBS = [
    searching.search,
    searching.shapes,
    hashing.verify,
    hashing.publish,
    reading.scan,
    reading.lookup,
    importing.passages,
]
ON_REQUEST = [scale.scale, distributing.distributed, sharing.remote, gpu.gpu]


def main() -> None:
    by_name = {job.__name__: job for job in JOBS + ON_REQUEST}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"some of: {', '.join(by_name)}; by default all but the last four")
    parser.add_argument("--folder", type=Path, default=".", help="where the data goes: 4 GB; 12 for scale, 18 for gpu")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(by_name):
        parser.error(f"no such job: {', '.join(unknown)}")
    if arguments.jobs != ["scale"]:
        harness.heading()
    for job in [by_name[name] for name in arguments.jobs] or JOBS:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.folder) as folder:
            job(Path(folder).resolve())


if __name__ == "__main__":
    main()
