"""Packages that are derived from others."""

import shutil

import numpy as np
import pytest

import mvr_data
from support import (
    FROZEN,
    ROLES,
    as_lists,
    contents_in,
    embedded,
    labels_in,
    random_objects,
    raw,
    rows,
    sentences,
    vectors_in,
    written,
)

OBJECTS = random_objects(50)


def test_another_dtype_reports_the_largest_error_and_records_its_source(tmp_path, out):
    source = embedded(tmp_path / "source", OBJECTS)
    report = mvr_data.convert(source, out, dtype=np.float16, compression="lz4", shard_size=500)
    flat = np.vstack(list(OBJECTS.values()))
    assert report.largest_error == np.abs(flat.astype(np.float64) - flat.astype(np.float16)).max()
    assert vectors_in(out) == as_lists({name: vectors.astype(np.float16) for name, vectors in OBJECTS.items()})
    assert len(list(out.glob("base/*"))) > 5
    assert mvr_data.Manifest.load(out).extensions() == {
        "mvr-data": {"derived_from": [mvr_data.Checksum.verify(source)], "raw_unknown": True}
    }


def test_payloads_are_packed_and_made_loose_again(tmp_path, out):
    source, packed = FROZEN / "raw-loose", tmp_path / "packed"
    mvr_data.convert(source, packed, pack_payloads=True)
    mvr_data.convert(packed, out)
    assert [[path.name for path in root.glob("assets/*")] for root in (packed, out)] == [["packs"], ["sha256"]]
    assert contents_in(packed) == contents_in(out) == contents_in(source)
    assert mvr_data.validate(packed, detail=True).valid


def test_set_aside_judgments_and_the_publishers_files_are_carried_along(tmp_path, out):
    source = shutil.copytree(FROZEN / "raw-set-aside", tmp_path / "source")
    written(source / "docs/LICENSE", "terms")
    with pytest.raises(ValueError, match="docs/LICENSE was added"):
        mvr_data.convert(source, out)
    mvr_data.Checksum.refresh(source)
    assert mvr_data.convert(source, out).set_aside == 2
    assert rows(out, "extras") == rows(source, "extras")
    assert (out / "docs/LICENSE").read_text() == "terms"


def test_a_sample_keeps_the_judged_objects_and_depends_on_its_seed_alone(tmp_path):
    qrels = {"q": {"d7": 1, "d49": 0}}
    vectors = embedded(tmp_path / "vectors", OBJECTS, {"q": OBJECTS["d0"]}, qrels)
    texts = raw(tmp_path / "texts", sentences(50), {"q": "tide"}, qrels)

    def sample(source, seed):
        report = mvr_data.convert(source, tmp_path / f"{source.name}-{seed}", sample=10, seed=seed)
        return {row["object_id"] for row in rows(report.path, "base")}

    first = sample(vectors, 1)
    assert len(first) == 10 and first > {"d7", "d49"}
    assert sample(texts, 1) == first != sample(vectors, 2)


def test_merging_joins_rows_in_order(tmp_path, out):
    one = raw(tmp_path / "one", {"b": "same"}, {"p": "x"}, {"p": {"b": 1}}, pack_payloads=True)
    two = raw(tmp_path / "two", {"a": "same"}, {"q": "y"}, {"q": {"a": 2}})
    mvr_data.merge(out, [one, mvr_data.DatasetPackage.open(two)])
    assert [rows(out, role) for role in ROLES] == [rows(one, role) + rows(two, role) for role in ROLES]
    assert labels_in(out) == [("p", "b", 1), ("q", "a", 2)]
    assert mvr_data.validate(out, detail=True).valid


@pytest.mark.parametrize(
    ("other", "message"),
    [("embedded-plain", 'ID "a" is already in'), ("embedded-lz4", "float16.*float32"), ("raw-loose", "is Raw")],
)
def test_merging_refuses_a_repeated_id_or_another_kind(out, other, message):
    with pytest.raises(ValueError, match=message):
        mvr_data.merge(out, [FROZEN / "embedded-plain", FROZEN / other])
    assert not list(out.parent.iterdir())
