"""A stored index gives the same answers, is checked against the shards, and survives a kill."""

import hashlib
import json
import shutil

import pyarrow as pa
import pytest

import faults
import mvr_data
from support import (
    FROZEN,
    collection,
    command,
    contents_in,
    files_in,
    hashed_words,
    package_digest,
    raw,
    rows,
    sealed_again,
    sentences,
    vectors_in,
    written,
)


def codes(root):
    return [issue.code for issue in mvr_data.validate(root, detail=True).issues]


def index_table(root, name):
    return pa.ipc.open_file(root / "extras/index" / name).read_all()


def rewrite(path, table):
    with pa.ipc.new_file(path, table.schema) as file:
        file.write_table(table)


@pytest.fixture
def indexed(tmp_path):
    root = collection(tmp_path / "package")
    mvr_data.index(root)
    return root


def test_the_files_are_as_the_format_says(tmp_path):
    root = collection(tmp_path / "package", 12_000, shard_bytes=1 << 20)
    earlier = package_digest(root)
    assert mvr_data.index(root).digest == package_digest(root) != earlier
    assert json.loads((root / "extras/index/index.json").read_text())["earlier_digest"] == earlier

    ids = [row["object_id"].encode() for row in rows(root, "base")]
    expected = [{"key": key, "row": row} for key, row in sorted(zip(ids, range(len(ids)), strict=True))]
    assert index_table(root, "base.keys.arrow").to_pylist() == expected
    assert index_table(root, "base.pages.arrow").num_rows > 1
    for batch in index_table(root, "base.batches.arrow").to_pylist():
        shard = (root / f"base/part-{batch['shard']:05}.arrow").read_bytes()
        stored = shard[batch["offset"] :][: batch["header_bytes"] + batch["body_bytes"]]
        assert hashlib.sha256(stored).digest() == batch["sha256"]

    table = mvr_data.DatasetPackage.open(root).base_table
    assert all(table.vectors(name).tolist() == vectors for name, vectors in vectors_in(root).items())
    assert not any(name in table for name in ["", "a", "d", "d00", "d12000", "e"])
    assert codes(root) == []


def test_each_packed_payload_is_where_its_key_says(tmp_path):
    root = raw(tmp_path / "package", sentences(500), pack_payloads=True)
    mvr_data.index(root)
    pack = (root / "assets/packs/part-00000.arrow").read_bytes()
    keys = index_table(root, "packs.keys.arrow").to_pylist()
    assert [hashlib.sha256(pack[key["offset"] :][: key["length"]]).digest() for key in keys] == sorted(
        row["digest"] for row in rows(root, "assets/packs")
    )


@pytest.mark.parametrize("name", [path.name for path in sorted(FROZEN.iterdir()) if (path / "manifest.json").exists()])
def test_each_released_kind_of_package_reads_the_same_with_an_index(tmp_path, name):
    root = shutil.copytree(FROZEN / name, tmp_path / name)
    digest = mvr_data.index(root).digest
    assert mvr_data.index(root).digest == digest == package_digest(root)
    assert codes(root) == codes(FROZEN / name)
    package = mvr_data.DatasetPackage.open(root)
    for role in ("base", "query"):
        expected = rows(FROZEN / name, role)[::-1]
        table = package.table(role)
        assert len(table) == len(expected)
        assert table.take([row["object_id"] for row in expected], stored=True).to_pylist() == expected
        if name.startswith("raw"):
            for object_id, parts in contents_in(FROZEN / name, role).items():
                assert {part.component_id: part.read() for part in table.components(object_id)} == parts


def test_an_index_of_other_shards_is_ignored_under_a_warning(indexed, tmp_path):
    # What the first release's `convert` leaves: it copies the index beside new shards.
    other = collection(tmp_path / "other", seed=5)
    shutil.copytree(indexed / "extras", other / "extras")
    mvr_data.Checksum.refresh(other)
    assert codes(other) == ["index-stale"]
    assert "index-stale" in command("show", other, "d7").stderr
    with pytest.warns(UserWarning, match="index-stale"):
        assert mvr_data.DatasetPackage.open(other).base_table.vectors("d77").tolist() == vectors_in(other)["d77"]
    mvr_data.index(other)
    assert codes(other) == []


def test_convert_leaves_the_index_behind(indexed, out):
    mvr_data.convert(indexed, out, dtype="float16")
    assert not (out / "extras").exists()


def test_a_wrong_index_never_gives_a_wrong_object(indexed):
    keys = index_table(indexed, "base.keys.arrow")
    rewrite(indexed / "extras/index/base.keys.arrow", keys.set_column(1, keys.field(1), keys["row"][::-1]))
    sealed_again(indexed)
    assert codes(indexed) == ["index-invalid"]
    table = mvr_data.DatasetPackage.open(indexed).base_table
    for lookup in (table.vectors, lambda name: table.take([name])):
        with pytest.raises(ValueError, match="index-invalid"):
            lookup("d0")


@pytest.mark.parametrize("name", ["base.batches.arrow", "base.keys.arrow", "base.pages.arrow"])
def test_detailed_validation_finds_a_row_that_the_index_lacks(indexed, name):
    rewrite(indexed / "extras/index" / name, index_table(indexed, name).slice(1))
    sealed_again(indexed)
    assert codes(indexed) == ["index-invalid"]


def test_a_damaged_package_is_refused_and_a_damaged_index_is_mended(indexed):
    before = files_in(indexed)
    written(indexed / "extras/index/base.keys.arrow", "damaged")
    mvr_data.index(indexed)
    assert files_in(indexed) == before
    for path in ("manifest.json", "package.sha256"):
        written(indexed / path, before[path] + b" " if path == "manifest.json" else "0" * 64)
        with pytest.raises(ValueError, match="checksum-mismatch"):
            mvr_data.index(indexed)
        written(indexed / path, before[path])
    assert files_in(indexed) == before


@pytest.mark.parametrize("fault", ["kill", "once"])
@pytest.mark.parametrize("lacking", ["nothing", "checksums.sha256"])
def test_after_a_fault_at_any_step_the_same_command_finishes(tmp_path, fault, lacking):
    original = raw(tmp_path / "original", {"a": "Tides"}, pack_payloads=True)
    (original / lacking).unlink(missing_ok=True)
    written(original / "package.sha256", package_digest(original) + "\n")
    whole = shutil.copytree(original, tmp_path / "whole")
    step_count = len(faults.steps(faults.run(tmp_path, ["index", whole])))
    assert step_count > 20
    for step in range(step_count):
        root = shutil.copytree(original, tmp_path / str(step))
        assert faults.run(tmp_path, ["index", root], fault, step).returncode != 0
        assert mvr_data.DatasetPackage.open(root).base_table.take(["a"]).num_rows == 1
        mvr_data.index(root)
        assert files_in(root) == files_in(whole), step


def test_an_embedding_resumes_after_its_source_is_indexed(tmp_path, out):
    source = raw(tmp_path / "raw", sentences(40))
    encoded = []

    def encode(objects, role):
        if len(encoded) == 20:
            encoded.append("stopped")
            raise RuntimeError("stopped")
        encoded.extend(item.object_id for item in objects)
        return hashed_words(objects, role)

    with pytest.raises(RuntimeError):
        mvr_data.embed(source, out, encode, batch_size=4, model="words", shard_size=1)
    mvr_data.index(source)
    mvr_data.embed(source, out, encode, batch_size=4, model="words", shard_size=1)
    assert len(encoded) == len([*range(40), "stopped", "the check of the encoder"])
