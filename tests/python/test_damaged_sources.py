"""Damage is never passed on into something that no longer shows it."""

import os
import time

import numpy as np
import pytest

import mvr_data
from support import collection, create, flip_a_bit, raw, saved, written


def change_a_judgment(root):
    shard = root / "ground_truth/part-00000.arrow"
    shard.write_bytes(shard.read_bytes().replace(b"d0d1d2", b"d0d1d3"))


def test_a_staged_shard_that_was_cut_short_is_not_published(out):
    package = create(out, shard_bytes=10)
    for name in "abc":
        package.base_table.append_vectors([name], [np.ones((5, 2))])
    os.truncate(next(out.parent.glob("*/new/base/part-00000.arrow")), 100)
    with pytest.raises(OSError, match="changed the staged files"):
        package.finish()
    assert not out.exists()


def test_an_export_verifies_what_it_reads_and_nothing_else(tmp_path, out):
    vectors = collection(tmp_path / "vectors")
    flip_a_bit(vectors / "base/part-00001.arrow")
    written(vectors / "LICENSE", "added later")
    mvr_data.export(vectors, tmp_path / "qrels.txt", "qrels")
    texts = raw(tmp_path / "texts", {"a": "High tide"})
    written(next(texts.glob("assets/sha256/*/*")), "Low tide")
    judgments = collection(tmp_path / "judgments")
    change_a_judgment(judgments)
    for source, form in ((vectors, "npy"), (texts, "beir"), (texts, "parquet"), (judgments, "qrels")):
        with pytest.raises(ValueError, match="checksum-mismatch"):
            mvr_data.export(source, out, form)
    assert not out.exists()


def test_damaged_judgments_are_not_sealed_into_another_package(tmp_path, out):
    source = collection(tmp_path / "source")
    change_a_judgment(source)
    with pytest.raises(ValueError, match=r"ground_truth/part-00000\.arrow: has changed"):
        mvr_data.import_vectors(out, saved(tmp_path / "base.npy", np.ones((1, 1, 2))), judgments_from=source)


@pytest.mark.parametrize("damage", [flip_a_bit, os.remove])
def test_a_later_rerank_notices_damage_to_a_candidates_shard(tmp_path, damage):
    root = collection(tmp_path / "vectors")
    package = mvr_data.DatasetPackage.open(root)
    query = package.base_table.vectors("d0").copy()
    for _ in range(4):
        # Until the disk's clock has moved on, nothing is remembered.
        time.sleep(0.03)
        mvr_data.search(package, 1, [query], candidates={"0": {"d0": 1}})
    damage(root / "base/part-00000.arrow")
    with pytest.raises(ValueError, match="part-00000"):
        mvr_data.search(package, 1, [query], candidates={"0": {"d0": 1}})
