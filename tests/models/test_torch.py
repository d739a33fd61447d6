"""PyTorch's tensors and loaders."""

import pytest
import torch

import mvr_data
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
