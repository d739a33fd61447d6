"""The index of vectors: its files, its recall beside NumPy's ranking, and what happens when it is stale or wrong."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pytest

import faults
import mvr_data
from support import (
    FROZEN,
    collection,
    command,
    doubting,
    embedded,
    files_in,
    like_texts,
    package_digest,
    raw,
    sealed_again,
    vectors_in,
    with_vector_index,
    written,
)

FOLDER = "extras/vector-index"
UNSEEN = list(like_texts(60, first=10_000).values())


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return with_vector_index(tmp_path_factory.mktemp("indexed") / "package")


@pytest.fixture
def indexed(original, tmp_path):
    return shutil.copytree(original, tmp_path / "package")


def table_of(root, kind):
    return pa.ipc.open_file(pa.py_buffer((root / FOLDER / f"base.{kind}.arrow").read_bytes())).read_all()


def change_column(root, kind, name, change):
    table = table_of(root, kind)
    column = pa.array([change(values) for values in table[name].to_pylist()], table[name].type)
    with pa.ipc.new_file(root / FOLDER / f"base.{kind}.arrow", table.schema) as file:
        file.write_table(table.set_column(table.schema.get_field_index(name), table.field(name), column))
    sealed_again(root)


def codes(root, detail=True):
    return [issue.code for issue in mvr_data.validate(root, detail=detail).issues]


def recall_by_numpy(root, run, only=None):
    """The share of the top 10 of each of `UNSEEN` that a run has. Each of its scores must be right."""
    table = mvr_data.DatasetPackage.open(root).base_table
    values, lengths = table.flat()
    ids, rows, hits = table.ids(), run.to_pylist(), 0
    for number, query in enumerate(UNSEEN):
        scores = np.maximum.reduceat(values.astype(np.float64) @ query.T, np.cumsum(lengths) - lengths).sum(axis=1)
        scores = {name: score for name, score in zip(ids, scores, strict=True) if only is None or name in only}
        tenth = sorted(scores.values())[-10]
        for row in (row for row in rows if row["query_id"] == str(number)):
            assert row["score"] == pytest.approx(scores[row["object_id"]], rel=1e-5)
            hits += scores[row["object_id"]] >= tenth
    return hits / (10 * len(UNSEEN))


def test_the_files_are_as_the_format_says(original):
    assert (original / "package.sha256").read_text().strip() == package_digest(original)
    (head,), (segment,) = table_of(original, "centroids").to_pylist(), table_of(original, "lists").to_pylist()
    objects = [np.array(vectors) for vectors in vectors_in(original).values()]
    assert sum(head["shard_rows"]) == len(segment["scales"]) == len(objects)
    centroids = np.array(head["mean"]) + head["step"] * np.reshape(head["centroids"], (-1, 32))
    contexts = np.reshape(segment["contexts"], (-1, 32)) * np.array(segment["context_steps"])[:, None]
    owners = np.repeat(np.arange(len(centroids)), np.diff(segment["starts"]))
    for number in range(0, len(objects), 100):
        own = centroids[owners[np.array(segment["objects"]) == number]]
        assert 1 <= len(own) <= len(objects[number])
        # Each vector is near one of the object's centroids plus its context.
        distances = np.linalg.norm(objects[number][:, None] - own - contexts[number], axis=2)
        assert distances.min(axis=1).mean() < 0.5
    measured = {(row["metric"], row["k"], row["source"]) for row in table_of(original, "recall").to_pylist()}
    sources = ("package", "outliers", "blends")
    assert measured == {(metric, k, source) for metric in ("dot", "cosine") for k in (1, 10) for source in sources}
    assert codes(original) == []


def test_the_same_bytes_come_again_and_with_other_instructions(original, indexed):
    written(indexed / FOLDER / "base.lists.arrow", "damaged")
    with pytest.raises(ValueError, match="checksum-mismatch"):
        mvr_data.search(indexed, 10, recall=0.9)
    command("index", indexed, "--vectors", env={"MVR_DATA_NO_AVX512": "1", "RAYON_NUM_THREADS": "3"})
    assert files_in(indexed) == files_in(original)
    mvr_data.index(indexed)
    assert files_in(indexed) == files_in(original)
    assert [path.name for path in indexed.parent.iterdir() if "vector-index" in path.name] == []


@pytest.mark.parametrize(
    "options",
    [{"dtype": "float16", "compression": "zstd"}, {"dtype": "float64"}]
    + [{"quantize": name} for name in ("int8", "binary", "residual")],
    ids=str,
)
def test_each_kind_of_package_keeps_its_recall(original, out, options):
    mvr_data.convert(original, out, **options)
    assert not (out / FOLDER).exists()
    mvr_data.index(out, vectors=True)
    assert codes(out) == []
    assert (table_of(out, "centroids")["centroids"].to_pylist() == [[]]) == (options.get("quantize") == "residual")
    assert recall_by_numpy(out, mvr_data.search(out, 10, UNSEEN, recall=0.95)) >= 0.95


def test_only_takes_ids_or_a_file(original, tmp_path):
    only = [f"d{number}" for number in range(0, 1200, 2)]
    run = mvr_data.search(original, 10, UNSEEN, recall=0.95, only=set(only))
    assert recall_by_numpy(original, run, set(only)) >= 0.95
    file = written(tmp_path / "ids.csv", "\ufeffdoc_id\r\n" + "\r\n".join(only))
    assert mvr_data.search(original, 10, UNSEEN, recall=0.95, only=file) == run
    assert recall_by_numpy(original, mvr_data.search(original, 10, UNSEEN, only=iter(only)), set(only)) == 1
    assert mvr_data.search(original, 10, UNSEEN, recall=0.95, only=f"base={file}") == run


def test_a_restricted_run_is_the_exact_one_only_for_another(original, tmp_path):
    only = [f"d{number}" for number in range(0, 1200, 2)]
    runs = {"exact": {"k": 20, "only": only}, "fast": {"k": 10, "only": only, "recall": 0.9}, "full": {"k": 10}}
    for name, options in runs.items():
        mvr_data.search(original, output=tmp_path / name, **options)
    assert mvr_data.evaluate(tmp_path / "exact", tmp_path / "fast", exact=True).measures["recall@10"] >= 0.9
    with doubting("exact-reranked", "only some listed objects"):
        mvr_data.evaluate(tmp_path / "exact", tmp_path / "full", exact=True)
    with doubting("run-unrelated", "another list of objects"):
        mvr_data.evaluate(mvr_data.search(original, 20), mvr_data.search(original, 10, only=only), exact=True)


def test_the_run_says_that_it_is_approximate_and_is_not_taken_for_exact(original, tmp_path):
    printed = command("search", original, "-o", tmp_path / "run.trec", "-k", "10", "--recall", "0.9").stdout
    assert "expected recall: at least 0.9;" in printed and "30 of the package's own" in printed
    assert (tmp_path / "run.trec").read_text().split()[5] == "mvrdata-approximate"
    run = mvr_data.search(original, 10, recall=0.9)
    assert json.loads(run.schema.metadata[b"mvr-data"])["recall"]["target"] == 0.9
    for taken_for_exact in (run, tmp_path / "run.trec"):
        with doubting("exact-reranked", "approximate"):
            mvr_data.evaluate(taken_for_exact, run, exact=True)


def test_a_package_that_cannot_serve_a_recall_names_the_cure(tmp_path, out):
    collection(out)
    assert (
        "`index --vectors` adds one" in command("search", out, "-o", tmp_path / "r", "--recall", "0.9", code=2).stderr
    )
    with pytest.raises(ValueError, match=r"index\(vectors=True\) adds one"):
        mvr_data.search(out, recall=0.9)
    with pytest.raises(ValueError, match="embed it first"):
        mvr_data.index(raw(tmp_path / "raw", {"a": "Tides"}), vectors=True)


def test_a_changed_shard_is_searched_exactly_and_the_others_through_the_index(indexed, tmp_path):
    answers = embedded(tmp_path / "answers", {f"new{number}": query for number, query in enumerate(UNSEEN)})
    shutil.copy(answers / "base/part-00000.arrow", indexed / "base/part-00001.arrow")
    sealed_again(indexed)
    with pytest.warns(UserWarning, match="index-stale"):
        run = mvr_data.search(indexed, 10, UNSEEN, recall=0.95)
    assert run.schema.metadata[b"mvr-data-coverage"] == b"approximate"
    assert run["object_id"].to_pylist()[::10] == [f"new{number}" for number in range(len(UNSEEN))]
    assert recall_by_numpy(indexed, run) >= 0.95


@pytest.mark.parametrize(
    ("kind", "column", "change", "needs_detail"),
    [
        ("lists", "objects", lambda values: values[::-1], True),
        ("lists", "objects", lambda values: [65535] * len(values), False),
        ("lists", "starts", lambda values: [*values[-2::-1], values[-1]], False),
        ("lists", "scales", lambda values: [float("nan")] * len(values), False),
        ("lists", "contexts", lambda values: values[::-1], True),
        ("centroids", "centroids", lambda values: values[::-1], True),
    ],
)
def test_a_wrong_index_fails_validation_and_gives_no_wrong_score(indexed, kind, column, change, needs_detail):
    change_column(indexed, kind, column, change)
    assert codes(indexed, needs_detail) == ["index-invalid"]
    assert recall_by_numpy(indexed, mvr_data.search(indexed, 10, UNSEEN, recall=0.9)) > 0


@pytest.mark.parametrize(
    ("kind", "column"),
    [("lists", name) for name in ("scales", "contexts", "starts", "objects")]
    + [("centroids", name) for name in ("mean", "centroids", "lengths", "shard_rows")]
    + [("recall", "missed")],
)
def test_an_index_whose_sizes_do_not_fit_is_refused(indexed, kind, column):
    change_column(indexed, kind, column, lambda values: values[1:])
    assert codes(indexed, detail=False) == ["index-invalid"]
    with pytest.raises(ValueError, match=r"builds the index again.*index-invalid"):
        mvr_data.search(indexed, 10, recall=0.9)
    assert mvr_data.search(indexed, 10).num_rows == 300


def test_an_address_gives_the_local_result(web, original):
    shutil.copytree(original, web.folder / "toy")
    assert mvr_data.search(f"{web.url}/toy", 10, recall=0.9) == mvr_data.search(original, 10, recall=0.9)


def test_after_a_kill_at_any_step_the_same_command_finishes(tmp_path):
    source = embedded(tmp_path / "source", like_texts(3))
    whole = shutil.copytree(source, tmp_path / "whole")
    for step in range(len(faults.steps(faults.run(tmp_path, ["index", whole, "--vectors"])))):
        root = shutil.copytree(source, tmp_path / str(step))
        assert faults.run(tmp_path, ["index", root, "--vectors"], "kill", step).returncode != 0
        with pytest.warns(UserWarning, match="too few objects"):
            mvr_data.index(root, vectors=True)
        assert files_in(root) == files_in(whole), step


def test_a_stored_index_of_the_first_version_is_still_used():
    root = FROZEN / "embedded-vector-index"
    run = mvr_data.search(root, 10, recall=0.9)
    assert run.schema.metadata[b"mvr-data-coverage"] == b"approximate"
    assert mvr_data.evaluate(mvr_data.search(root, 20), run, exact=True).measures["recall@10"] >= 0.9
