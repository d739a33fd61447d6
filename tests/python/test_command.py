"""The command's output, exit codes and validation reports."""

import json
import os
import shutil

import pytest

import mvr_data
from support import FROZEN, command, create, embedded, package_digest, raw, snapshot, written


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FROZEN / "embedded-plain", tmp_path / "copy")


def issues(*arguments, code=0):
    return {
        issue["code"]: issue
        for issue in json.loads(command("validate", "--json", *arguments, code=code).stdout)["issues"]
    }


def test_init_publishes_a_valid_package_whose_manifest_starts_another(tmp_path, out):
    command(
        "init",
        out,
        "--kind",
        "embedded",
        "--data-name",
        "n",
        "--data-version",
        "3",
        "--dimension",
        4,
        "--dtype",
        "int8",
    )
    assert json.loads(command("inspect", out, "--json").stdout) == {
        "kind": "embedded",
        "data_name": "n",
        "data_version": "3",
        "vector": {"dimension": 4, "dtype": "int8", "scoring": "chamfer"},
        "digest": package_digest(out),
        "bytes": {"total": sum(path.stat().st_size for path in out.iterdir()), "vectors": 0, "tokens": 0, "indexes": 0},
        "tables": {role: {"rows": 0, "shards": 0} for role in ("base", "query", "ground_truth")},
    }
    assert issues(out, "--detail") == {}
    assert mvr_data.DatasetPackage.create(tmp_path / "real", out / "manifest.json").manifest().data_version() == "3"


def test_inspect_and_show():
    stats = command("inspect", FROZEN / "embedded-plain", "--stats").stdout
    assert all(
        part in stats for part in ("3 rows in 2 shards", "each row has 1 to 3, median 2", "█", "0: 1, 1: 1, 2: 1")
    )
    assert "image: 1, text: 3" in command("inspect", FROZEN / "raw-packed", "--stats").stdout
    shown = command("show", FROZEN / "raw-packed", "q").stdout
    assert "3 judgments" in shown and "Tides low tide" in shown
    assert "11.0000   12.0000" in command("show", FROZEN / "embedded-lz4", "c").stdout


def test_validate_and_checksum_name_a_changed_file(copy):
    shard = copy / "base/part-00000.arrow"
    shard.write_bytes(shard.read_bytes().replace(b"\x00\x00\x80\x3f", b"\x00\x00\x00\x40"))
    for flags in ([], ["--detail"]):
        assert issues(copy, *flags, code=1)["checksum-mismatch"]["path"] == "base/part-00000.arrow"
    assert "base/part-00000.arrow has changed" in command("checksum", copy, code=1).stderr
    assert "--allow data-changed" in command("checksum", copy, "-r", code=2).stderr
    refreshed = command("checksum", copy, "-r", "--allow", "data-changed").stdout
    assert refreshed == command("checksum", copy).stdout == package_digest(copy) + "\n"


def test_validation_goes_on_after_a_fault_and_groups_the_cases(out):
    with create(out, 1, validate=False) as package:
        package.base_table.append_vectors(["a"] * 100 + [""], [[[1]]] * 100 + [[[float("inf")]]])
        package.query_table.append_vectors(["q"], [[[1]]])
    written(out / "query/part-00000.arrow", "not Arrow")
    found = issues(out, code=1)
    assert {code: issue["count"] for code, issue in found.items()} == {
        "id-duplicate": 99,
        "id-empty": 1,
        "vectors-not-finite": 1,
        "shard-corrupt": 1,
        "checksum-mismatch": 1,
    }
    assert len(found["id-duplicate"]["message"]) < 500


def test_against_requires_the_same_ids_in_any_order(tmp_path):
    texts = raw(tmp_path / "texts", {"a": "x", "b": "y"})
    assert issues(embedded(tmp_path / "same", {"b": [[1]], "a": [[1]]}), "--against", texts) == {}
    found = command(
        "validate", embedded(tmp_path / "other", {"a": [[1]], "c": [[1]]}), "--against", texts, code=1
    ).stdout
    assert "ids-differ" in found and '"b"' in found and '"c"' in found


@pytest.mark.parametrize(
    "arguments",
    [
        ["inspect", "absent"],
        ["validate", "absent"],
        ["show", "copy", "absent"],
        ["init", "copy", "--kind", "raw", "--data-name", "n"],
        ["init", "new/deep", "--kind", "embedded", "--data-name", "n", "--dimension", "0"],
        ["import", "beir", "copy", "new"],
        ["import", "vectors", "new", "--base", "copy/manifest.json"],
        ["convert", "copy", "copy/inside"],
        ["export", "copy", "new", "--to", "beir"],
        ["search", "copy", "-o", "new", "-k", "0"],
        ["eval", "copy", "absent", "-m", "ndcg@0"],
        ["unpack", "copy/manifest.json", "new"],
        ["embed", "copy", "new", "--model", "absent"],
        ["frobnicate"],
    ],
    ids=" ".join,
)
def test_bad_arguments_exit_with_2_and_change_nothing(tmp_path, copy, arguments):
    before, done = snapshot(tmp_path), command(*arguments, code=2, cwd=tmp_path)
    assert done.stderr.startswith("error: ") and not done.stdout
    assert snapshot(tmp_path) == before


def test_a_read_only_package_under_a_non_ascii_name_is_reached_through_a_link(tmp_path, copy):
    root = copy.rename(tmp_path / "données 潮")
    (tmp_path / "link").symlink_to(root)
    for path in [root, *root.rglob("*")]:
        path.chmod(0o555)
    before = {path: path.stat().st_mtime_ns for path in [root, *root.rglob("*")]}
    assert issues(tmp_path / "link", "--detail") == {}
    assert mvr_data.DataReader.open(tmp_path / "link").root_path() == root
    assert mvr_data.search(tmp_path / "link").num_rows == 3
    assert {path: path.stat().st_mtime_ns for path in [root, *root.rglob("*")]} == before


def test_a_path_that_is_not_utf8(tmp_path, copy):
    root = copy.rename(tmp_path / os.fsdecode(b"caf\xe9"))
    assert command("checksum", root).stdout.strip() == mvr_data.Checksum.verify(root)


def test_completions_know_the_commands():
    assert "--pack-payloads" in command("completions", "bash").stdout
