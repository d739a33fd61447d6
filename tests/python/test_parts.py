"""Several processes write one package."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import mvr_data
from mvr_data import DatasetPackage
from support import command, contents_in, doubting, flip_a_bit, labels_in, package_digest, snapshot, vectors_in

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


def write(out, name, *ids, manifest=MANIFEST, qrels=None, replace=False):
    with DatasetPackage.create_part(out, name, manifest, replace=replace) as part:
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


def test_two_workers_with_one_name_lose_no_rows(out):
    write(out, "0", "a")
    with doubting("part-differs", "replace=True"):
        write(out, "0", "b")
    with pytest.raises(ValueError, match="was refused"):
        DatasetPackage.commit_parts(out, ["0"])
    write(out, "1", "b")
    DatasetPackage.commit_parts(out, ["0", "1"])
    assert list(vectors_in(out)) == ["a", "b"]


def test_the_rules_hold_across_parts(out):
    write(out, "one", "a")
    for change, message in [
        (lambda: write(out, "two", "a"), "id-duplicate"),
        (
            lambda: write(out, "two", "b", manifest=mvr_data.Manifest.embedded("other", 1, "float32"), replace=True),
            "manifest",
        ),
        (lambda: write(out, "two", "b", qrels={"q": {"a": 1}}, replace=True), "judgment-unknown-query"),
    ]:
        change()
        with pytest.raises(ValueError, match=message):
            DatasetPackage.commit_parts(out, ["one", "two"])
    with DatasetPackage.create_part(out, "queries", MANIFEST) as part:
        part.query_table.append_vectors(["q"], [[[1]]])
    DatasetPackage.commit_parts(out, ["one", "two", "queries"])
    assert (list(vectors_in(out)), labels_in(out)) == (["a", "b"], [("q", "a", 1)])


def test_a_damaged_part_stops_the_commit_until_it_is_written_again(out):
    for name in "abc":
        write(out, name, name)
    for shard in out.parent.glob(".*.parts/[bc]/base/*"):
        flip_a_bit(shard)
    before = snapshot(out.parent)
    refusal = command("commit", out, *"abc", code=1).stderr
    assert "part-00000.arrow has changed" in refusal and 'write these parts again: "b", "c"' in refusal
    assert snapshot(out.parent) == before
    for name in "bc":
        write(out, name, name)
    DatasetPackage.commit_parts(out, list("abc"))
    assert vectors_in(out) == {name: [[1]] for name in "abc"}


@pytest.mark.parametrize("front_end", ["command", "python"])
def test_a_commit_that_does_not_verify_trusts_each_parts_own_hashes(out, front_end):
    write(out, "one", "a")
    (shard,) = out.parent.glob(".*.parts/one/base/*")
    flip_a_bit(shard)
    if front_end == "command":
        command("commit", out, "one", "--no-verify")
    else:
        DatasetPackage.commit_parts(out, ["one"], verify=False)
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


@pytest.mark.parametrize(("compression", "magic"), [("zstd", b"\x28\xb5\x2f\xfd"), ("lz4", b"\x04\x22\x4d\x18")])
def test_packs_keep_the_parts_compression(out, compression, magic):
    options = mvr_data.WriterOptions(compression, pack_payloads=True)
    for name in "ab":
        with DatasetPackage.create_part(out, name, mvr_data.Manifest.raw("parts"), options) as part:
            part.base_table.append_object(name, name * 100_000)
    DatasetPackage.commit_parts(out, ["a", "b"])
    pack = (out / "assets/packs/part-00000.arrow").read_bytes()
    assert magic in pack and len(pack) < 10_000
    assert contents_in(out) == {name: {"text": name.encode() * 100_000} for name in "ab"}


def test_the_loser_of_a_race_learns_that_the_package_exists(tmp_path):
    def commit(out, names, delay):
        time.sleep(delay)
        try:
            DatasetPackage.commit_parts(out, names)
        except FileExistsError as error:
            return "already exists" in str(error)
        return "won"

    names = [str(number) for number in range(30)]
    for attempt in range(10):
        out = tmp_path / str(attempt)
        for name in names:
            write(out, name, name)
        # The later ones are still reading the parts when the winner removes them.
        with ThreadPoolExecutor(4) as pool:
            outcomes = [pool.submit(commit, out, names, at / 200) for at in range(4)]
        assert sorted(str(outcome.result()) for outcome in outcomes) == ["True"] * 3 + ["won"]


def test_a_commit_waits_for_a_running_part_unless_that_is_a_second_run(out):
    write(out, "0", "a")
    late = DatasetPackage.create_part(out, "1", MANIFEST)
    with pytest.raises(ValueError, match="still being written"):
        DatasetPackage.commit_parts(out, ["0"])
    late.finish()

    second_run = DatasetPackage.create_part(out, "1", MANIFEST)
    DatasetPackage.commit_parts(out, ["0", "1"])
    with pytest.raises(OSError, match="committed or removed while this one was being written"):
        second_run.finish()


@pytest.mark.parametrize("verify", [True, False])
def test_each_part_that_has_lost_files_is_named_with_the_cure(out, verify):
    lost = {
        "0": ["base/part-00000.arrow"],
        "1": ["manifest.json"],
        "2": ["package.sha256", "checksums.sha256"],
        "3": [],
    }
    for name, paths in lost.items():
        write(out, name, f"d{name}")
        for path in paths:
            next(out.parent.glob(f"*.parts/{name}/{path}")).unlink()
    with pytest.raises(ValueError, match=r'write these parts again: "0", "1", "2" \['):
        DatasetPackage.commit_parts(out, list(lost), verify=verify)
