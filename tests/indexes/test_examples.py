"""The examples, with the real indexes."""

import subprocess
import sys

import numpy as np
import pytest

import mvr_data
from support import CHECKOUT, embedded

EXAMPLES = CHECKOUT / "examples" / "indexes"


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.filterwarnings("default")
def test_each_index_finds_the_planted_objects_and_the_figure_is_drawn(tmp_path, out):
    random = np.random.default_rng(0)
    # The IDs are other numbers than the rows, so a mix-up of the two finds nothing.
    objects = {str(299 - row): unit(random.standard_normal((random.integers(20, 40), 128))) for row in range(300)}
    planted = {f"q{name}": name for name in list(objects)[::30]}
    queries = {query: objects[name][:16] for query, name in planted.items()}
    embedded(out, objects, queries, {query: {name: 1} for query, name in planted.items()}, "float16")
    mvr_data.search(out, 20, output=tmp_path / "exact.parquet")

    arguments = [out, tmp_path / "exact.parquet", tmp_path / "runs"]
    subprocess.run([sys.executable, EXAMPLES / "measure.py", *arguments], check=True)
    assert (tmp_path / "runs/recall.png").read_bytes().startswith(b"\x89PNG")
    runs = [tmp_path / f"runs/{name}.trec" for name in ("mvr-data-99", "fast-plaid-8", "qdrant-1", "lancedb-16")]
    table = mvr_data.compare(out, runs, "success@1", exact=tmp_path / "exact.parquet")["runs"]
    assert [row["success@1"]["value"] for row in table.values()] == [1, 1, 1, 1]
    assert table["qdrant-1.trec"]["exact-recall@10"]["value"] > 0.98


@pytest.mark.parametrize("name", ["mvr_data", "fast_plaid", "qdrant", "lancedb"])
def test_an_example_has_at_most_15_lines(name):
    assert sum(bool(line) for line in (EXAMPLES / f"with_{name}.py").read_text().splitlines()) <= 15
