"""Several processes write one package."""

import subprocess
import sys

import pytest

import mvr_data
from mvr_data import DatasetPackage
from support import command, contents_in, labels_in, package_digest, vectors_in

MANIFEST = mvr_data.Manifest.embedded("parts", 1, "float32")
WRITER = """
import os, sys, mvr_data
out, name = sys.argv[1:3]
with mvr_data.DatasetPackage.create_part(out, name, mvr_data.Manifest.embedded("parts", 1, "float32")) as part:
    part.base_table.write_table(__import__("pyarrow").table({"object_id": [name], "vectors": [[[int(name)]]]}))
    if "die" in sys.argv:
        os.kill(os.getpid(), 9)
"""


def start(*arguments):
    return subprocess.Popen([sys.executable, "-c", WRITER, *arguments])


def write(out, name, *ids, manifest=MANIFEST, qrels=None):
    with DatasetPackage.create_part(out, name, manifest) as part:
        part.base_table.append_vectors(ids, [[[1]]] * len(ids))
        part.ground_truth_table.append_judgments(qrels or {})


def test_parts_go_in_order_of_name_and_one_that_ran_twice_counts_once(out):
    assert [process.wait() for process in [start(out, name) for name in ("10", "2", "1", "2")]] == [0] * 4
    command("commit", out, 2, 10, 1)
    assert list(vectors_in(out).items()) == [("1", [[1]]), ("2", [[2]]), ("10", [[10]])]
    assert mvr_data.Checksum.verify(out) == package_digest(out)
    assert list(out.parent.iterdir()) == [out]


def test_a_half_written_part_stops_the_commit_and_loses_nothing(out):
    assert [start(out, "1").wait(), start(out, "2", "die").wait()] == [0, -9]
    with pytest.raises(FileNotFoundError, match='unfinished: "2"'):
        DatasetPackage.commit_parts(out, [1, 2])
    assert start(out, "2").wait() == 0
    with pytest.raises(ValueError, match='more parts: "2"'):
        DatasetPackage.commit_parts(out, [1])
    assert DatasetPackage.commit_parts(out, range(1, 3)).base_table.ids() == ["1", "2"]
    assert list(out.parent.iterdir()) == [out]


def test_the_rules_hold_across_parts(out):
    write(out, "one", "a")
    for change, message in [
        (lambda: write(out, "two", "a"), "id-duplicate"),
        (lambda: write(out, "two", "b", manifest=mvr_data.Manifest.embedded("other", 1, "float32")), "manifest"),
        (lambda: write(out, "two", "b", qrels={"q": {"a": 1}}), "judgment-unknown-query"),
    ]:
        change()
        with pytest.raises(ValueError, match=message):
            DatasetPackage.commit_parts(out, ["one", "two"])
    with DatasetPackage.create_part(out, "queries", MANIFEST) as part:
        part.query_table.append_vectors(["q"], [[[1]]])
    DatasetPackage.commit_parts(out, ["one", "two", "queries"])
    assert (list(vectors_in(out)), labels_in(out)) == (["a", "b"], [("q", "a", 1)])


def test_the_commit_trusts_each_parts_own_hashes(out):
    write(out, "one", "a")
    (shard,) = out.parent.glob(".*.parts/one/base/*")
    shard.write_bytes(shard.read_bytes().replace(b"\x00\x00\x80\x3f", b"\x00\x00\x00\x40"))
    DatasetPackage.commit_parts(out, ["one"])
    # Had the commit read the vectors again, it would have sealed the damage in.
    with pytest.raises(ValueError, match=r"part-00000\.arrow has changed"):
        mvr_data.Checksum.verify(out)


@pytest.mark.parametrize("pack_payloads", [False, True])
def test_raw_parts_share_their_payloads(out, pack_payloads):
    options = mvr_data.WriterOptions(pack_payloads=pack_payloads)
    for name in "ab":
        with DatasetPackage.create_part(out, name, mvr_data.Manifest.raw("parts"), options) as part:
            part.base_table.append_object(name, {"title": name, "text": "same"})
    DatasetPackage.commit_parts(out, ["a", "b"])
    assert contents_in(out) == {name: {"title": name.encode(), "text": b"same"} for name in "ab"}
    assert mvr_data.validate(out, detail=True).valid
