"""The binding's basic tests. They need only the installed package and pytest; tests/python has the rest."""

import json

import numpy as np
import pyarrow as pa
import pytest

import mvr_data
from mvr_data import Checksum, DataReader, DatasetPackage, TableRole
from support import (
    ROLES,
    command,
    contents_in,
    create,
    embedded,
    flip_a_bit,
    package_digest,
    random_objects,
    raw,
    rows,
    written,
)

OBJECTS = random_objects(30)
QUERIES = random_objects(2, seed=1, prefix="q")
QRELS = {"q0": {"d3": 2, "d4": 0}}


@pytest.fixture
def root(out):
    return embedded(out, OBJECTS, QUERIES, QRELS)


def test_arrow_data_is_read_back_as_it_was_written(out):
    schema = mvr_data.EmbeddedObjectSchema.make(2, pa.float32())
    batch = pa.RecordBatch.from_pylist([{"object_id": "a", "vectors": [[1, 2], [3, 4]]}], schema)
    package = create(out)
    with package.base_table.make_batched_writer() as appender:
        appender.append_batch(batch)
    package.finish()
    assert list(DataReader.open(out).get_batched_scanner(TableRole.base())) == [batch]
    assert rows(out, "base") == batch.to_pylist()


def test_vectors_and_judgments_are_found_by_id(root):
    package = DatasetPackage.open(root)
    assert package.base_table.ids() == list(OBJECTS)
    np.testing.assert_array_equal(package.base_table.vectors("d7"), OBJECTS["d7"])
    assert package.ground_truth_table.qrels() == QRELS
    with pytest.raises(KeyError, match="d30"):
        package.base_table.vectors("d30")


def test_raw_content_is_stored_and_found(out):
    raw(out, {"a": {"text": "Marées", "data": b"\x00\xff"}})
    assert contents_in(out) == {"a": {"text": "Marées".encode(), "data": b"\x00\xff"}}
    assert DatasetPackage.open(out).base_table.object("a").text == "Marées"


def test_a_manifest_file_is_copied_byte_for_byte(tmp_path, out):
    keys = {"format_version": "1", "kind": "raw", "data_name": "é", "data_version": "2", "unknown": 1.50}
    manifest = written(tmp_path / "mine.json", "\ufeff" + json.dumps(keys, indent=7))
    DatasetPackage.create(str(out), manifest).finish()
    assert (out / "manifest.json").read_bytes() == manifest.read_bytes()


def test_an_empty_table_has_the_canonical_schema(out):
    create(out).finish()
    for role in ROLES:
        reader = DataReader.open(out)
        assert list(reader.get_batched_scanner(role)) == []
        assert reader.read_table(role) == reader.manifest().table_schema(role).empty_table()


def test_the_checksum_is_the_specified_one_and_finds_damage(root):
    assert Checksum.verify(root) == package_digest(root)
    flip_a_bit(root / "base/part-00000.arrow")
    with pytest.raises(ValueError, match="checksum-mismatch"):
        Checksum.verify(root)


def test_search_ranks_as_numpy_does(root):
    best = []
    for query in QUERIES.values():
        scores = {name: (query.astype(float) @ vectors.T).max(axis=1).sum() for name, vectors in OBJECTS.items()}
        best += sorted(scores, key=scores.get, reverse=True)[:5]
    assert mvr_data.search(root, k=5)["object_id"].to_pylist() == best


def test_the_command_comes_with_the_package(root):
    assert json.loads(command("inspect", root, "--json").stdout)["tables"]["base"]["rows"] == len(OBJECTS)
