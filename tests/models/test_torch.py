"""PyTorch's tensors and loaders."""

import pytest
import torch

import mvr_data
import mvr_data.torch
from support import create, embedded, random_objects, tokens_in, vectors_in

pytestmark = pytest.mark.filterwarnings("default")


def test_tokens_as_tensors(out):
    encoded = mvr_data.Encoded(torch.eye(2), torch.tensor([5, 6]), boxes=torch.full((2, 4), 0.5).bfloat16())
    with create(out) as package:
        package.base_table.append_vectors(["a"], [encoded], mask=torch.tensor([[False, True]]))
    assert tokens_in(out) == {"a": [{"token_id": 6, "box": [0.5] * 4}]}


def test_padded_bfloat16_tensors_with_gradients(out):
    padded = torch.randn(2, 3, 4).bfloat16().requires_grad_()
    mask = torch.tensor([[0, 1, 1], [1, 0, 0]])
    with create(out, 4) as package:
        package.base_table.append_vectors(["left", "right"], padded, mask=mask)
        package.query_table.append_vectors(["q"], [padded[0].T.contiguous().T])
    assert vectors_in(out) == {"left": padded[0, 1:].tolist(), "right": padded[1, :1].tolist()}
    assert vectors_in(out, "query") == {"q": padded[0].tolist()}


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loader_with_workers_gives_padded_batches(out, start):
    objects = random_objects(50)
    dataset = mvr_data.torch.Objects(mvr_data.DatasetPackage.open(embedded(out, objects, shard_bytes=2000)).base_table)
    options = {"num_workers": 2, "multiprocessing_context": start, "timeout": 120}
    found = {}
    for ids, padded, mask in torch.utils.data.DataLoader(dataset, 8, collate_fn=mvr_data.torch.pad, **options):
        assert not padded[~mask].any()
        found |= {name: vectors[kept].tolist() for name, vectors, kept in zip(ids, padded, mask, strict=True)}
    assert list(found.items()) == list(vectors_in(out).items())


def test_a_tensor_can_be_changed_and_results_can_be_tensors(out):
    package = mvr_data.DatasetPackage.open(embedded(out, {"a": [[1, 2]], "b": [[3, 4]]}, {"q": [[1, 0]]}))
    dataset = mvr_data.torch.Objects(package.base_table)
    dataset[1][1].zero_()
    assert dataset[-1][1].tolist() == [[3, 4]]
    best = torch.tensor([[1.0, 3.0]], requires_grad=True).topk(2)
    assert mvr_data.make_run(package, rows=best.indices, scores=best.values) == mvr_data.search(package)
