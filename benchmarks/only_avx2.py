"""The headline jobs as on a processor that has AVX2 and no AVX-512. Both we and NumPy are told to stop at AVX2."""

from __future__ import annotations

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import data
import hashing
import searching
from harness import Row

ONLY_AVX2 = {
    "MVR_DATA_NO_AVX512": "1",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def _rows(folder: Path) -> list[Row]:
    shards = data.objects(hashing.VERIFIED_OBJECTS).publish(folder / "shards")
    rows = [*searching.beside_numpy(folder), *hashing.verify_shards(shards, "", {}), *hashing.publish(folder)]
    return [row._replace(job=f"{row.job}, with only AVX2") for row in rows]


def avx2(folder: Path) -> list[Row]:
    """Runs in a new process, since the libraries read their settings as they load."""
    before = os.environ.copy()
    os.environ.update(ONLY_AVX2)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(_rows, folder).result()
    finally:
        os.environ.clear()
        os.environ.update(before)
