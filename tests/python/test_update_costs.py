"""An update keeps what has not changed, with its tokens and indexes, and equals a fresh build."""

import numpy as np
import pytest

import mvr_data
from support import (
    command,
    embedded,
    files_in,
    hashed_tokens,
    like_texts,
    package_digest,
    raw,
    rows,
    sentences,
    texts_in,
    tokens_in,
    vectors_in,
    with_vector_index,
    written,
)

OPTIONS = {"model": "words", "shard_size": 50_000}
without_the_note = pytest.mark.filterwarnings("ignore:.*(the index of vectors|vector-index is out of date)")


def new_files(old, new, folder=""):
    """The files of `new` whose bytes `old` does not have, under any name."""
    known = set(files_in(old).values())
    return {name: content for name, content in files_in(new / folder).items() if content not in known}


@pytest.fixture
def old(tmp_path):
    source = raw(
        tmp_path / "old", sentences(4000), {"q": "w1 w2"}, {"q": {"d5": 1}}, pack_payloads=True, shard_bytes=50_000
    )
    vectors = mvr_data.embed(source, tmp_path / "old-embedded", hashed_tokens, **OPTIONS).path
    mvr_data.index(vectors)
    return source, vectors


def test_reuse_and_merge_write_only_the_changed_shards_and_their_tokens(tmp_path, old):
    changes = raw(tmp_path / "changes", {"d2000": "edited", "new": "added"})
    mvr_data.merge(tmp_path / "new", [old[0], changes], replace=True)
    fresh = mvr_data.embed(tmp_path / "new", tmp_path / "fresh", hashed_tokens, **OPTIONS).path
    reused = mvr_data.embed(tmp_path / "new", tmp_path / "reused", hashed_tokens, reuse=old, **OPTIONS).path
    more = mvr_data.embed(changes, tmp_path / "more", hashed_tokens, **OPTIONS).path
    merged = mvr_data.merge(tmp_path / "merged", [old[1], more], replace=True).path

    assert len(files_in(old[1] / "base")) > 15
    for updated in (reused, merged):
        assert len(new_files(old[1], updated, "base")) <= 2
        assert len(new_files(old[1], updated, "extras/tokens/base")) <= 2
        assert (rows(updated, "base"), tokens_in(updated)) == (rows(fresh, "base"), tokens_in(fresh))
        assert mvr_data.diff(updated, fresh)["same"]
        assert (updated / "extras/index").is_dir()
        assert mvr_data.validate(updated, detail=True, against=tmp_path / "new").issues == []
        assert mvr_data.Checksum.verify(updated) == package_digest(updated)


def test_changing_or_removing_one_package_leaves_the_other_whole(tmp_path, old, out):
    mvr_data.convert(old[1], out, data_version="2")
    assert new_files(old[1], out, "base") == {}
    digest = package_digest(out)
    for shard in out.glob("base/*"):
        assert shard.stat().st_nlink == 1 or not shard.stat().st_mode & 0o222
    written(old[1] / "LICENSE", "Mine.")
    mvr_data.Checksum.refresh(old[1])
    mvr_data.index(old[1], vectors=True)
    assert package_digest(out) == digest
    old[1].rename(tmp_path / "moved")
    assert mvr_data.Checksum.verify(out) == digest


def test_an_update_keeps_the_name_and_version_and_is_no_sample(tmp_path):
    lines = written(tmp_path / "more.csv", "id,text\nmoon,It pulls the sea.\n")
    mvr_data.import_collection(tmp_path / "more", lines)
    mvr_data.import_collection(
        tmp_path / "old", written(tmp_path / "old.csv", "id,text\na,A\nb,B\n"), data_name="news", data_version="7"
    )
    sources = [tmp_path / "old", tmp_path / "more"]
    same = mvr_data.inspect(
        mvr_data.merge(tmp_path / "same", sources, drop_ids=written(tmp_path / "gone.txt", "a\n")).path
    )
    assert (same["data_name"], same["data_version"], same["tables"]["base"]["rows"]) == ("news", "7", 2)
    assert "sample" not in same["provenance"]
    command("merge", tmp_path / "named", *sources, "--data-version", "8", "--data-name", "daily", "--license", "MIT")
    manifest = mvr_data.Manifest.load(tmp_path / "named")
    assert (manifest.data_name(), manifest.data_version(), manifest.license()) == ("daily", "8", "MIT")


@pytest.mark.parametrize(("quantize", "least_cosine"), [("int8", 0.999), ("binary", 0.6), ("residual", 0.85)])
def test_a_quantised_package_gives_new_vectors_its_own_encoding(tmp_path, out, quantize, least_cosine):
    plain = embedded(tmp_path / "plain", like_texts(1500), like_texts(3, 5000, "q"))
    small = mvr_data.convert(plain, tmp_path / "small", quantize=quantize, shard_size=10_000).path
    # Two of them are copies, which must get the very same codes.
    added = like_texts(20, 1500) | {f"again-{name}": vectors for name, vectors in like_texts(2).items()}
    mvr_data.merge(out, [small, embedded(tmp_path / "more", added)])

    assert len(new_files(small, out, "base")) == 1
    assert not any("codebook" in name and name.endswith(".arrow") for name in new_files(small, out))
    codes, base = vectors_in(out), mvr_data.DatasetPackage.open(out).base_table
    assert (codes["again-d0"], codes["again-d1"]) == (codes["d0"], codes["d1"])
    for name, vectors in added.items():
        decoded = base.vectors(name)
        assert ((decoded * vectors).sum(axis=1) / np.linalg.norm(decoded, axis=1)).min() > least_cosine
    assert mvr_data.validate(out, detail=True)


@pytest.mark.parametrize("quantize", ["int8", "residual"])
def test_vectors_that_an_encoding_cannot_hold_are_not_merged_silently(tmp_path, out, quantize):
    small = mvr_data.convert(embedded(tmp_path / "plain", like_texts(500)), tmp_path / "small", quantize=quantize).path
    longer = embedded(tmp_path / "more", {name: 5 * vectors for name, vectors in like_texts(5, 500).items()})
    with pytest.raises(ValueError):
        mvr_data.merge(out, [small, longer])
    assert not out.exists()


@without_the_note
def test_the_index_of_vectors_goes_on_serving_and_finds_new_objects_but_no_deleted_ones(tmp_path, out):
    old = with_vector_index(tmp_path / "old", 2400)
    added = like_texts(24, 3000)
    gone = written(tmp_path / "gone.txt", "d7\n")
    report = mvr_data.merge(out, [old, embedded(tmp_path / "more", added)], drop_ids=gone)
    assert "searched exactly" in report.warnings[0]
    assert mvr_data.validate(out, detail=True)

    queries = like_texts(60) | added
    run = mvr_data.search(out, 10, queries, recall=0.95)
    assert run.schema.metadata[b"mvr-data-coverage"] == b"approximate"
    best = {row["query_id"]: row["object_id"] for row in run.to_pylist() if row["rank"] == 1}
    assert "d7" not in run["object_id"].to_pylist()
    assert [query for query in queries if best[query] != query] == ["d7"]
    assert (
        mvr_data.evaluate(mvr_data.search(out, 20, queries), run, "recall@10", exact=True).measures["recall@10"] >= 0.95
    )


def test_a_raw_package_and_its_vectors_stay_a_pair_through_merges_and_conversions(tmp_path, old):
    pair = old
    for day in range(3):
        changes = raw(tmp_path / f"changes{day}", {"d7": f"edit {day}"})
        added = changes, mvr_data.embed(changes, tmp_path / f"added{day}", hashed_tokens, **OPTIONS).path
        merged = [
            mvr_data.merge(tmp_path / f"merged{day}{at}", [pair[at], added[at]], replace=True).path for at in (0, 1)
        ]
        # This one has the earlier text of d7.
        assert mvr_data.validate(merged[1], against=pair[0]).issues != []
        dropped = written(tmp_path / f"dropped{day}.txt", f"d{100 + day}")
        pair = [mvr_data.convert(merged[at], tmp_path / f"day{day}{at}", drop_ids=dropped).path for at in (0, 1)]
        assert mvr_data.validate(pair[1], against=pair[0]).issues == []
    reused = mvr_data.embed(pair[0], tmp_path / "reused", hashed_tokens, reuse=tuple(pair), **OPTIONS).path
    assert rows(reused, "base") == rows(pair[1], "base")


def test_a_history_of_merges_is_no_difference(tmp_path):
    package = raw(tmp_path / "day0", {"d0": "text"})
    for day in (1, 2, 3):
        changes = raw(tmp_path / f"changes{day}", {f"d{day}": "text"})
        package = mvr_data.merge(tmp_path / f"day{day}", [package, changes]).path
    assert mvr_data.diff(package, raw(tmp_path / "fresh", {f"d{day}": "text" for day in range(4)}))["same"]


def test_one_merge_drops_objects_and_queries_that_share_ids(tmp_path, out):
    source = raw(tmp_path / "old", {"1": "a", "2": "b", "3": "c"}, {"1": "x", "2": "y", "3": "z"})
    objects, queries = written(tmp_path / "objects.txt", "1"), written(tmp_path / "queries.txt", "2")
    command("merge", out, source, "--drop-ids", f"base={objects}", "--drop-ids", f"query={queries}")
    assert [list(texts_in(out, role)) for role in ("base", "query")] == [["2", "3"], ["1", "3"]]


def test_merge_keeps_the_compression_unless_it_is_told_another(tmp_path, old):
    small = mvr_data.convert(old[1], tmp_path / "small", compression="zstd").path
    assert new_files(small, mvr_data.merge(tmp_path / "kept", [small], drop_ids=None).path, "base") == {}
    plain = mvr_data.merge(tmp_path / "plain", [small], compression="none").path
    magic = bytes.fromhex("28b52ffd")
    assert [magic in (root / "base/part-00000.arrow").read_bytes() for root in (small, plain)] == [True, False]
    with pytest.warns(UserWarning, match="compression"):
        mvr_data.embed(old[0], tmp_path / "reused", hashed_tokens, reuse=(old[0], small), **OPTIONS)
