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
    # What a decoder needs: each vector's centroid and residual, and the centroids.
    files = [path for path in (folder / f"index-{bits}").glob("*.npy") if not path.name.startswith("merged")]
    needed = [path for path in files if path.name.endswith(("residuals.npy", "centroids.npy"))]
    centroid_number_bytes = 2 * sum(map(len, documents))
    print(
        json.dumps({"seconds": seconds, "bytes": sum(path.stat().st_size for path in needed) + centroid_number_bytes})
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
