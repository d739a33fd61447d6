"""Exact top-100 search on a GPU, for a ninth of MS MARCO's passages and as many queries as it has.

It needs PyTorch and `flash-maxsim`, 64 GB of memory, and 32 GB on the GPU. We read the package. The peers have all the
vectors on the GPU, sorted and padded, before their clock starts.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import data
import mvr_data
from harness import CORES, Clock, Contestant, compare, measure
from search_peers import K, Rankings
from searching import rankings_of, recall

PARTS = 100
PART_OBJECTS = 10_000
PART_QUERIES = 70
# These give MS MARCO's mean of 68 vectors.
FEWEST_VECTORS, MOST_VECTORS = 16, 120
# The run of this many queries is compared with the processor's.
CHECKED_QUERIES = 100
PEER_QUERIES_AT_ONCE = 1024

# Scores queries against a tile of padded objects with their lengths. The result has a row for each query.
TileScorer = Callable[[Any, Any, Any], Any]


def _collection() -> tuple[data.Objects, data.Objects]:
    def part(number: int) -> tuple[data.Objects, data.Objects]:
        objects, queries = data.like_colbert(PART_OBJECTS, PART_QUERIES, FEWEST_VECTORS, MOST_VECTORS, part=number)
        objects.vectors = objects.vectors.astype(np.float16)
        return objects, queries

    with ThreadPoolExecutor(CORES) as pool:
        objects, queries = zip(*pool.map(part, range(PARTS)), strict=True)
    return data.Objects.joined(objects), data.Objects.joined(queries)


def _ours(root: Path, queries: data.Objects, device: str) -> Contestant:
    def contestant(clock: Clock) -> Rankings:
        each = queries.each()
        warm_up = root.with_name("warm-up")
        mvr_data.search(warm_up, 1, each[:1], device=device)
        with clock():
            run = mvr_data.search(root, K, each, device=device)
        return rankings_of(run, len(each))

    return contestant


def _plain(queries: Any, tile: Any, _lengths: Any) -> Any:
    best_matches = (tile @ queries.flatten(0, 1).T).amax(dim=1)
    return best_matches.view(len(tile), len(queries), -1).float().sum(dim=2).T


def _flash(queries: Any, tile: Any, lengths: Any) -> Any:
    from flash_maxsim import flash_maxsim_batched

    return flash_maxsim_batched(queries, tile, lengths, pad_lq=False)


def _peer(objects: data.Objects, queries: data.Objects, score: TileScorer, tile_objects: int) -> Contestant:
    def contestant(clock: Clock) -> Rankings:
        import torch

        def on_gpu(array: Any) -> Any:
            return torch.from_numpy(array).cuda()

        vectors, lengths, starts = on_gpu(objects.vectors), on_gpu(objects.lengths), on_gpu(objects.offsets)
        order = lengths.argsort()
        tiles = []
        for chosen in order.split(tile_objects):
            positions = torch.arange(int(lengths[chosen].max()), device="cuda").minimum(lengths[chosen, None] - 1)
            tiles.append((vectors[starts[chosen, None] + positions], lengths[chosen].int()))
        batches = on_gpu(np.stack(queries.each())).half().split(PEER_QUERIES_AT_ONCE)
        # Triton compiles and tunes a kernel for each shape.
        for tile in {tile.shape: (tile, lengths) for tile, lengths in tiles}.values():
            for batch in (batches[0], batches[-1]):
                score(batch, *tile)
        torch.cuda.synchronize()
        with clock():
            best = [torch.cat([score(batch, *tile) for tile in tiles], dim=1).topk(K) for batch in batches]
            scores = torch.cat([each.values for each in best]).cpu()
            rows = order[torch.cat([each.indices for each in best])].cpu()
        names = ([objects.ids[row] for row in of_query] for of_query in rows.tolist())
        return [dict(zip(*of_query, strict=True)) for of_query in zip(names, scores.tolist(), strict=True)]

    return contestant


def gpu(folder: Path) -> None:
    objects, queries = _collection()
    root = objects.publish(folder / "float16")
    objects.first(K).publish(folder / "warm-up")
    expected = measure(_ours(root, queries.first(CHECKED_QUERIES), "cpu")).answer
    contestants = {
        "MVR-Data": _ours(root, queries, "cuda"),
        "PyTorch": _peer(objects, queries, _plain, tile_objects=300),
        "`flash-maxsim`": _peer(objects, queries, _flash, tile_objects=20_000),
    }

    def is_the_processors(_: Rankings, ours: Rankings) -> bool:
        return bool(ours[:CHECKED_QUERIES] == expected)

    teraflop = 2 * len(queries.vectors) * objects.vectors.size / 1e12
    approximate = {"PyTorch": recall, "`flash-maxsim`": recall}
    compare("Search on a GPU", contestants, teraflop, "TFLOP/s", is_the_processors, rounds=3, approximate=approximate)
