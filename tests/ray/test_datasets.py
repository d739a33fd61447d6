"""Packages as Ray Datasets, and back."""

import os

import numpy as np
import pyarrow as pa
import pytest
import ray.data

import mvr_data
import mvr_data.ray
from support import (
    FROZEN,
    as_lists,
    contents_in,
    embedded,
    labels_in,
    package_digest,
    random_objects,
    rows,
    tokens_in,
    vectors_in,
)

MANIFEST = mvr_data.Manifest.embedded("ray", 8, "float32")


def test_a_table_is_read_with_a_task_for_each_shard(out):
    objects = random_objects(200)
    embedded(out, objects, shard_bytes=10_000)
    dataset = mvr_data.ray.read(out, "base")
    assert dataset.materialize().num_blocks() == len(list(out.glob("base/*"))) > 2
    batches = dataset.iter_batches(batch_format="pyarrow")
    assert {row["object_id"]: row["vectors"] for batch in batches for row in batch.to_pylist()} == as_lists(objects)
    assert mvr_data.ray.read(out, "query").count() == 0


def test_an_embedded_package_is_copied_in_order(tmp_path, out):
    source = embedded(
        tmp_path / "source", random_objects(200), random_objects(2), {"d0": {"d7": 2}}, shard_bytes=10_000
    )
    roles = ("base", "query", "ground_truth")
    mvr_data.ray.write(out, MANIFEST, *(mvr_data.ray.read(source, role) for role in roles))
    assert [rows(out, role) for role in roles] == [rows(source, role) for role in roles]
    assert mvr_data.Checksum.verify(out) == package_digest(out)
    assert list(out.parent.iterdir()) == [out]


def test_a_raw_package_is_copied_with_its_payloads(out):
    source = FROZEN / "raw-packed"
    base, query = (mvr_data.ray.read(source, role, payloads=True) for role in ("base", "query"))
    mvr_data.ray.write(out, source / "manifest.json", base, query, mvr_data.ray.read(source, "ground_truth"))
    assert (contents_in(out), labels_in(out)) == (contents_in(source), labels_in(source))
    assert rows(out, "base") == rows(source, "base")


@pytest.mark.parametrize("most", [1, 5])
def test_numpy_rows_are_written_though_a_worker_dies(tmp_path, out, most):
    objects, died = random_objects(40, most=most), tmp_path / "died"

    def encode(row):
        if row["id"] == 25 and not died.exists():
            died.touch()
            os.kill(os.getpid(), 9)
        return {"object_id": f"d{row['id']}", "vectors": objects[f"d{row['id']}"]}

    mvr_data.ray.write(out, MANIFEST, ray.data.range(40, override_num_blocks=4).map(encode))
    assert died.exists()
    assert list(vectors_in(out).items()) == list(as_lists(objects).items())
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(("value", "message"), [(1.0, "id-duplicate"), (np.nan, "vectors-not-finite")])
def test_a_broken_rule_publishes_nothing(out, value, message):
    blocks = [pa.table({"object_id": ["a"], "vectors": [[[number] * 8]]}) for number in (1.0, value)]
    with pytest.raises(ValueError, match=message):
        mvr_data.ray.write(out, MANIFEST, ray.data.from_arrow(blocks))
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize("batch_format", ["numpy", "pandas", "pyarrow"])
def test_rows_that_passed_through_map_batches_are_written_unchanged(tmp_path, out, batch_format):
    def passed_through(source, role, **options):
        return mvr_data.ray.read(source, role, **options).map_batches(lambda batch: batch, batch_format=batch_format)

    roles = ("base", "query", "ground_truth")
    source = embedded(tmp_path / "source", random_objects(50), random_objects(2, most=1), {"d0": {"d7": 2}})
    mvr_data.ray.write(out, MANIFEST, *(passed_through(source, role) for role in roles))
    assert [rows(out, role) for role in roles] == [rows(source, role) for role in roles]

    source = FROZEN / "raw-packed"
    mvr_data.ray.write(tmp_path / "raw", source / "manifest.json", passed_through(source, "base", payloads=True))
    assert contents_in(tmp_path / "raw") == contents_in(source)


def test_rows_that_passed_through_map_are_written_unchanged(tmp_path, out):
    source = embedded(tmp_path / "source", random_objects(50))
    mvr_data.ray.write(out, MANIFEST, mvr_data.ray.read(source, "base").map(lambda row: row))
    assert rows(out, "base") == rows(source, "base")


@pytest.mark.parametrize("batch_format", [None, "numpy", "pandas"])
def test_tokens_are_read_and_written_with_their_vectors(out, batch_format):
    source = FROZEN / "embedded-tokens"
    dataset = mvr_data.ray.read(source, "base", tokens=True)
    if batch_format:
        dataset = dataset.map_batches(lambda batch: batch, batch_format=batch_format)
    mvr_data.ray.write(out, source / "manifest.json", dataset)
    assert (vectors_in(out), tokens_in(out)) == (vectors_in(source), tokens_in(source))


@pytest.mark.parametrize("tokens", [False, True])
def test_quantised_vectors_are_decoded_unless_the_codes_are_asked_for(tokens):
    source = FROZEN / "embedded-residual"
    table = mvr_data.DatasetPackage.open(source).base_table
    for stored in (False, True):
        batches = mvr_data.ray.read(source, "base", tokens=tokens, stored=stored).iter_batches(batch_format="pyarrow")
        found = {row["object_id"]: row for batch in batches for row in batch.to_pylist()}
        assert {name: row["vectors"] for name, row in found.items()} == {
            name: table.vectors(name, stored=stored).tolist() for name in table.ids()
        }
        assert found["a"].get("token") == (["Tides", "low", "tide"] if tokens else None)
    assert mvr_data.ray.search(source, 2) == mvr_data.search(source, 2)
