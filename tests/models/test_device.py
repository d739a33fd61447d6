"""The half-precision filter, with PyTorch on the CPU and on a GPU if there is one."""

import numpy as np
import pytest
import torch

import data
import mvr_data
from mvr_data import _device
from support import command, embedded, random_objects

DEVICES = ["cpu:0", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


def as_halves(objects):
    values = np.concatenate(objects).astype(np.float16)
    return values.view(np.uint16), np.array([len(each) for each in objects])


def test_scores_are_maxsim_across_tiles_and_blocks(device, monkeypatch):
    monkeypatch.setattr(_device, "_SIMILARITIES", {"cpu": 300, "cuda": 300})
    monkeypatch.setattr(_device, "_QUERY_VECTORS", 7)
    objects = [each / 8 for each in random_objects(30).values()]
    queries = [each / 8 for each in random_objects(4, seed=1).values()]
    expected = [[(np.float64(query) @ each.T).max(axis=1).sum() for query in queries] for each in objects]
    np.testing.assert_allclose(_device.maxsim(device, as_halves(queries), as_halves(objects)), expected, atol=2e-3)


@pytest.mark.parametrize("metric", ["dot", "cosine"])
@pytest.mark.parametrize("scale", [1, 1e-20, 1e6])
def test_the_run_is_the_cpus_bit_for_bit(out, device, metric, scale):
    objects, queries = data.like_colbert(300, queries=6, most=40)
    base = dict(zip(objects.ids, objects.each(), strict=True))
    for number, query in enumerate(queries.each()):
        base |= {f"tie-{number}": query, f"twin-{number}": query, f"near-{number}": query * np.float32(1 + 2**-20)}
    root = embedded(out, {name: vectors * scale for name, vectors in base.items()}, shard_bytes=200_000)
    expected = mvr_data.search(root, 2, queries.each(), metric=metric)
    assert mvr_data.search(root, 2, queries.each(), metric=metric, device=device) == expected


@pytest.mark.parametrize("quantize", ["int8", "binary"])
def test_the_command_searches_quantised_objects(tmp_path, out, device, quantize):
    floats = embedded(tmp_path / "floats", random_objects(200, 16), random_objects(5, 16, seed=1, prefix="q"))
    mvr_data.convert(floats, out, quantize=quantize)
    for name, flags in {"cpu.trec": [], "device.trec": ["--device", device]}.items():
        command("search", out, "--queries", floats, "-k", 10, "-o", tmp_path / name, *flags)
    assert (tmp_path / "device.trec").read_bytes() == (tmp_path / "cpu.trec").read_bytes()


@pytest.mark.parametrize(("name", "message"), [("cuda:99", "cannot be used"), ("gpu", "runs on cpu, cuda or cuda:N")])
def test_a_device_that_is_not_there_is_refused(out, name, message):
    root = embedded(out, random_objects(3), random_objects(1))
    with pytest.raises(ValueError, match=message):
        mvr_data.search(root, device=name)
