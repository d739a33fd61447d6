"""Builds or searches a peer's index, in an environment that has it.

Usage: recall_peers.py tachiom|fast-plaid build|search FOLDER. FOLDER has vectors.npy, lengths.npy, token_ids.npy and
queries.npy. The last line of output is JSON: a build's seconds, or each setting's seconds and rows.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

K = 10
Search = Callable[[Any], list[int]]


class Tachiom:
    passes = 3

    def __init__(self, folder: Path) -> None:
        import tachiom

        self.library, self.folder, self.path = tachiom.Tachiom, folder, folder / "tachiom" / "index.bin"

    def build(self) -> None:
        self.path.parent.mkdir()
        vectors = np.load(self.folder / "vectors.npy", mmap_mode="r").view(np.uint16)
        token_ids, lengths = (np.load(self.folder / f"{name}.npy") for name in ("token_ids", "lengths"))
        index = self.library.build_from_arrays(vectors, token_ids.astype(np.uint32), lengths.astype(np.int32))
        index.save(str(self.path))

    def searches(self) -> dict[str, Search]:
        index = self.library.load(str(self.path))

        def with_options(**options: Any) -> Search:
            return lambda query: index.search(query, K, **options)[1].tolist()

        return {
            "10 centroids, 100 documents": with_options(k_centroids=10, k_docs_to_score=100),
            "defaults": with_options(),
            "80 centroids, 2,000 documents": with_options(
                k_centroids=80, k_docs_to_score=2000, ef_search=120, alpha=None
            ),
        }


class FastPlaid:
    passes = 1

    def __init__(self, folder: Path) -> None:
        import torch
        from fast_plaid import search

        self.torch, self.folder, self.index = torch, folder, search.FastPlaid(str(folder / "fast-plaid"), device="cpu")

    def build(self) -> None:
        vectors = self.torch.from_numpy(np.load(self.folder / "vectors.npy"))
        self.index.create(list(vectors.split(np.load(self.folder / "lengths.npy").tolist())))

    def searches(self) -> dict[str, Search]:
        def with_options(**options: Any) -> Search:
            def search(query: Any) -> list[int]:
                (hits,) = self.index.search([self.torch.from_numpy(query)], K, show_progress=False, **options)
                return [row for row, _ in hits]

            return search

        return {
            "2 probes, 256 full scores": with_options(n_ivf_probe=2, n_full_scores=256),
            "4 probes, 1,024 full scores": with_options(n_ivf_probe=4, n_full_scores=1024),
            "defaults": with_options(),
            "32 probes, 16,384 full scores": with_options(n_ivf_probe=32, n_full_scores=16384),
        }


def timed(search: Search, queries: Any, passes: int) -> dict[str, Any]:
    """The median pass over the queries, after a few that are not timed."""
    for query in queries[:5]:
        search(query)
    seconds = []
    for _ in range(passes):
        start = time.perf_counter()
        rows = [search(query) for query in queries]
        seconds.append(time.perf_counter() - start)
    return {"seconds": statistics.median(seconds), "rows": rows}


def main(name: str, step: str, folder: Path) -> None:
    engine = Tachiom(folder) if name == "tachiom" else FastPlaid(folder)
    if step == "build":
        start = time.perf_counter()
        engine.build()
        print(json.dumps(time.perf_counter() - start))
        return
    queries = np.load(folder / "queries.npy")
    print(json.dumps({name: timed(search, queries, engine.passes) for name, search in engine.searches().items()}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
