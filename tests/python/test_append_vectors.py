"""The shapes and types in which models return vectors."""

import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest

import mvr_data
from support import as_lists, create, doubting, embedded, random_objects, vectors_in

A, B = np.float32([[1, 2]]), np.float32([[3, 4], [5, 6]])
RIGHT, LEFT = np.float32([[[1, 2], [0, 0]], B]), np.float32([[[0, 0], [1, 2]], B])


class Tensor:
    """What append_vectors uses of torch.Tensor, which refuses numpy() for bfloat16 and before detach()."""

    def __init__(self, array, dtype="torch.bfloat16", attached=True):
        self.array, self.dtype, self.attached, self.ndim = array, dtype, attached, array.ndim

    def detach(self):
        return Tensor(self.array, self.dtype, attached=False)

    def cpu(self):
        return self

    def float(self):
        return Tensor(self.array, "torch.float32", self.attached)

    def numpy(self):
        assert not self.attached and self.dtype == "torch.float32"
        return self.array


@pytest.mark.parametrize(
    ("vectors", "cut"),
    [
        ([A, B], {}),
        (iter([A, B]), {}),
        ([A.tolist(), B.tolist()], {}),
        ([A.astype(">f8"), np.asfortranarray(B)], {}),
        ([A.astype(ml_dtypes.bfloat16), B.astype(np.int64)], {}),
        ([Tensor(A), Tensor(B)], {}),
        (np.vstack([A, B]), {"lengths": [1, 2]}),
        (np.repeat(np.vstack([A, B]), 2, axis=1)[:, ::2], {"lengths": np.float64([1, 2])}),
        (RIGHT, {"lengths": [1, 2]}),
        (LEFT, {"lengths": [1, 2]}),
        (RIGHT, {"mask": [[1, 0], [1, 1]]}),
        (Tensor(LEFT), {"mask": np.array([[False, True], [True, True]])}),
    ],
)
def test_every_form_gives_the_same_objects(out, vectors, cut):
    with create(out) as package:
        package.base_table.append_vectors(["a", np.int64(7)], vectors, **cut)
    assert vectors_in(out) == as_lists({"a": A, "7": B})


def test_padding_without_a_mask_is_kept_only_if_that_is_allowed(out):
    with doubting("vectors-zero"), create(out) as package:
        package.base_table.append_vectors(["a", "b"], RIGHT)
    with create(out, allow="vectors-zero") as package, pytest.warns(UserWarning, match="all-zero") as caught:
        package.base_table.append_vectors(["a", "b"], RIGHT)
    assert caught[0].filename == __file__
    assert vectors_in(out)["a"] == RIGHT[0].tolist()


@pytest.mark.parametrize(
    ("vectors", "cut", "cause"),
    [
        ([A], {}, "1 array for 2 IDs"),
        (np.vstack([A, B]), {"lengths": [1, 1]}, "sum to 2, but there are 3"),
        (np.vstack([A, B]), {"lengths": [1.5, 1.5]}, "whole"),
        (np.vstack([A, B]), {"lengths": [3, 0]}, "vectors-empty"),
        (np.vstack([A, B]), {}, "lengths"),
        ([A, np.ones((1, 3))], {}, 'object "b".*dimension 3.*2'),
        ([A, B * 1e5], {}, 'object "b".*float16'),
        ([A, B * np.inf], {}, "vectors-not-finite"),
        (RIGHT, {"mask": [[1, 2], [1, 1]]}, "mask"),
        (RIGHT, {"lengths": [3, 1]}, "length is 3"),
        ([A, np.ones((1, 0))], {}, "dimension"),
    ],
)
def test_a_refusal_adds_none_of_the_objects(out, vectors, cut, cause):
    with create(out, dtype="float16") as package:
        with pytest.raises(ValueError, match=cause):
            package.base_table.append_vectors(["a", "b"], vectors, **cut)
        package.base_table.append_vectors(["a"], [B])
    assert vectors_in(out) == as_lists({"a": B})


@pytest.mark.parametrize("dtype", mvr_data.VectorDtypes.all(), ids=str)
def test_each_dtypes_extremes_read_back(out, dtype):
    name = mvr_data.VectorDtypes.name(dtype)
    limits = np.finfo(name) if pa.types.is_floating(dtype) else np.iinfo(name)
    vectors = np.array([[limits.min, limits.max]], name)
    found = mvr_data.DatasetPackage.open(embedded(out, {"a": vectors}, dtype=name)).base_table.vectors("a")
    assert (found.dtype, found.tobytes()) == (vectors.dtype, vectors.tobytes())
    assert mvr_data.VectorDtypes.parse(name) == dtype


@pytest.mark.parametrize("source", ["float32", "float64"])
def test_floats_are_rounded_as_numpy_rounds_them(out, source):
    halves = np.arange(1, 0x7BFF, dtype=np.uint16).view(np.float16).astype(source)
    middles = (halves[:-1] + halves[1:]) / 2
    values = np.stack([middles, np.nextafter(middles, 0), np.nextafter(middles, np.inf)], axis=1)
    with create(out, 3, "float16") as package:
        package.base_table.append_vectors(["a"], [values])
    np.testing.assert_array_equal(package.base_table.vectors("a"), values.astype(np.float16))


def test_shards_are_cut_by_bytes(out):
    objects = random_objects(300)
    embedded(out, objects, shard_bytes=10_000)
    total = sum(vectors.nbytes for vectors in objects.values())
    assert total // 11_000 <= len(list(out.glob("base/*"))) <= total // 8_000
    assert list(vectors_in(out).items()) == list(as_lists(objects).items())


def test_a_set_of_ids_or_a_constant_filler_is_refused(out):
    padded = np.random.default_rng(0).standard_normal((2, 5, 8))
    padded[0, 2:] = padded[1, 3:] = -100
    with create(out, 8) as package:
        with pytest.raises(TypeError, match="no order"):
            package.base_table.append_vectors({"a", "b"}, padded, lengths=[2, 3])
        with doubting("padding-kept"):
            package.base_table.append_vectors(["a", "b"], padded)
        package.base_table.append_vectors(["a", "b"], padded, lengths=[2, 3])
    assert [len(vectors) for vectors in vectors_in(out).values()] == [2, 3]


def test_a_list_of_arrays_in_any_layout_is_read_by_value(out):
    matrix = np.arange(8, dtype=np.float32).reshape(4, 2)
    layouts = [matrix, matrix[::2], np.asfortranarray(matrix), matrix.astype(">f4"), matrix.astype(np.float16)]
    with create(out) as package:
        for number, vectors in enumerate(layouts):
            package.base_table.append_vectors([str(number)], [vectors])
    assert list(vectors_in(out).values()) == [vectors.tolist() for vectors in layouts]
