"""Exact search, beside NumPy in float64."""

import gzip
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import data
import mvr_data
from mvr_data import _native
from support import command, embedded, random_objects, written

BASE, QUERIES = random_objects(200, 19, 40), random_objects(5, 19, 40, seed=1, prefix="q")


def score(query, vectors, metric):
    query, vectors = np.float64(query), np.float64(vectors)
    if metric == "l2":
        return -np.linalg.norm(query[:, None] - vectors, axis=2).min(axis=1).sum()
    if metric == "cosine":
        query, vectors = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (query, vectors))
    return (query @ vectors.T).max(axis=1).sum()


def results(run):
    found = {}
    for row in run.to_pylist():
        found.setdefault(row["query_id"], {})[row["object_id"]] = row["score"]
        assert row["rank"] == len(found[row["query_id"]])
    return found


def assert_exact(run, base, queries, k, metric="dot"):
    found = results(run)
    assert list(found) == list(queries)
    for name, query in queries.items():
        expected = {key: score(query, vectors, metric) for key, vectors in base.items()}
        assert list(found[name].values()) == pytest.approx(sorted(expected.values(), reverse=True)[:k], rel=1e-5)
        assert found[name] == pytest.approx({key: expected[key] for key in found[name]}, rel=1e-5)


@pytest.mark.parametrize("metric", ["dot", "cosine", "l2"])
@pytest.mark.parametrize("dtype", [mvr_data.VectorDtypes.name(dtype) for dtype in mvr_data.VectorDtypes.all()])
def test_every_dtype_and_metric(out, dtype, metric):
    def cast(objects):
        return {
            name: (np.abs(each * 20) if "u" in dtype else each * 20).astype(dtype) for name, each in objects.items()
        }

    base, queries = cast(BASE), cast(QUERIES)
    assert_exact(
        mvr_data.search(embedded(out, base, queries, dtype=dtype), 10, metric=metric), base, queries, 10, metric
    )


def test_long_queries_negative_products_and_single_vectors(out):
    random = np.random.default_rng(0)
    base = {f"d{at}": -random.random((1, 128), np.float32) for at in range(30)}
    queries = {str(at): random.random((length, 128), np.float32) for at, length in enumerate([33, 305, 1, 3000])}
    assert_exact(mvr_data.search(embedded(out, base), queries=queries.values()), base, queries, 100)


def test_float16_is_summed_in_more_bits(out):
    root = embedded(out, {"z": [[1, 0]], "b": [[1, 2**-7]]}, {"q": [[1, 0]] * 16 + [[0, 1]]}, dtype="float16")
    assert list(results(mvr_data.search(root))["q"].items()) == [("b", 16 + 2**-7), ("z", 16)]


def test_a_run_is_identical_for_any_threads_and_shards_with_ties_by_id_descending(tmp_path):
    base = BASE | dict.fromkeys(("t10", "t9", "é", "T"), QUERIES["q0"])
    runs = set()
    for threads, shard_bytes, order in [(1, 1 << 30, 1), (2, 3000, 1), (7, 1, -1)]:
        root = embedded(tmp_path / str(threads), dict(list(base.items())[::order]), QUERIES, shard_bytes=shard_bytes)
        command("search", root, "-o", tmp_path / f"{threads}.trec", "-k", 3, env={"RAYON_NUM_THREADS": str(threads)})
        runs.add((tmp_path / f"{threads}.trec").read_text())
    (run,) = runs
    assert [line.split()[2] for line in run.splitlines()[:3]] == ["é", "t9", "t10"]


@pytest.mark.parametrize("quantize", [None, "int8", "binary"])
def test_the_filter_leaves_few_objects_and_changes_no_bit_of_the_run(tmp_path, out, monkeypatch, quantize):
    objects, queries = data.like_colbert(1000, queries=8, most=60)
    root = objects.publish(tmp_path / "floats")
    if quantize:
        root = mvr_data.convert(root, out, quantize=quantize).path
    filtered = mvr_data.search(root, 5, queries.each(), threads=3)
    assert _native.scored_pairs(root, 5, queries.each()) < 0.25 * 1000 * 8
    monkeypatch.setenv("MVR_DATA_SEARCH_FILTER", "off")
    assert _native.scored_pairs(root, 5, queries.each()) == 1000 * 8
    assert filtered == mvr_data.search(root, 5, queries.each(), threads=1)


@pytest.mark.parametrize(
    ("flags", "env", "message"),
    [
        (["--threads", 0], {}, "--threads must be from 1 to"),
        ([], {"MVR_DATA_SEARCH_FILTER": "fastest"}, 'MVR_DATA_SEARCH_FILTER is "fastest"'),
    ],
)
def test_a_bad_setting_is_refused_and_leaves_no_run(tmp_path, out, flags, env, message):
    run = tmp_path / "run.trec"
    assert message in command("search", embedded(out, BASE, QUERIES), "-o", run, *flags, env=env, code=2).stderr
    assert not run.exists()


def test_only_a_device_needs_pytorch(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "mvr_data._device", raising=False)
    root = embedded(out, BASE, QUERIES)
    assert_exact(mvr_data.search(root, 3, device="cpu"), BASE, QUERIES, 3)
    with pytest.raises(ImportError, match="a device needs PyTorch"):
        mvr_data.search(root, device="cuda")


def test_run_files_hold_the_scores_exactly(tmp_path, out):
    run = mvr_data.search(embedded(out, BASE, QUERIES), output=tmp_path / "run.trec.gz")
    lines = [line.split() for line in gzip.decompress((tmp_path / "run.trec.gz").read_bytes()).decode().splitlines()]
    assert [(line[0], line[2], int(line[3]), float(line[4])) for line in lines] == list(
        zip(*run.to_pydict().values(), strict=True)
    )
    command("search", out, "-o", tmp_path / "run.parquet")
    assert pq.read_table(tmp_path / "run.parquet") == run
    assert "already exists" in command("search", out, "-o", tmp_path / "run.parquet", code=2).stderr


def test_the_querys_own_id_is_kept_unless_it_is_excluded(out):
    root = embedded(out, {"a": [[2]], "b": [[1]]}, {"a": [[1]]})
    assert results(mvr_data.search(root, 1)) == {"a": {"a": 2}}
    assert results(mvr_data.search(root, 1, exclude_self=True)) == {"a": {"b": 1}}


def test_a_split_chooses_queries(out):
    root = embedded(out, BASE, QUERIES, {"q3": {"d0": 1}})
    assert list(results(mvr_data.search(root, split="test"))) == ["q3"]
    assert list(results(mvr_data.search(root))) == list(QUERIES)


def test_candidates_are_rescored_as_a_full_search_scores_them(tmp_path, out):
    root, listed = (
        embedded(out, BASE, QUERIES),
        {name: [f"d{at}" for at in range(n, 200, 17)] for n, name in enumerate(QUERIES)},
    )
    run = written(
        tmp_path / "run", "".join(f"{query} Q0 {name} 1 0 bm25\n" for query in listed for name in listed[query])
    )
    every = results(mvr_data.search(root, 200))
    assert results(mvr_data.search(root, candidates=run)) == {
        query: {name: every[query][name] for name in listed[query]} for query in listed
    }
    with pytest.raises(ValueError, match="absent"):
        mvr_data.search(root, candidates={query: {"absent": 1} for query in QUERIES})


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_an_open_package_reranks_again_and_again(out, compression):
    base, query = random_objects(3000, 19, 40), QUERIES["q0"]
    package = mvr_data.DatasetPackage.open(embedded(out, base, compression=compression, shard_bytes=1 << 20))
    for first in range(4):
        listed = {name: base[name] for name in list(base)[first::97]}
        run = mvr_data.search(package, 100, [query], candidates={"0": dict.fromkeys(listed, 0.0)})
        assert_exact(run, listed, {"0": query}, 100)
    with pytest.raises(ValueError, match="absent"):
        mvr_data.search(package, 100, [query], candidates={"0": {"d1": 1, "absent": 0}})


@pytest.mark.parametrize("metric", ["dot", "l2"])
def test_objects_longer_than_the_cache(out, metric):
    base = random_objects(6, 19, 30_000)
    assert_exact(mvr_data.search(embedded(out, base, QUERIES), 6, metric=metric), base, QUERIES, 6, metric)


def test_an_unknown_scoring_needs_a_metric(out):
    with mvr_data.DatasetPackage.create(out, mvr_data.Manifest.embedded("n", 1, pa.float32(), "learned")) as package:
        package.base_table.append_vectors(["a"], [[[3]]])
    with pytest.raises(ValueError, match=r"learned.*metric"):
        mvr_data.search(package, queries=[[[1]]])
    assert results(mvr_data.search(package, queries=[[[1]]], metric="l2")) == {"0": {"a": -2}}


@pytest.mark.parametrize(
    ("query", "message"), [([[1, 2]], "dimension 2"), ([[np.nan]], "NaN"), (np.ones((0, 1)), "no vector")]
)
def test_bad_queries_are_refused(out, query, message):
    with pytest.raises(ValueError, match=message):
        mvr_data.search(embedded(out, {"a": [[1]]}), queries=[query])


def test_a_query_id_that_trec_cannot_hold_is_refused_before_any_object_is_read(tmp_path, out):
    package = embedded(tmp_path / "package", {"a": [[1, 0]]}, {"two words": [[1, 0]]})
    (package / "base/part-00000.arrow").write_bytes(b"not read")
    assert 'query "two words" holds white space' in command("search", package, "-o", out, code=2).stderr
    assert not list(out.parent.iterdir())


def test_a_finished_run_that_trec_cannot_hold_is_saved_as_parquet(tmp_path, out):
    package = embedded(tmp_path / "package", {"a": [[2, 0]], "two words": [[1, 0]]}, {"q": [[1, 0]]})
    for saved in ("out.parquet", "out.2.parquet"):
        message = command("search", package, "-o", out, code=2).stderr
        assert 'object "two words"' in message and f"saved as {out.with_name(saved)}" in message
        assert pq.read_table(out.with_name(saved))["object_id"].to_pylist() == ["a", "two words"]
    # An ID that is not among the results does no harm.
    command("search", package, "-o", out, "-k", 1)
