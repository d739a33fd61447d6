"""The real colbert-ir/colbertv2.0, beside the library that runs it."""

import csv
import json
import string

import numpy as np
import pyarrow.parquet as pq
import pytest
import sentence_transformers
from huggingface_hub import model_info
from sentence_transformers.multi_vector_encoder.modules import HierarchicalTokenPooling

import mvr_data
from support import CHECKOUT, command, raw, tokens_in, vectors_in

MODEL = "colbert-ir/colbertv2.0"
DEMO = CHECKOUT / "examples" / "demo"
PASSAGES = [json.loads(line)["text"] for line in (DEMO / "corpus.jsonl").read_text().splitlines()]
TEXTS = {f"d{count}": " ".join(PASSAGES[:count]) for count in (12, 1, 9, 2, 6)}
TEXTS |= {"long": " ".join(PASSAGES * 2), "odd": "  Naïve 🌊 CAFÉ,\n東京 [SEP] unbelievably", "empty": ""}
QUERIES = {"short": "why are there tides?", "long": PASSAGES[0] + PASSAGES[1]}

pytestmark = pytest.mark.filterwarnings("default")


@pytest.fixture(scope="module")
def library():
    model = sentence_transformers.MultiVectorEncoder(MODEL)
    model[0].document_length = 300
    return model


def check_documents(library, texts, root, report):
    """The vectors are the library's, and the tokens are what BERT's tokenizer and ColBERT's rules give."""
    stored = vectors_in(root)
    tokens = tokens_in(root)
    cut = 0
    for (name, text), vectors in zip(texts.items(), library.encode_document(list(texts.values())), strict=True):
        np.testing.assert_allclose(stored[name], vectors, atol=1e-4)
        whole = library.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        cut += len(whole.tokens()) > 297
        pieces = list(zip(whole["input_ids"], whole.tokens(), map(list, whole["offset_mapping"]), strict=True))
        expected = [(101, "[CLS]", [0, 0]), (2, "[unused1]", [0, 0]), *pieces[:297], (102, "[SEP]", [0, 0])]
        kept = [piece for piece in expected if piece[1] not in set(string.punctuation)]
        assert [tuple(row.values()) for row in tokens[name]] == kept
    assert f"{cut} of {len(texts)} documents were cut at 300 tokens; --document-length" in report


def test_vectors_tokens_and_record_with_300_token_documents(tmp_path, out, library):
    source = raw(tmp_path / "raw", TEXTS, QUERIES)
    report = command("embed", source, out, "--model", MODEL, "--document-length", 300, "--batch-size", 3).stderr
    check_documents(library, TEXTS, out, report)
    assert "1 of 2 queries was cut at 32 tokens; --query-length" in report
    np.testing.assert_allclose(
        list(vectors_in(out, "query").values()), library.encode_query([*QUERIES.values()]), atol=1e-4
    )
    short = tokens_in(out, "query")["short"]
    assert [row["token"] for row in short] == ["[CLS]", "[unused0]", "why", "are", "there", "tides", "?", "[SEP]"] + [
        "[MASK]"
    ] * 24
    assert "".join(QUERIES["short"][slice(*row["span"])] for row in short) == "whyaretheretides?"

    record = mvr_data.inspect(out)["provenance"]
    assert record["library"] == f"sentence-transformers {sentence_transformers.__version__}"
    assert record["settings"] == {
        "revision": model_info(MODEL).sha,
        "document_length": 300,
        "query_length": 32,
        "pool_factor": 1,
        "prompts": {"query": "[unused0] ", "document": "[unused1] "},
    }


def test_scifact_abstracts(tmp_path, out, library, data):
    with open(data / "scifact/corpus_train.csv", newline="") as file:
        texts = {str(at): " ".join(row[1:3]) for at, row in zip(range(41), csv.reader(file), strict=False) if at}
    report = command("embed", raw(tmp_path / "raw", texts), out, "--model", MODEL, "--document-length", 300).stderr
    check_documents(library, texts, out, report)


def test_the_demos_vectors_and_tokens_are_the_models(tmp_path, out):
    command("import", "beir", DEMO, tmp_path / "raw")
    command("embed", tmp_path / "raw", out, "--model", MODEL)
    assert mvr_data.validate(out, detail=True, against=tmp_path / "raw").issues == []
    files = mvr_data.export(out, tmp_path / "files", "npy").path
    for role in ("base", "query"):
        np.testing.assert_allclose(np.load(files / f"{role}.npy"), np.load(DEMO / f"vectors/{role}.npy"), atol=1e-3)
        assert pq.read_table(files / f"{role}_tokens.parquet") == pq.read_table(DEMO / f"vectors/{role}_tokens.parquet")


def test_query_length_and_pooling(tmp_path, out, library):
    source = raw(tmp_path / "raw", {"d": PASSAGES[0]}, QUERIES)
    command("embed", source, out, "--model", MODEL, "--query-length", 48, "--pool-factor", 2)
    pooled = library.encode_document(PASSAGES[0], token_pooling=HierarchicalTokenPooling(2))
    np.testing.assert_allclose(vectors_in(out)["d"], pooled, atol=1e-4)
    assert len(tokens_in(out)["d"]) == len(pooled)
    assert tokens_in(out)["d"][0]["token"] == "[CLS]"
    assert [len(tokens) for tokens in tokens_in(out, "query").values()] == [48, 48]
