"""Runs MVR-Data and its peers in turn, and prints the tables that the docs hold. It needs Linux."""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import distributing
import gpu
import harness
import hashing
import importing
import mvr_data
import only_avx2
import reading
import recall
import scale
import searching
import sharing
import sizes
import updating

HEADLINES = [
    searching.search,
    searching.others,
    hashing.verify,
    hashing.publish,
    only_avx2.avx2,
    reading.scan,
    reading.lookup,
    importing.passages,
]
# These need a server, a cluster, a GPU or much room, and print tables of their own.
ON_REQUEST = {
    job.__name__: job
    for job in (scale.scale, recall.recall, distributing.distributed, sharing.remote, updating.updates, gpu.gpu)
}


def main() -> None:
    def breadth(folder: Path) -> Iterable[harness.Row]:
        # Only here, since the other jobs run without its peers.
        from breadth import rows

        return rows(folder, arguments.only, arguments.rounds)

    in_table: dict[str, Callable[[Path], Iterable[harness.Row]]] = {job.__name__: job for job in [*HEADLINES, breadth]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"some of {', '.join(in_table)}; or of sizes, {', '.join(ON_REQUEST)}")
    parser.add_argument("--folder", type=Path, default=".", help="where the data goes: 4 to 30 GB")
    parser.add_argument("--only", default="", help="which of breadth's jobs to run, as the patterns GROUP:NAME or NAME")
    parser.add_argument("--rounds", type=int, default=3, help="how often each of breadth's jobs runs")
    arguments = parser.parse_args()
    # The peers' modules are loaded before any clock starts, so ours are too.
    for name in mvr_data.__all__:
        getattr(mvr_data, name)
    names = arguments.jobs or [*in_table, "sizes"]
    if unknown := set(names) - {*in_table, "sizes", *ON_REQUEST}:
        parser.error(f"no such job: {', '.join(unknown)}")

    def with_folders(chosen: Iterable[str]) -> Iterator[tuple[str, Path]]:
        for name in filter(names.__contains__, chosen):
            with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.folder) as folder:
                yield name, Path(folder).resolve()

    if in_table.keys() & names:
        harness.print_rows(row for name, folder in with_folders(in_table) for row in in_table[name](folder))
    for _, folder in with_folders(["sizes"]):
        sizes.sizes(folder)
    for name, folder in with_folders(ON_REQUEST):
        if name not in ("scale", "recall"):
            harness.heading()
        ON_REQUEST[name](folder)


if __name__ == "__main__":
    main()
