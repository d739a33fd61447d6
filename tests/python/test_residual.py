"""Residual codes through every reader, against the decoder in docs/format.md and search in float64."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mvr_data
from samples import documented
from support import FROZEN, command, embedded, rows, sealed_again, vectors_in

decode_residual = documented("format.md", "decode_residual")
CODEBOOK = "extras/codebook/base.codebook.arrow"


def clustered(count, dimension, seed=0, prefix="d", unit=True):
    """Objects whose vectors lie around fifty tokens."""
    tokens = np.random.default_rng(99).standard_normal((50, dimension))
    random = np.random.default_rng(seed)
    objects = {}
    for number in range(count):
        vectors = tokens[random.integers(0, 50, random.integers(1, 80))] + random.standard_normal(dimension) / 2
        vectors += random.standard_normal(vectors.shape) / 2
        lengths = 1 if unit else np.exp(random.uniform(-3, 3, (len(vectors), 1)))
        objects[f"{prefix}{number}"] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True) * lengths
    return objects


def top(base, query, k=10):
    scores = {name: (query.astype(float) @ vectors.astype(float).T).max(1).sum() for name, vectors in base.items()}
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:k])


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return embedded(tmp_path_factory.mktemp("residual") / "floats", clustered(400, 32), clustered(120, 32, 1, "q"))


@pytest.fixture(scope="module")
def report(source):
    return mvr_data.convert(source, source.with_name("codes"), quantize="residual", shard_size=50_000)


@pytest.fixture(scope="module")
def decoded(report):
    return dict(decode_residual(report.path))


@pytest.mark.parametrize(("bits", "dimension", "unit"), [(1, 128, True), (2, 48, False), (4, 96, True), (1, 13, False)])
def test_the_documented_decoder_agrees_and_is_near_the_source(tmp_path, out, bits, dimension, unit):
    objects = clustered(60, dimension, unit=unit)
    command("convert", embedded(tmp_path / "floats", objects), out, "--quantize", "residual", "--bits", bits)
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["requires"]) == ("2.0.0", ["encoding:residual"])
    assert manifest["vector"]["encodings"]["base"] == {"name": "residual", "bits": bits, "unit": unit}

    ours, _ = mvr_data.DatasetPackage.open(out).base_table.flat()
    theirs, exact = (np.concatenate(list(each.values())) for each in (dict(decode_residual(out)), objects))
    lengths = np.linalg.norm(exact, axis=1, keepdims=True)
    np.testing.assert_allclose(ours / lengths, theirs / lengths, atol=1e-6)
    # A sixth of the energy is noise, and each bit could remove three quarters of what is left.
    assert (((ours - exact) / lengths) ** 2).sum(1).mean() < 4 / 6 / 4**bits


def test_the_frozen_package_decodes_as_it_did():
    root = FROZEN / "embedded-residual"
    assert mvr_data.validate(root, detail=True).valid
    table = mvr_data.DatasetPackage.open(root).base_table
    source = mvr_data.DatasetPackage.open(FROZEN / "embedded-indexed").base_table
    for name, vectors in decode_residual(root):
        np.testing.assert_allclose(table.vectors(name), vectors, atol=1e-5)
        np.testing.assert_allclose(vectors, source.vectors(name), atol=0.3)
        assert table.tokens(name) == source.tokens(name)


def test_lookups_samples_and_exports_decode(report, decoded, tmp_path):
    table = mvr_data.DatasetPackage.open(report.path).base_table
    assert table.vectors("d7", stored=True).tolist() == vectors_in(report.path)["d7"]
    sample = mvr_data.convert(report.path, tmp_path / "sample", sample=20).path
    mvr_data.index(sample)
    mvr_data.export(report.path, tmp_path / "parquet", "parquet")
    for found in (
        {name: table.vectors(name) for name in ("d0", "d399")},
        {name: vectors for names, arrays in table.arrays(64) for name, vectors in zip(names, arrays, strict=True)},
        {row["object_id"]: row["vectors"] for row in table.take(["d9", "d2"]).to_pylist()},
        {name: mvr_data.DatasetPackage.open(sample).base_table.vectors(name) for name in vectors_in(sample)},
        {row["object_id"]: row["vectors"] for row in pq.read_table(tmp_path / "parquet/base.parquet").to_pylist()},
    ):
        assert found
        for name, vectors in found.items():
            np.testing.assert_allclose(vectors, decoded[name], atol=1e-6)
    mvr_data.export(report.path, tmp_path / "npy", "npy")
    np.testing.assert_allclose(np.load(tmp_path / "npy/base.npy"), np.concatenate(list(decoded.values())), atol=1e-6)
    mvr_data.export(report.path, tmp_path / "stored", "npy", stored=True)
    assert (tmp_path / "stored/base_codebook.arrow").read_bytes() == (report.path / CODEBOOK).read_bytes()


def test_search_and_explain_score_the_decoded_vectors(report, decoded, web):
    queries = {name: np.array(vectors) for name, vectors in vectors_in(report.path, "query").items()}
    run = mvr_data.search(report.path, 10)
    for name, query in queries.items():
        found = {row["object_id"]: row["score"] for row in run.to_pylist() if row["query_id"] == name}
        assert found == pytest.approx(top(decoded, query), abs=1e-4)
    best = run.to_pylist()[0]
    matches = mvr_data.explain(report.path, best["query_id"], best["object_id"])
    assert sum(matches["similarity"].to_pylist()) == pytest.approx(best["score"], abs=1e-4)

    shutil.copytree(report.path, web.folder / "codes")
    assert mvr_data.search(f"{web.url}/codes", 10) == run


def test_the_price_is_that_of_the_first_hundred_queries(source, report, decoded, out):
    base, queries = (
        {name: np.array(rows) for name, rows in vectors_in(source, role).items()} for role in ("base", "query")
    )
    kept = np.mean([len(top(base, query).keys() & top(decoded, query)) / 10 for query in list(queries.values())[:100]])
    assert 0.8 < kept < 1
    assert report.top_10_kept == {"share": pytest.approx(kept), "queries": 100}
    assert mvr_data.inspect(report.path)["provenance"]["top_10_kept"] == [report.top_10_kept]
    assert rows(report.path, "query") == rows(source, "query")

    printed = command("convert", source, out, "--quantize", "residual", env={"RAYON_NUM_THREADS": "1"}).stdout
    before, after = (sum(path.stat().st_size for path in root.rglob("*.*")) for root in (source, out))
    assert f"{before} bytes before, and {after} after" in printed
    assert f"kept {kept:.3f} of the exact top 10, for 100 queries" in printed
    assert vectors_in(out) == vectors_in(report.path)


def rewritten(path, column, change):
    table = pa.ipc.open_file(path.read_bytes()).read_all()
    values = pa.array([change(value) for value in table[column].to_pylist()], table[column].type)
    with pa.ipc.new_file(path, table.schema) as file:
        file.write_table(table.set_column(table.schema.get_field_index(column), table.field(column), values))


@pytest.mark.parametrize(
    ("path", "column", "change", "cause"),
    [
        (CODEBOOK, "centroids", lambda values: values[:32], "which the codebook lacks"),
        (CODEBOOK, "codewords", lambda values: values[1:], "values in codewords"),
        (CODEBOOK, "scales", lambda values: [np.nan, *values[1:]], "NaN"),
        ("base/part-00000.arrow", "vectors", lambda codes: codes[::-1], "was not made for base/part-00000.arrow"),
    ],
)
def test_damage_that_was_sealed_is_an_error(report, out, path, column, change, cause):
    mvr_data.convert(report.path, out)
    rewritten(out / path, column, change)
    sealed_again(out)
    assert [issue.code for issue in mvr_data.validate(out).issues if issue.severity == "error"] == ["shard-corrupt"]
    for read in (lambda: mvr_data.search(out), lambda: mvr_data.DatasetPackage.open(out).base_table.flat()):
        with pytest.raises(ValueError, match=cause):
            read()


def test_a_writer_takes_codes_only_with_their_codebook(report, out):
    source = mvr_data.DatasetPackage.open(report.path)
    codes = source.base_table.vectors("d0", stored=True).copy()
    with mvr_data.DatasetPackage.create(out, source.manifest()) as package:
        with pytest.raises(ValueError, match="needs a codebook, but none was given; copy a table"):
            package.base_table.append_vectors(["new"], [codes])
        package.base_table.write_table(source.base_table)
        codes[0, :2] = 255
        with pytest.raises(ValueError, match="centroid 65535"):
            package.base_table.append_vectors(["new"], [codes])
        with pytest.raises(ValueError, match="centroid 65535"):
            package.base_table.write_table(pa.table({"object_id": ["new"], "vectors": [codes.tolist()]}))
    assert vectors_in(out) == vectors_in(report.path)


def test_small_differences_under_a_large_offset_still_rank(tmp_path, out):
    vectors = np.random.default_rng(0).standard_normal((100, 30, 128))
    vectors[..., [3, 77]] += 200
    objects = {str(number): each for number, each in enumerate(vectors)}
    source = embedded(tmp_path / "floats", objects, {name: objects[name][:4] for name in "0123456789"})
    assert mvr_data.convert(source, out, quantize="residual", bits=4).top_10_kept["share"] > 0.9
