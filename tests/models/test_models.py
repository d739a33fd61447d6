"""The real ColBERT model, and PyTorch."""

import json

import numpy as np
import pytest
import torch
from pylate import models, scores

import mvr_data
from support import CHECKOUT, command, create, embedded, random_objects, vectors_in

MODEL, DEMO = "colbert-ir/colbertv2.0", CHECKOUT / "examples" / "demo"

pytestmark = pytest.mark.filterwarnings("default")


def records(name):
    return [json.loads(line) for line in (DEMO / name).read_text().splitlines()]


def test_embed_and_search_agree_with_pylate_and_with_the_demos_vectors(tmp_path, out):
    command("import", "beir", DEMO, tmp_path / "raw")
    command("embed", tmp_path / "raw", out, "--model", MODEL)
    command("validate", out, "--detail", "--against", tmp_path / "raw")
    model, corpus, queries = models.ColBERT(MODEL), records("corpus.jsonl"), records("queries.jsonl")
    expected = {
        "base": model.encode([f"{row['title']} {row['text']}" for row in corpus], is_query=False),
        "query": model.encode([row["text"] for row in queries], is_query=True),
    }
    for role, arrays in expected.items():
        stored = np.concatenate(list(vectors_in(out, role).values()))
        np.testing.assert_allclose(stored, np.concatenate(arrays), atol=1e-4)
        np.testing.assert_allclose(stored, np.load(DEMO / "vectors" / f"{role}.npy"), atol=1e-3)
    found = {row["object_id"]: row["score"] for row in mvr_data.search(out, 12).to_pylist() if row["query_id"] == "q1"}
    for row, vectors in zip(corpus, expected["base"], strict=True):
        theirs = scores.colbert_scores(torch.tensor(expected["query"][0][None]), torch.tensor(vectors[None]))
        assert found[row["_id"]] == pytest.approx(theirs.item(), abs=1e-3)


def test_padded_bfloat16_tensors_with_gradients(out):
    padded = torch.randn(2, 3, 4).bfloat16().requires_grad_()
    mask = torch.tensor([[0, 1, 1], [1, 0, 0]])
    with create(out, 4) as package:
        package.base_table.append_vectors(["left", "right"], padded, mask=mask)
        package.query_table.append_vectors(["q"], [padded[0].T.contiguous().T])
    assert vectors_in(out) == {"left": padded[0, 1:].tolist(), "right": padded[1, :1].tolist()}
    assert vectors_in(out, "query") == {"q": padded[0].tolist()}


class Objects(torch.utils.data.Dataset):
    def __init__(self, package):
        self.package, self.ids = package, package.base_table.ids()

    def __len__(self):
        return len(self.ids)

    def __getitem__(self, index):
        return torch.tensor(self.package.base_table.vectors(self.ids[index]))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loader_with_workers(out, start):
    objects = random_objects(50)
    dataset = Objects(mvr_data.DatasetPackage.open(embedded(out, objects, shard_bytes=2000)))
    loader = torch.utils.data.DataLoader(dataset, None, num_workers=2, multiprocessing_context=start, timeout=120)
    assert [tensor.tolist() for tensor in loader] == [vectors.tolist() for vectors in objects.values()]
