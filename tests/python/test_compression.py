"""Quantisation, fewer dimensions and `transform`, beside NumPy."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import mvr_data
from support import command, doubting, embedded, hashed_tokens, random_objects, raw, sentences, tokens_in, vectors_in

OBJECTS = random_objects(60, 16)
QUERIES = {name: vectors * 9 for name, vectors in random_objects(4, 16, seed=1, prefix="q").items()}


@pytest.fixture
def floats(tmp_path):
    return embedded(tmp_path / "floats", OBJECTS, QUERIES, {"q0": {"d3": 1}}, shard_bytes=4000)


@pytest.fixture
def words(tmp_path):
    manifest = mvr_data.Manifest.raw("words", license="CC0-1.0")
    with mvr_data.DatasetPackage.create(tmp_path / "raw", manifest) as source:
        for name, text in sentences(14).items():
            source.base_table.append_object(name, text)
        source.query_table.append_object("q", "w1 w2")
    return mvr_data.embed(source, tmp_path / "words", hashed_tokens, "float16", model="hash", settings={"n": 24}).path


def as_int8(objects):
    """The stored values and the decoded ones."""
    scale = float(np.float32(max(np.abs(vectors).max().item() for vectors in objects.values()) / 127))
    stored = {name: np.rint(vectors.astype(float) / scale) for name, vectors in objects.items()}
    return stored, {name: values * scale for name, values in stored.items()}


def as_binary(objects):
    stored = {name: np.packbits(vectors > 0, axis=1) for name, vectors in objects.items()}
    return stored, {name: np.where(vectors > 0, 1.0, -1.0) for name, vectors in objects.items()}


def scores(run):
    return {(hit["query_id"], hit["object_id"]): hit["score"] for hit in run.to_pylist()}


def maxsim(queries, objects, metric="dot"):
    def score(query, vectors):
        if metric == "l2":
            return -np.linalg.norm(query[:, None] - vectors[None], axis=2).min(axis=1).sum()
        return (query.astype(float) @ vectors.T).max(axis=1).sum()

    pairs = {(query, name): score(queries[query], objects[name]) for query in queries for name in objects}
    return pytest.approx(pairs, rel=1e-5, abs=1e-3)


@pytest.mark.parametrize(("way", "quantise"), [("int8", as_int8), ("binary", as_binary)])
def test_quantised_values_and_scores_are_numpys(tmp_path, floats, out, way, quantise):
    command("convert", floats, out, "--quantize", way)
    stored, objects = quantise(OBJECTS)
    assert vectors_in(out) == {name: values.tolist() for name, values in stored.items()}
    assert vectors_in(out, "query") == vectors_in(floats, "query")
    assert json.loads((out / "manifest.json").read_text())["requires"] == [f"encoding:{way}"]
    assert [issue.code for issue in mvr_data.validate(out, detail=True, against=floats).issues] == ["query-unjudged"]

    for metric in ("dot", "l2"):
        assert scores(mvr_data.search(out, metric=metric)) == maxsim(QUERIES, objects, metric)
    assert scores(mvr_data.search(out, queries=floats)) == maxsim(QUERIES, objects)
    assert scores(mvr_data.search(floats, queries=out)) == maxsim(QUERIES, OBJECTS)
    assert scores(mvr_data.search(out, queries=[QUERIES["q1"]])) == maxsim({"0": QUERIES["q1"]}, objects)
    explained = sum(mvr_data.explain(out, "q2", "d7")["similarity"].to_pylist())
    assert {("q2", "d7"): explained} == maxsim({"q2": QUERIES["q2"]}, {"d7": objects["d7"]})

    decoded = mvr_data.convert(out, tmp_path / "decoded", dtype="float32").path
    np.testing.assert_allclose(
        np.concatenate([*vectors_in(decoded).values()]), np.concatenate([*objects.values()]), 1e-6
    )
    assert mvr_data.search(decoded) == mvr_data.search(out)


@pytest.mark.parametrize(("way", "quantise"), [("int8", as_int8), ("binary", as_binary)])
def test_readers_and_exports_decode_unless_asked_for_the_codes(tmp_path, floats, out, way, quantise):
    table = mvr_data.DatasetPackage.open(mvr_data.convert(floats, out, quantize=way).path).base_table
    for stored, expected in zip((True, False), quantise(OBJECTS), strict=True):
        exported = mvr_data.export(out, tmp_path / f"npy-{stored}", "npy", stored=stored).path
        assert (exported / "manifest.json").exists() == stored
        for found in (
            np.concatenate([table.vectors(name, stored=stored) for name in OBJECTS]),
            np.concatenate([array for _, arrays in table.arrays(7, stored=stored) for array in arrays]),
            table.flat(stored=stored)[0],
            np.concatenate(table.take(OBJECTS, stored=stored)["vectors"].to_pylist()),
            np.load(exported / "base.npy"),
        ):
            np.testing.assert_allclose(found, np.concatenate([*expected.values()]), 1e-6)


def documented_decoder():
    page = (Path(__file__).parents[2] / "docs/format.md").read_text()
    names = {}
    exec(next(block for block in re.findall(r"```python\n(.*?)```", page, re.S) if "def decode" in block), names)
    return names["decode"]


@pytest.mark.parametrize(("way", "quantise"), [("int8", as_int8), ("binary", as_binary)])
def test_every_job_takes_version_2_with_only_base_quantised(tmp_path, out, way, quantise):
    stored, objects = quantise(OBJECTS)
    encoding = {"name": way}
    if way == "int8":
        encoding["scale"] = max(np.abs(vectors).max().item() for vectors in objects.values()) / 127
    encodings = {"base": encoding, "query": {"name": "plain", "dtype": "float64"}}
    vector = {"dimension": 16, "dtype": "float32", "scoring": "chamfer", "encodings": encodings}
    keys = {"format_version": "2.0.0", "kind": "embedded", "data_name": "mixed", "data_version": "1"}
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps({**keys, "requires": [f"encoding:{way}"], "vector": vector}))
    with mvr_data.DatasetPackage.create(out, manifest) as package:
        codes = [values.astype("int8" if way == "int8" else "uint8") for values in stored.values()]
        package.base_table.append_vectors(list(stored), codes)
        package.query_table.append_vectors(list(QUERIES), list(QUERIES.values()))

    decode = documented_decoder()
    for name, values in vectors_in(out).items():
        assert decode(values, encoding).tolist() == package.base_table.vectors(name).tolist()
    assert mvr_data.inspect(out)["encodings"] == encodings
    exported = mvr_data.export(out, tmp_path / "npy", "npy").path
    np.testing.assert_allclose(np.load(exported / "base.npy"), np.concatenate([*objects.values()]), 1e-6)
    assert np.load(exported / "query.npy").dtype == "float64"

    sample = mvr_data.convert(out, tmp_path / "sample", sample=5).path
    merged = mvr_data.merge(tmp_path / "merged", [out, sample], replace=True).path
    decoded = mvr_data.convert(out, tmp_path / "decoded", dtype="float32").path
    same = mvr_data.transform(out, tmp_path / "same", lambda vectors: vectors).path
    for root, version in [(out, "2.0.0"), (merged, "2.0.0"), (decoded, "1.0.0"), (same, "1.0.0")]:
        assert mvr_data.Manifest.load(root).format_version() == version
        assert mvr_data.validate(root, detail=True).valid
        assert scores(mvr_data.search(root)) == maxsim(QUERIES, objects)


def test_a_sample_keeps_its_scales_and_a_merge_requires_equal_ones(tmp_path, floats, out):
    whole = mvr_data.convert(floats, tmp_path / "whole", quantize="int8")
    assert whole.largest_error == pytest.approx(max(np.abs(v).max() for v in OBJECTS.values()) / 254, rel=0.05)
    part = mvr_data.convert(whole.path, tmp_path / "part", sample=5).path
    mvr_data.merge(out, [whole.path, part], replace=True)
    assert scores(mvr_data.search(out)) == scores(mvr_data.search(whole.path))
    rescaled = mvr_data.convert(floats, tmp_path / "rescaled", sample=1, quantize="int8").path
    with pytest.raises(ValueError, match="other scales"):
        mvr_data.merge(tmp_path / "mixed", [whole.path, rescaled], replace=True)


def test_fewer_dimensions_are_normalised_and_keep_tokens_and_the_record(tmp_path, words, out):
    mvr_data.convert(words, out, dimensions=8, dtype="float32")
    for name, vectors in vectors_in(words).items():
        first = np.array(vectors)[:, :8]
        np.testing.assert_allclose(vectors_in(out)[name], first / np.linalg.norm(first, axis=1, keepdims=True), 1e-6)
    bits = mvr_data.convert(words, tmp_path / "bits", dimensions=8, quantize="binary").path
    assert tokens_in(bits) == tokens_in(words)
    record = mvr_data.inspect(bits)["provenance"]
    assert (record["model"], record["settings"]) == ("hash", {"n": 24})
    assert record["transforms"] == [{"dimensions": 8}, {"quantize": "binary"}]
    assert mvr_data.Manifest.load(bits).license() == "CC0-1.0"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dimensions": 17}, "from 1 to the package's 16"),
        ({"dimensions": 0}, "from 1 to"),
        ({"dimensions": -1}, "cannot be negative"),
        ({"dimensions": 12, "quantize": "binary"}, "multiple of 8"),
        ({"quantize": "int8", "dtype": "float16"}, "not both"),
        ({"dtype": "int8"}, 'quantize="int8"'),
        ({"quantize": "int4"}, "use one of int8, binary, residual"),
    ],
)
def test_a_compression_that_cannot_be_made_is_refused(floats, out, options, cause):
    with pytest.raises(ValueError, match=cause):
        mvr_data.convert(floats, out, **options)


def test_transform_changes_the_objects_and_drops_only_tokens_that_no_longer_fit(words, out):
    def first_two_doubled(vectors):
        vectors *= 2
        return vectors[:2].astype(float)

    with pytest.warns(UserWarning, match="the tokens of 10 objects are dropped"):
        mvr_data.transform(words, out, first_two_doubled)
    assert vectors_in(out) == {
        name: (np.array(vectors[:2]) * 2).tolist() for name, vectors in vectors_in(words).items()
    }
    assert vectors_in(out, "query") == vectors_in(words, "query")
    assert tokens_in(out) == {name: rows if len(rows) <= 2 else None for name, rows in tokens_in(words).items()}
    summary = mvr_data.inspect(out)
    assert (summary["vector"]["dtype"], summary["provenance"]["model"]) == ("float16", "hash")
    assert summary["provenance"]["transforms"] == [{"function": "first_two_doubled", "roles": ["base"]}]
    assert mvr_data.Manifest.load(out).license() == "CC0-1.0"


def test_transform_calls_its_function_once_for_each_object_and_keeps_a_reused_buffer_apart(tmp_path, out):
    objects, seen, buffer = random_objects(3000), [], np.empty((12, 8), np.float32)

    def doubled(vectors):
        seen.append(vectors.tolist())
        return np.multiply(vectors, 2, out=buffer[: len(vectors)])

    mvr_data.transform(embedded(tmp_path / "many", objects), out, doubled)
    assert seen == [vectors.tolist() for vectors in objects.values()]
    assert vectors_in(out) == {name: (2 * vectors).tolist() for name, vectors in objects.items()}


def test_another_dimension_needs_both_tables_and_quantised_vectors_are_decoded(tmp_path, floats, out):
    bits = mvr_data.convert(floats, tmp_path / "bits", quantize="binary").path
    with pytest.raises(ValueError, match="roles="):
        mvr_data.transform(bits, out, lambda vectors: vectors[:, :3])
    mvr_data.transform(bits, out, lambda vectors: vectors[:, :3], roles=("query", "base"))
    tables = (as_binary(OBJECTS)[1], QUERIES)
    objects, queries = ({name: vectors[:, :3] for name, vectors in table.items()} for table in tables)
    assert scores(mvr_data.search(out)) == maxsim(queries, objects)


@pytest.mark.parametrize(
    ("function", "error", "cause"),
    [
        (lambda vectors: vectors.mean(axis=0), ValueError, "shape"),
        (lambda vectors: vectors[:0], ValueError, 'the function gave object "d0" no vector'),
        (lambda vectors: vectors * np.nan, ValueError, "NaN"),
        (lambda vectors: {}["own"], KeyError, "own"),
    ],
)
def test_a_faulty_function_leaves_nothing(floats, out, function, error, cause):
    with pytest.raises(error, match=cause):
        mvr_data.transform(floats, out, function)
    assert list(out.parent.iterdir()) == []


def test_results_that_would_be_misread_are_doubts(tmp_path, words):
    def tiny(vectors):
        return vectors.astype(np.float32) * 1e-9

    with doubting("precision-lost", "14 objects"):
        mvr_data.transform(words, tmp_path / "zeros", tiny)
    wide = mvr_data.transform(words, tmp_path / "wide", tiny, ("base", "query"), dtype="float32").path
    assert vectors_in(wide)["d0"] == tiny(np.array(vectors_in(words)["d0"])).tolist()
    with doubting("models-differ"):
        mvr_data.search(wide, queries=words)
    with doubting("signs-as-numbers"):
        mvr_data.transform(words, tmp_path / "bits", lambda x: np.packbits(x > 0, axis=1), ("base", "query"))


def test_a_raw_package_has_no_vectors_to_change(tmp_path, out):
    with pytest.raises(ValueError, match="embed it first"):
        mvr_data.convert(raw(tmp_path / "raw", {"a": "tide"}), out, quantize="int8")


def test_exported_codes_import_only_with_their_manifest(tmp_path, floats, out):
    bits = mvr_data.convert(floats, tmp_path / "bits", quantize="binary").path
    codes = mvr_data.export(bits, tmp_path / "codes", "npy", stored=True).path
    files = {"base_lengths": codes / "base_lengths.npy", "base_ids": codes / "base_ids.txt"}
    with doubting("signs-as-numbers", "manifest="):
        mvr_data.import_vectors(out, codes / "base.npy", **files)
    mvr_data.import_vectors(out, codes / "base.npy", manifest=codes / "manifest.json", **files)
    assert mvr_data.search(out, queries=floats) == mvr_data.search(bits, queries=floats)


def test_a_quantised_table_is_decoded_into_a_plain_package(tmp_path, floats, out):
    int8 = mvr_data.DatasetPackage.open(mvr_data.convert(floats, tmp_path / "int8", quantize="int8").path)
    for root, manifest in [(out, mvr_data.Manifest.load(floats)), (tmp_path / "alike", int8.manifest())]:
        with mvr_data.DatasetPackage.create(root, manifest) as copy:
            for role in ("base", "query", "ground_truth"):
                copy.table(role).write_table(int8.table(role))
        assert mvr_data.search(root, queries=floats) == mvr_data.search(int8, queries=floats)
