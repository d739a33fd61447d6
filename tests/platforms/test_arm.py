"""Arm writes the same packages and runs as x86-64, byte for byte. `make test-arm` names the two commands."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

DEMO = Path(__file__).parents[2] / "examples" / "demo"
COMMANDS = {"x86": os.environ["X86_MVRDATA"].split(), "arm": os.environ["ARM_MVRDATA"].split()}


def assert_equal_output(folder, *lines):
    """Runs the command lines on each processor, in a folder of its own."""
    written = {}
    for processor, command in COMMANDS.items():
        place = folder / processor
        place.mkdir()
        for line in lines:
            subprocess.run([*command, *line.split()], cwd=place, check=True)
        written[processor] = {path.relative_to(place): path.read_bytes() for path in place.rglob("*") if path.is_file()}
    assert written["x86"]
    assert written["arm"].keys() == written["x86"].keys()
    assert [path for path, content in written["x86"].items() if written["arm"][path] != content] == []


def test_raw_packages_and_archives(tmp_path):
    (tmp_path / "demo").symlink_to(DEMO)
    assert_equal_output(
        tmp_path,
        "import beir ../demo raw",
        "convert raw packed --pack-payloads --compression zstd",
        "index packed",
        "pack packed packed.tar.zst",
    )


@pytest.mark.parametrize(
    "conversion",
    [
        *("--dtype float32", "--dtype float16", "--dimensions 64", "--quantize int8", "--quantize binary"),
        *("--quantize residual --bits 1", "--quantize residual --pool-factor 2"),
    ],
)
def test_vectors_and_runs(tmp_path, conversion):
    random = np.random.default_rng(0)
    topics = random.standard_normal((400, 1, 64), np.float32)
    # Enough queries, and scores that differ enough, for the 8-bit filter to be used.
    np.save(tmp_path / "base.npy", topics + random.standard_normal((400, 13, 64), np.float32))
    np.save(tmp_path / "query.npy", topics[:8] + random.standard_normal((8, 32, 64), np.float32))
    assert_equal_output(
        tmp_path,
        "import vectors imported --base ../base.npy --query ../query.npy",
        f"convert imported converted {conversion}",
        *(f"search converted -k 5 --metric {metric} -o {metric}.trec" for metric in ("dot", "cosine", "l2")),
        "search converted -k 5 --queries imported -o float-queries.parquet",
    )
