"""From a package into an index, and from the index's results to a run."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mvr_data
from support import collection, command, doubting, embedded, package_digest, raw, run_python, vectors_in, written


@pytest.fixture
def package(tmp_path):
    return mvr_data.DatasetPackage.open(collection(tmp_path / "package"))


@pytest.mark.parametrize("storage", [{}, {"dtype": "float16", "compression": "zstd", "shard_size": 500}])
def test_arrays_and_flat_go_in_row_order(package, out, storage):
    table = mvr_data.DatasetPackage.open(mvr_data.convert(package, out, **storage).path).base_table
    expected = vectors_in(out)
    batches = list(table.arrays(50))
    assert [len(ids) for ids, _ in batches] == [50, 50, 20]
    found = [(name, array.tolist()) for ids, arrays in batches for name, array in zip(ids, arrays, strict=True)]
    assert found == list(expected.items())
    values, lengths = table.flat()
    assert (values.dtype, values.flags.writeable) == (storage.get("dtype", "float32"), True)
    assert values.tolist() == [vector for vectors in expected.values() for vector in vectors]
    assert lengths.tolist() == [len(vectors) for vectors in expected.values()]


def test_an_empty_table_has_no_arrays_and_a_raw_one_is_refused(tmp_path, out):
    empty = mvr_data.DatasetPackage.open(embedded(out, {"a": [[1, 2]]})).query_table
    assert (list(empty.arrays()), [array.shape for array in empty.flat()]) == ([], [(0, 2), (0,)])
    with pytest.raises(ValueError, match="Embedded"):
        mvr_data.DatasetPackage.open(raw(tmp_path / "raw", {"a": "tide"})).base_table.arrays()


def test_flat_says_how_much_memory_it_needs(out):
    embedded(out, {str(row): np.ones((1000, 1000)) for row in range(100)}, compression="zstd")
    program = """
import re, resource, sys, mvr_data
table = mvr_data.DatasetPackage.open(sys.argv[1]).base_table
next(table.arrays(1))
used = int(re.search(r"VmSize:\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20),) * 2)
table.flat()
"""
    assert "MemoryError: flat() needs 0.4 GB" in run_python(program, out, code=1).stderr


def brute_force(package, k):
    values, lengths = package.base_table.flat()
    starts = np.cumsum(lengths) - lengths
    queries = next(package.query_table.arrays())[1]
    scores = np.array([np.maximum.reduceat(query @ values.T, starts, axis=1).sum(axis=0) for query in queries])
    rows = np.argsort(-scores, axis=1)[:, :k]
    return rows, np.take_along_axis(scores, rows, axis=1)


def test_rows_or_ids_with_scores_or_distances_give_the_run_that_search_gives(package):
    rows, scores = brute_force(package, 5)
    exact = mvr_data.search(package, 5)
    padded = np.pad(rows, ((0, 0), (0, 2)), constant_values=-1)
    runs = [
        mvr_data.make_run(package, rows=rows, scores=scores),
        mvr_data.make_run(package, rows=padded, distances=np.pad(-scores, ((0, 0), (0, 2)), constant_values=np.nan)),
        mvr_data.make_run(package, ids=np.array(package.base_table.ids())[rows], scores=[*map(pa.array, scores)]),
    ]
    for run in runs:
        assert run.drop_columns("score") == exact.drop_columns("score")
        assert run["score"].to_pylist() == pytest.approx(exact["score"].to_pylist(), rel=1e-5)
    some = mvr_data.make_run(package, ids=[["d1", None, "d2"], []], scores=[[1, 0, 2], []], query_ids=["q2", "q0"])
    assert some.to_pydict() == {"query_id": ["q2"] * 2, "object_id": ["d2", "d1"], "rank": [1, 2], "score": [2, 1]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rows": [[120]]}, "no row 120"),
        ({"rows": [[-2]]}, "no row -2"),
        ({"rows": np.array([[2**64 - 1]], np.uint64)}, "no row"),
        ({"rows": [[1.0]]}, "a row is an integer"),
        ({"rows": [1]}, "a list for each query"),
        ({"ids": [[7]]}, 'no object "7"; if that is a row'),
        ({"rows": [[1, 1]], "scores": [[2, 1]]}, "twice"),
        ({"rows": [[1, 2]]}, "2 results, but 1 score"),
        ({"rows": [[1]], "scores": [[np.nan]]}, "NaN"),
        ({"rows": [[1]], "query_ids": None}, "1 list of results for 3 queries"),
        ({"rows": [[1]], "query_ids": ["q9"]}, 'no query "q9"'),
        ({"rows": [[1]], "distances": [[1]]}, "either scores= or distances="),
    ],
)
def test_results_that_do_not_fit_the_package_are_refused(package, arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        mvr_data.make_run(package, **{"scores": [[1]], "query_ids": ["q0"]} | arguments)


def test_distances_that_are_given_as_scores_are_a_doubt(package):
    rows, scores = brute_force(package, 5)
    with doubting("ranking-reversed", "probably distances"):
        mvr_data.make_run(package, rows=rows, scores=-scores)


@pytest.mark.parametrize("name", ["run.trec", "run.trec.gz", "run.parquet"])
def test_write_run_writes_what_search_writes(tmp_path, package, name):
    run = mvr_data.search(package, 5, output=tmp_path / name)
    mvr_data.write_run(run, tmp_path / f"again-{name}")
    assert (tmp_path / f"again-{name}").read_bytes() == (tmp_path / name).read_bytes()
    with pytest.raises(FileExistsError):
        mvr_data.write_run(run, tmp_path / name)


def test_write_run_ranks_a_dictionary(tmp_path):
    mvr_data.write_run({"q2": {"a": 1, "b": 2.5}, "q1": {7: 0}}, tmp_path / "run")
    assert (tmp_path / "run").read_text() == "q2 Q0 b 1 2.5 mvrdata\nq2 Q0 a 2 1.0 mvrdata\nq1 Q0 7 1 0.0 mvrdata\n"


def test_candidates_that_are_unknown_or_cut_are_reported(tmp_path, package):
    run = written(
        tmp_path / "run.tsv",
        "".join(f"q{at % 3}\t{name}\t{-at}\n" for at, name in enumerate(["d1", "d2", "d3", "d4", "x", "d6", "d7"])),
    )
    search = ["search", tmp_path / "package", "-o", tmp_path / "out.parquet", "--candidates", run, "-k", 2]
    assert "--skip-unknown" in command(*search, code=2).stderr
    warnings = command(*search, "--skip-unknown").stderr
    assert 'lacks 1 candidate, such as "x" for query "q1"' in warnings
    assert "for 1 query with more; -k 3 keeps all" in warnings
    assert pq.read_table(tmp_path / "out.parquet")["query_id"].to_pylist() == ["q0", "q0", "q1", "q2", "q2"]
    assert pq.read_schema(tmp_path / "out.parquet").metadata[b"mvr-data-coverage"] == b"reranked"


def test_an_exact_run_names_its_package_and_is_noticed_with_another(tmp_path, package):
    exact = tmp_path / "exact.parquet"
    run = mvr_data.search(package, 12, metric="cosine", output=exact)
    origin = json.loads(pq.read_metadata(exact).metadata[b"mvr-data"])
    assert (origin["digest"], origin["metric"], origin["k"]) == (package_digest(tmp_path / "package"), "cosine", 12)
    mvr_data.write_run(run.slice(1), tmp_path / "filtered.parquet")
    assert not pq.read_schema(tmp_path / "filtered.parquet").metadata

    halved = mvr_data.convert(package, tmp_path / "halved", dtype="float16").path
    mvr_data.index(package)
    assert command("compare", tmp_path / "package", exact, "--exact", exact).stderr == ""
    assert command("eval", halved, exact).stderr == ""
    assert "another package" in command("compare", halved, exact, "--exact", exact, code=2).stderr
    mvr_data.search(package, queries=halved, output=tmp_path / "borrowed.parquet")
    borrowed = command("compare", tmp_path / "package", exact, "--exact", tmp_path / "borrowed.parquet", code=2)
    assert "the queries of another package" in borrowed.stderr
    sample = mvr_data.convert(halved, tmp_path / "sample", sample=100).path
    for other in (collection(tmp_path / "other", seed=5), sample):
        assert origin["digest"] in command("eval", other, exact, code=2).stderr
