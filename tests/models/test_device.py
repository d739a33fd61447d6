"""The half-precision filter, with PyTorch on the CPU and on a GPU if there is one."""

import sys

import numpy as np
import pytest
import torch

import data
import mvr_data
from mvr_data._device import products, scorer
from mvr_data._device.vectors import Vectors
from support import command, embedded, random_objects, run_python

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu:0", pytest.param("cuda", marks=needs_gpu)]


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


def on_device(objects, device):
    values = torch.from_numpy(np.concatenate(objects).astype(np.float16))
    return Vectors(values, np.array([len(each) for each in objects]), device)


def scores_of(kernel, device, queries, objects):
    return kernel(on_device(queries, device)).scores(on_device(objects, device)).cpu().numpy()


def assert_gives_maxsim(kernel, device, query_lengths, object_lengths, dimension, tolerance):
    random = np.random.default_rng(0)

    def matrices(lengths, mean):
        return [np.float16(random.normal(mean, 1, (length, dimension)) / dimension**0.5) for length in lengths]

    # Most best matches are negative, so that padding with zeros would show.
    queries, objects = matrices(query_lengths, 0.5), matrices(sorted(object_lengths, reverse=True), -0.5)
    expected = [[(np.float64(query) @ each.T).max(axis=1).sum() for each in objects] for query in queries]
    np.testing.assert_allclose(scores_of(kernel, device, queries, objects), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("values", [50, 600])
def test_products_give_maxsim_across_tiles_and_blocks(device, monkeypatch, values):
    monkeypatch.setattr(products, "_TILE_VALUES", {"cpu": values, "cuda": values})
    monkeypatch.setattr(products, "_QUERY_VECTORS", 7)
    assert_gives_maxsim(products.ProductKernel, device, [3, 9, 1, 4], list(range(1, 11)) * 3, 8, tolerance=3e-3)


@pytest.mark.parametrize("dimension", [1, 24, 128])
def test_the_fused_kernel_gives_maxsim_across_blocks_groups_and_chunks(monkeypatch, dimension):
    fused = pytest.importorskip("mvr_data._device.fused")
    monkeypatch.setattr(fused, "_CHUNK_STEPS", 6)
    device, lengths = "cuda" if torch.cuda.is_available() else "cpu", [70, *range(1, 35)]
    assert_gives_maxsim(fused.FusedKernel, device, [1, 32, 270, 9], lengths, dimension, 1e-4)


COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from mvr_data._device.fused import _add_scores as kernel

types = ["*fp16", "*i64", "*fp16", "*i32", "*i32", "*i32", "*fp32", "i32"] + ["constexpr"] * 6
constants = dict(zip(kernel.arg_names[8:], (96, 128, 128, 8, 8, 8)))
source = triton.compiler.ASTSource(kernel, dict(zip(kernel.arg_names, types)), constants)
print(triton.compile(source, GPUTarget("cuda", {}, 32)).asm["ptx"])
"""


@pytest.mark.parametrize("capability", [80, 90])
def test_the_fused_kernel_compiles_for_tensor_cores(monkeypatch, capability):
    """Triton's interpreter takes code that its compiler refuses."""
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_INTERPRET", "0")
    assert "mma" in run_python(COMPILE.format(capability)).stdout


@needs_gpu
def test_a_gpu_without_triton_gives_the_same_run_and_a_warning(out, monkeypatch, request):
    root = embedded(out, random_objects(200), random_objects(5, seed=1))
    expected = mvr_data.search(root, 3, device="cuda")
    monkeypatch.setitem(sys.modules, "mvr_data._device.fused", None)
    scorer.choose_kernel.cache_clear()
    request.addfinalizer(scorer.choose_kernel.cache_clear)
    with pytest.warns(UserWarning, match="slower than it could be: Triton cannot build its kernel"):
        assert mvr_data.search(root, 3, device="cuda") == expected


def test_only_pairs_that_may_be_among_the_best_come_back(device, monkeypatch):
    monkeypatch.setattr(scorer, "_PAIRS_AT_ONCE", 12)
    errors = np.float32([0.1, 0.1, 0.1, np.inf])
    window = scorer.Scorer(device, np.ones((4, 1), np.float16).view(np.uint16), np.ones(4, np.int64), errors)
    window.room(6)[:, 0] = np.float16([1, 0.5, 0.375, 0.25, 0.5, 0]).view(np.uint16)
    window.start(np.ones(6, np.int64), np.float32([1, 1, 1, 1, 0.5, np.inf]))
    queries, objects, _ = window.finish(np.float32([-np.inf, 0.55, 2, -np.inf]), 2)
    assert [objects[queries == query].tolist() for query in range(4)] == [[0, 1, 2, 5], [0, 1, 5], [5], [*range(6)]]


class Watching(torch.overrides.TorchFunctionMode):
    """Calls `watch` with each function of PyTorch and its result."""

    def __init__(self, watch):
        super().__init__()
        self.watch = watch

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.watch(function, result)
        return result


def one_query_and_one_long_document():
    objects = [np.full((length, 128), 0.01) for length in [60_000] + [2] * 500]
    return [np.full((1, 128), 0.01)], objects


def test_no_copy_is_larger_than_the_window_or_a_tile(device):
    queries, objects = one_query_and_one_long_document()
    sizes = []
    with Watching(lambda _, result: sizes.append(result.numel() if torch.is_tensor(result) else 0)):
        scores_of(products.ProductKernel, device, queries, objects)
    assert max(sizes) == sum(each.size for each in objects)


def test_tiles_shrink_when_memory_runs_out(device):
    def run_out(function, result):
        if function.__name__ == "__getitem__" and result.numel() > 200_000:
            raise torch.cuda.OutOfMemoryError

    with Watching(run_out):
        scores = scores_of(products.ProductKernel, device, *one_query_and_one_long_document())
    np.testing.assert_allclose(scores, np.full((1, 501), 0.0128), rtol=1e-2)


def test_no_product_counts_if_half_sums_were_turned_on_meanwhile(device):
    settings = torch.backends.cuda.matmul
    assert settings.allow_fp16_reduced_precision_reduction, "this is PyTorch's default"

    def spoil_as_another_thread_would(function, result):
        if "matmul" in function.__name__ and result.dtype == torch.float16:
            assert not settings.allow_fp16_reduced_precision_reduction
            settings.allow_fp16_reduced_precision_reduction = True
            result.zero_()

    halves = [np.full((2, 1024), 1 / 32)]
    with Watching(spoil_as_another_thread_would):
        assert scores_of(products.ProductKernel, device, halves, halves).tolist() == [[2]]
    assert settings.allow_fp16_reduced_precision_reduction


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


@pytest.mark.parametrize("dimension", [20, 128, 200])
def test_the_run_is_the_cpus_over_many_windows(out, device, dimension):
    root = data.objects(40_000, 1, 12, dimension).publish(out)
    queries = data.objects(20, 1, 40, dimension, seed=1).each()
    assert mvr_data.search(root, 50, queries, device=device) == mvr_data.search(root, 50, queries)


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
