"""A collection changes: diff, merge --replace, embed with reuse, and validate --against."""

import json

import pytest

import mvr_data
from support import command, flip_a_bit, hashed_tokens, package_digest, raw, rows, sentences, tokens_in

OLD = sentences(1000)
CHANGES = {f"d{at}": "edited" for at in (0, 500, 999)} | {f"new{at}": f"added w{at}" for at in range(10)}
QUERIES = {"q": "w1 w2"}
QRELS = {"q": {"d5": 1}}
OPTIONS = {"model": "words", "settings": {"most": 24, "prompts": ("a", None)}, "shard_size": 50_000}


@pytest.fixture
def old(tmp_path):
    source = raw(tmp_path / "old", OLD, QUERIES, QRELS, pack_payloads=True)
    return source, mvr_data.embed(source, tmp_path / "old-embedded", hashed_tokens, **OPTIONS).path


@pytest.fixture
def new(tmp_path, old):
    changes = raw(tmp_path / "changes", CHANGES)
    assert "--replace" in command("merge", tmp_path / "new", old[0], changes, code=2).stderr
    command("merge", tmp_path / "new", old[0], changes, "--replace")
    return tmp_path / "new"


def test_diff_finds_the_changes(old, new):
    difference = json.loads(command("diff", old[0], new, "--json", code=1).stdout)
    assert difference == mvr_data.diff(old[0], new)
    assert (difference["same"], difference["manifest"]) == (False, [])
    counts = {
        role: [table[how] for how in ("added", "removed", "changed")] for role, table in difference["tables"].items()
    }
    assert counts == {"base": [10, 0, 3], "query": [0, 0, 0], "ground_truth": [0, 0, 0]}
    assert difference["tables"]["base"]["examples"]["changed"] == ["d0", "d500", "d999"]
    assert "10 added, 0 removed, 3 changed" in command("diff", old[0], new, code=1).stdout


def test_diff_exits_with_0_for_other_storage_and_2_for_damage(old, out):
    mvr_data.convert(old[1], out, shard_size=9000)
    mvr_data.index(out)
    command("diff", old[1], out)
    flip_a_bit(out / "base/part-00001.arrow")
    assert "part-00001.arrow" in command("diff", old[1], out, code=2).stderr


def test_reuse_encodes_the_changes_and_equals_a_fresh_embedding(tmp_path, old, new, out):
    seen = []

    def encode(objects, role):
        seen.extend(item.object_id for item in objects)
        return hashed_tokens(objects, role)

    assert mvr_data.embed(new, out, encode, reuse=old, **OPTIONS).reused == 998
    assert seen == ["d6", "q", *CHANGES]
    fresh = mvr_data.embed(new, tmp_path / "fresh", hashed_tokens, **OPTIONS).path
    assert (rows(out, "base"), tokens_in(out)) == (rows(fresh, "base"), tokens_in(fresh))
    assert mvr_data.diff(out, fresh)["same"]
    assert mvr_data.validate(out, against=new).issues == []


def test_damaged_vectors_are_not_reused(old, new, out):
    flip_a_bit(old[1] / "base/part-00002.arrow")
    with pytest.raises(ValueError, match=r"part-00002\.arrow"):
        mvr_data.embed(new, out, hashed_tokens, reuse=old, **OPTIONS)


def test_inspect_shows_the_record(old):
    assert mvr_data.inspect(old[1])["provenance"] == {
        "derived_from": [package_digest(old[0])],
        "model": "words",
        "settings": {"most": 24, "prompts": ["a", None]},
    }
    assert "most: 24" in command("inspect", old[1]).stdout


@pytest.mark.parametrize(
    "arguments", [{"settings": {"x": object()}}, {"settings": {"x": float("nan")}}, {"reuse": "ab"}]
)
def test_arguments_that_cannot_be_used_are_refused(old, out, arguments):
    with pytest.raises((TypeError, ValueError), match=r"JSON|OLD_RAW"):
        mvr_data.embed(old[0], out, hashed_tokens, **arguments)


def test_validate_fails_for_edited_texts_and_other_judgments(tmp_path, old):
    edited = raw(tmp_path / "edited", OLD | {"d7": "edited"}, QUERIES, {"q": {"d5": 2}}, pack_payloads=True)
    for one, other in [(old[1], edited), (edited, old[1]), (old[0], edited)]:
        report = mvr_data.validate(one, against=other)
        assert not report.valid
        assert [issue.code for issue in report.issues] == ["judgments-differ", "source-differs"]
