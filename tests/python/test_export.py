"""Exports, and importing them again."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import mvr_data
from support import FROZEN, ROLES, contents_in, embedded, labels_in, random_objects, raw, rows, vectors_in


def test_beir(tmp_path, out):
    metadata = {
        "component_id": "metadata",
        "content": '{"year":1999}',
        "modality": "metadata",
        "media_type": "application/json",
    }
    base = {
        "a": {"title": "T", "text": 'low\n"tide"\u2028'},
        "é b": [{"component_id": "text", "content": ""}, metadata],
    }
    source = raw(tmp_path / "source", base, {"q": "tide"}, {"q": {"a": 2, "é b": 0}})
    mvr_data.export(source, tmp_path / "beir", "beir")
    lines = (tmp_path / "beir/corpus.jsonl").read_bytes().splitlines()
    assert json.loads(lines[1]) == {"_id": "é b", "title": "", "text": "", "year": 1999}
    mvr_data.import_beir(tmp_path / "beir", out)
    assert [rows(out, role) for role in ROLES] == [rows(source, role) for role in ROLES]


def test_an_export_says_what_its_format_cannot_hold(out):
    with pytest.warns(UserWarning) as caught:
        mvr_data.export(FROZEN / "raw-loose", out, "beir", allow="content-lost")
    assert all(
        word in " ".join(str(warning.message) for warning in caught)
        for word in ("only text", "judgment_source", "pools")
    )


@pytest.mark.parametrize("dtype", ["float16", "float64", "uint8"])
def test_npy(tmp_path, out, dtype):
    base = {name: np.abs(vectors * 20) + 1 for name, vectors in random_objects(9).items()}
    source = embedded(tmp_path / "source", base, {"q": base["d0"]}, {"q": {"d3": 1}}, dtype)
    folder = mvr_data.export(source, tmp_path / "npy", "npy").path
    assert np.load(folder / "base.npy").tobytes() == np.vstack(list(base.values())).astype(dtype).tobytes()
    assert np.load(folder / "base_lengths.npy").tolist() == [len(vectors) for vectors in base.values()]
    files = {
        f"{role}{key}": folder / f"{role}{key}.{'txt' if key == '_ids' else 'npy'}"
        for role in ROLES[:2]
        for key in ("", "_ids", "_lengths")
    }
    mvr_data.import_vectors(out, qrels=folder / "qrels.test.txt", **files)
    assert [rows(out, role) for role in ROLES] == [rows(source, role) for role in ROLES]


@pytest.mark.parametrize("name", ["embedded-lz4", "embedded-zstd", "raw-packed"])
def test_parquet_keeps_every_column(tmp_path, out, name):
    source = FROZEN / name
    base, query, qrels = (tmp_path / f"parquet/{role}.parquet" for role in ROLES)
    mvr_data.export(source, tmp_path / "parquet", "parquet")
    assert pq.read_table(qrels).to_pylist() == rows(source, "ground_truth")
    if name.startswith("raw"):
        mvr_data.import_collection(out, base, query, qrels)
        assert contents_in(out) == contents_in(source)
    else:
        mvr_data.import_vectors(out, base, query=query, qrels=qrels)
        assert vectors_in(out) == vectors_in(source)
    assert [rows(out, role) for role in ROLES] == [rows(source, role) for role in ROLES]


def test_qrels_hold_the_set_aside_rows(out):
    source = FROZEN / "raw-set-aside"
    mvr_data.export(source, out, "qrels")
    found = [(query, name, int(label)) for query, _, name, label in map(str.split, out.read_text().splitlines())]
    assert sorted(found) == sorted(labels_in(source) + labels_in(source, "extras"))
    assert len(found) == 3


def test_what_would_be_a_broken_file_is_refused(tmp_path, out):
    source = FROZEN / "embedded-plain"
    with pytest.raises(ValueError, match=r"dev.*test"):
        mvr_data.export(source, out, "qrels")
    with pytest.raises(ValueError, match='"é b"'):
        mvr_data.export(source, out, "qrels", split="test")
    with pytest.raises(ValueError, match=r'"two\\nlines"'):
        mvr_data.export(embedded(tmp_path / "source", {"two\nlines": [[1]]}), out, "npy")
    assert not list(out.parent.iterdir())


def test_a_lost_last_shard_stops_every_command_that_reads_a_whole_package(tmp_path, out):
    source = shutil.copytree(FROZEN / "embedded-plain", tmp_path / "source")
    (source / "base/part-00001.arrow").unlink()
    for call in (
        lambda: mvr_data.export(source, out, "parquet"),
        lambda: mvr_data.convert(source, out),
        lambda: mvr_data.merge(out, [source]),
        lambda: mvr_data.pack(source, out, validate=False),
        lambda: mvr_data.search(source),
    ):
        with pytest.raises(ValueError, match=r"part-00001.*file-missing"):
            call()
