"""Saved work and parts that are damaged, or that the first release wrote."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import mvr_data
from support import FROZEN, flip_a_bit, hashed_words, package_digest, raw, sentences, tokens_in, vectors_in, written

OPTIONS = {"batch_size": 10, "shard_size": 1, "model": "words"}


def truncate(shard):
    shard.write_bytes(shard.read_bytes()[:100])


DAMAGE = {
    "one bit": lambda part: flip_a_bit(part / "base/part-00000.arrow"),
    "truncated": lambda part: truncate(part / "base/part-00000.arrow"),
    "shard removed": lambda part: (part / "base/part-00000.arrow").unlink(),
    "manifest emptied": lambda part: (part / "manifest.json").write_bytes(b""),
    "part removed": shutil.rmtree,
}


@pytest.mark.filterwarnings("ignore:saved work was damaged")
@pytest.mark.parametrize("first_row", [0, 20, 40])
@pytest.mark.parametrize("damage", DAMAGE)
def test_resuming_encodes_only_a_damaged_part_again(tmp_path, out, damage, first_row):
    source = raw(tmp_path / "raw", sentences(60))
    first_ids = []

    def encode(objects, role):
        first_ids.append(objects[0].object_id)
        if len(first_ids) == 6:
            raise MemoryError
        return hashed_words(objects, role)

    with pytest.raises(MemoryError):
        mvr_data.embed(source, out, encode, **OPTIONS)
    (part,) = out.parent.glob(f".*.resume/base-{first_row}-*")
    DAMAGE[damage](part)
    resumed = mvr_data.embed(source, out, encode, **OPTIONS)
    # One call comes first, to check the encoder.
    assert first_ids[7:] == [f"d{first_row}", "d50"]
    assert package_digest(out) == mvr_data.embed(source, tmp_path / "whole", hashed_words, **OPTIONS).digest
    assert resumed.digest == package_digest(out)
    assert list(out.parent.iterdir()) == [out]


@pytest.fixture
def unfinished(tmp_path):
    return shutil.copytree(FROZEN / "unfinished", tmp_path / "unfinished")


def test_saved_work_of_the_first_release_resumes(unfinished):
    seen = []

    def encode(objects, role):
        seen.extend(item.object_id for item in objects)
        return [np.array([[len(item.text), len(item.components)]], np.float32) for item in objects]

    mvr_data.embed(FROZEN / "raw-packed", unfinished / "embedded", encode, batch_size=1, shard_size=8, model="lengths")
    assert seen == ["a", "c", "q"]
    # What that release gave without an interruption.
    assert package_digest(unfinished / "embedded").startswith("9340c1efe46aee49")
    assert not list(unfinished.glob(".embedded.*.resume"))


@pytest.mark.parametrize(("name", "digest"), [("vectors", "354f7e3902db4a94"), ("texts", "5eab596f621ad564")])
def test_parts_of_the_first_release_commit_to_its_digest(unfinished, name, digest):
    mvr_data.DatasetPackage.commit_parts(unfinished / name, ["0", "1"])
    assert package_digest(unfinished / name).startswith(digest)
    assert not list(unfinished.glob(f".{name}.*"))


def test_resuming_with_the_same_name_and_a_changed_function_is_refused(unfinished):
    def encode(objects, role):
        return [np.array([[-1, 5]], np.float32) for _ in objects]

    with pytest.raises(ValueError, match="other vectors than this encoder gives"):
        mvr_data.embed(
            FROZEN / "raw-packed", unfinished / "embedded", encode, batch_size=1, shard_size=8, model="lengths"
        )


def test_saved_work_with_tokens_settings_and_a_models_path_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FROZEN / "unfinished-tokens", tmp_path / "unfinished"))
    written(Path("models/words/model.safetensors"), "weights")
    seen = []

    def encode(objects, role):
        for item in objects:
            seen.append(item.object_id)
            words = item.text.split() or ["picture"]
            vectors = [[len(word) * (-1) ** at, at - 3, *range(-3, 3)] for at, word in enumerate(words)]
            yield mvr_data.Encoded(np.array(vectors, np.float32), token_ids=[*map(len, words)], tokens=words)

    options = {"model": "models/words", "settings": {"revision": None, "document_length": 8}}
    mvr_data.embed(FROZEN / "raw-indexed", "embedded", encode, batch_size=1, shard_size=8, **options)
    assert seen == ["a", "c", "q"]
    assert vectors_in("embedded") == vectors_in(FROZEN / "embedded-indexed")
    assert tokens_in("embedded") == tokens_in(FROZEN / "embedded-indexed")

    mvr_data.DatasetPackage.commit_parts("vectors", ["0", "1"])
    assert package_digest(Path("vectors")).startswith("753cc472b3bc1873")


def test_a_stored_exact_run_is_still_one_of_its_package():
    run = FROZEN / "exact-run.parquet"
    assert mvr_data.search(FROZEN / "embedded-indexed", k=2).to_pylist() == pq.read_table(run).to_pylist()
    table = mvr_data.compare(FROZEN / "embedded-indexed", [run], "exact-recall@2", exact=run, split="test")
    assert table["runs"][run.name]["exact-recall@2"]["value"] == 1
