"""Builds a fast-plaid index of flat vectors, in an environment that has it, and saves the vectors that it decodes.

Usage: plaid.py FOLDER BITS. FOLDER has vectors.npy and lengths.npy. The last line of output is JSON.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from fast_plaid.search import FastPlaid


def main(folder: Path, bits: int) -> None:
    documents = list(torch.from_numpy(np.load(folder / "vectors.npy")).split(np.load(folder / "lengths.npy").tolist()))
    start = time.perf_counter()
    index = FastPlaid(str(folder / f"index-{bits}"), device="cpu").create(documents, nbits=bits)
    seconds = time.perf_counter() - start
    np.save(folder / "decoded.npy", torch.cat(index.get_embeddings(list(range(len(documents))))).float().numpy())
    # What a decoder needs: the centroids, and for each vector its residual and two bytes for its centroid's number.
    code_bytes = sum(document.numel() * bits // 8 + 2 * len(document) for document in documents)
    centroid_bytes = (folder / f"index-{bits}" / "centroids.npy").stat().st_size
    print(json.dumps({"seconds": seconds, "bytes": code_bytes + centroid_bytes}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
