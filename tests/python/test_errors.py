"""Errors name their true cause, in the words of the front end that shows them."""

import errno
import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import mvr_data
from support import command, create, embedded, hashed_words, raw, run_python, sentences, written

BASE = {"a": [[2, 0], [0, 3]], "b": [[2, 2]], "c": [[1, 0]]}
QUERY = {"q1": [[1, 0], [0, 1]], "q2": [[1, 0]]}
QRELS = {"q1": {"b": 1}, "q2": {"c": 1}}
RUN = {"q1": {"a": 2.0, "b": 1.0}, "q2": {"c": 1.0}}


@pytest.fixture
def package(tmp_path):
    """Each object of base is in a shard of its own."""
    with create(tmp_path / "toy") as created:
        for name, vectors in BASE.items():
            created.base_table.write_table(one_row(created, name, vectors))
        created.query_table.append_vectors(QUERY, [np.array(vectors, "f4") for vectors in QUERY.values()])
        created.ground_truth_table.append_judgments(QRELS)
    return tmp_path / "toy"


def one_row(package, name, vectors):
    return pa.Table.from_pylist([{"object_id": name, "vectors": vectors}], package.base_table.schema)


@pytest.fixture(params=["folder", "last shard"])
def lost_base(request, package):
    if request.param == "folder":
        shutil.rmtree(package / "base")
    else:
        (package / "base" / "part-00002.arrow").unlink()
    return package


BASE_READS = {
    "read_table": lambda package: package.base_table.read_table(),
    "stream": lambda package: pa.table(package.base_table),
    "len": lambda package: len(package.base_table),
    "ids": lambda package: package.base_table.ids(),
    "vectors": lambda package: package.base_table.vectors("a"),
    "contains": lambda package: "c" in package.base_table,
    "take": lambda package: package.base_table.take(["a"]),
    "reader": lambda package: mvr_data.DataReader.open(package.root_path()).read_table("base"),
    "inspect": mvr_data.inspect,
    "search": mvr_data.search,
}


@pytest.mark.parametrize("read", BASE_READS.values(), ids=BASE_READS)
def test_a_lost_table_cannot_be_read(lost_base, read):
    package = mvr_data.DatasetPackage.open(lost_base)
    with pytest.raises(FileNotFoundError, match=r"base/part-0000\d\.arrow") as raised:
        read(package)
    assert isinstance(raised.value, ValueError)


def test_jobs_that_do_not_read_a_lost_table_go_ahead(lost_base, out):
    package = mvr_data.DatasetPackage.open(lost_base)
    assert package.query_table.ids() == list(QUERY)
    assert package.ground_truth_table.qrels() == QRELS
    for judgments in (lost_base, package):
        assert mvr_data.evaluate(judgments, RUN, "mrr").measures == {"mrr": 0.75}
    mvr_data.export(lost_base, out, "qrels")
    assert [line.split() for line in out.read_text().splitlines()] == [["q1", "0", "b", "1"], ["q2", "0", "c", "1"]]


@pytest.mark.parametrize("limit", ["2G", "16"], ids=["mistyped", "passed"])
@pytest.mark.parametrize("words", [["validate"], ["inspect", "--stats"], ["show"]], ids=" ".join)
def test_a_limit_is_not_damage(out, limit, words):
    embedded(out, {"a": np.ones((500, 2))}, compression="zstd")
    done = command(*words, out, code=2, env={"MVR_DATA_MAX_BATCH_BYTES": limit})
    assert "MVR_DATA_MAX_BATCH_BYTES" in done.stderr
    assert "shard-corrupt" not in done.stdout + done.stderr


def test_a_path_that_the_system_refuses_is_an_oserror_with_its_errno(package, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="loop") as raised:
        mvr_data.evaluate(package, tmp_path / "loop")
    assert raised.value.errno == errno.ELOOP


def test_a_failed_write_is_an_oserror_with_its_errno(out):
    program = """
import resource, sys, numpy, mvr_data
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
try:
    with mvr_data.DatasetPackage.create(sys.argv[1], mvr_data.Manifest.embedded("toy", 2, "float32")) as package:
        package.base_table.append_vectors(["a"], [numpy.ones((100_000, 2), "f4")])
except OSError as error:
    print(error.errno)
"""
    done = subprocess.run([sys.executable, "-c", program, out], capture_output=True, text=True)
    assert done.stdout == f"{errno.EFBIG}\n", done.stderr
    assert list(out.parent.iterdir()) == []


def test_a_doubt_names_an_argument_in_python_and_a_flag_in_the_command(package, tmp_path):
    run = written(tmp_path / "run.trec", "q1 Q0 b 1 1.0 tag\n")
    with pytest.raises(ValueError, match=r'complete=True.*allow=\["queries-missing"\]') as caught:
        mvr_data.evaluate(package, run)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.codes, str(error)) == ("queries-missing", ["queries-missing"], str(caught.value))
    refused = command("eval", package, run, code=2)
    assert "--complete" in refused.stderr and "--allow queries-missing" in refused.stderr and not refused.stdout

    with pytest.warns(UserWarning, match="queries-missing"):
        evaluation = mvr_data.evaluate(package, run, allow=error.codes)
    assert [warning.code for warning in evaluation.warnings] == error.codes
    printed = json.loads(command("eval", package, run, "--json", "--allow", "queries-missing").stdout)
    assert [warning["code"] for warning in printed["warnings"]] == error.codes
    with pytest.raises(ValueError, match='no doubt has the code "all"'):
        mvr_data.evaluate(package, run, allow="all")


@pytest.mark.parametrize(("ending", "is_reported"), [("", True), ("del package", True), ("package.finish()", False)])
def test_rows_that_are_never_finished_are_reported(out, ending, is_reported):
    program = "import sys, support\npackage = support.create(sys.argv[1])\n"
    program += f"package.base_table.append_vectors(['a'], [[[1, 2]]])\n{ending}"
    assert ("was never finished" in run_python(program, out).stderr) == is_reported


def test_an_error_names_an_argument_in_python_and_a_flag_in_the_command(out, tmp_path):
    with mvr_data.DatasetPackage.create(out, mvr_data.Manifest.embedded("toy", 2, "float32", "other")) as package:
        for table in (package.base_table, package.query_table):
            table.append_vectors(["a"], [np.ones((1, 2), "f4")])
    with pytest.raises(ValueError, match="with metric="):
        mvr_data.search(out)
    assert "with --metric" in command("search", out, "-o", tmp_path / "run.trec", code=2).stderr


def test_a_refusal_to_resume_names_the_argument(out, tmp_path):
    source = raw(tmp_path / "raw", sentences(8))

    def fails_at_the_second_batch(objects, role):
        if objects[0].object_id != "d0":
            raise ZeroDivisionError
        return hashed_words(objects, role)

    with pytest.raises(ZeroDivisionError):
        mvr_data.embed(source, out, fails_at_the_second_batch, batch_size=4, model="first")
    with pytest.raises(ValueError, match="pass restart=True"):
        mvr_data.embed(source, out, hashed_words, batch_size=4, model="second")


@pytest.mark.parametrize("kind", [mvr_data.DatasetPackage, mvr_data.DataReader])
def test_an_opened_package_is_not_opened_again(package, out, kind):
    opened = kind.open(package)
    assert mvr_data.search(opened, k=1)["score"].to_pylist() == [5, 2]
    assert mvr_data.evaluate(opened, RUN, "mrr").measures == {"mrr": 0.75}
    mvr_data.export(opened, out, "qrels")
    assert len(out.read_text().splitlines()) == 2
    (package / "manifest.json").unlink()
    with pytest.raises(FileNotFoundError):
        mvr_data.inspect(package)
    assert mvr_data.inspect(opened)["tables"]["base"] == {"rows": 3, "shards": 3}
