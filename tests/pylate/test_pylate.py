"""An environment that has PyLate, and so an earlier Sentence Transformers."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from pylate import models

import mvr_data
from support import CHECKOUT, command, raw, tokens_in, vectors_in

MODEL = "colbert-ir/colbertv2.0"
DEMO = CHECKOUT / "examples" / "demo"

pytestmark = pytest.mark.filterwarnings("default")


def test_it_gives_the_demos_vectors_and_tokens(tmp_path, out):
    command("import", "beir", DEMO, tmp_path / "raw")
    command("embed", tmp_path / "raw", out, "--model", MODEL)
    assert mvr_data.inspect(out)["provenance"]["library"].startswith("pylate ")
    files = mvr_data.export(out, tmp_path / "files", "npy").path
    for role in ("base", "query"):
        np.testing.assert_allclose(np.load(files / f"{role}.npy"), np.load(DEMO / f"vectors/{role}.npy"), atol=1e-3)
        assert pq.read_table(files / f"{role}_tokens.parquet") == pq.read_table(DEMO / f"vectors/{role}_tokens.parquet")


def test_prompts_lengths_and_pooling_apply(tmp_path, out):
    text = json.loads((DEMO / "corpus.jsonl").read_text().splitlines()[0])["text"]
    folder = str(tmp_path / "model")
    models.ColBERT(MODEL, prompts={"query": "find: ", "document": "passage: "}).save(folder)
    flags = ["--model", folder, "--document-length", 20, "--query-length", 8, "--pool-factor", 2]
    report = command("embed", raw(tmp_path / "raw", {"d": text}, {"q": "moon"}), out, *flags).stderr
    assert "1 of 1 document was cut at 20 tokens" in report
    library = models.ColBERT(folder, document_length=20, query_length=8)
    expected = library.encode(text, prompt_name="document", is_query=False, pool_factor=2)
    # PyLate leaves its means unscaled.
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(vectors_in(out)["d"], expected, atol=1e-4)
    assert [row["token"] for row in tokens_in(out, "query")["q"]][2:5] == ["find", ":", "moon"]


def test_a_checkpoint_without_a_projection_is_refused(tmp_path, out):
    source = raw(tmp_path / "raw", {"d": "tide"})
    refusal = command("embed", source, out, "--model", "sentence-transformers/all-MiniLM-L6-v2", code=2).stderr
    assert "untrained projection" in refusal
