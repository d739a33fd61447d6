"""Tokens, from an encoder or a file to `explain`."""

import hashlib
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mvr_data
from mvr_data import Encoded
from samples import documented
from support import (
    FROZEN,
    command,
    create,
    hashed_tokens,
    raw,
    saved,
    sealed_again,
    sentences,
    tokens_in,
    word_tokens,
)

TEXTS = sentences(40) | {"é": "🌊 naïve  tide"}
EXPECTED = {name: word_tokens(text) for name, text in TEXTS.items()}
TWO = np.eye(2, dtype=np.float32)


@pytest.fixture
def package(tmp_path):
    source = raw(tmp_path / "raw", TEXTS, {"q": "tide w7"}, {"q": {"é": 1}})
    return mvr_data.embed(source, tmp_path / "embedded", hashed_tokens, batch_size=4, shard_size=2000).path


def test_an_encoders_tokens_are_stored_as_the_format_says(package):
    assert tokens_in(package) == EXPECTED
    shards = sorted(package.glob("*/part-*.arrow"))
    described = json.loads((package / "extras/tokens/tokens.json").read_text())["shards"]
    assert described == {
        shard.relative_to(package).as_posix(): hashlib.sha256(shard.read_bytes()).hexdigest()
        for shard in shards
        if shard.parent.name != "ground_truth"
    }
    read_tokens = documented("format.md", "read_tokens")
    stored = [row for path in sorted(package.glob("extras/tokens/base/*")) for row in read_tokens(path)]
    assert [row["token"] for row in stored] == [[row["token"] for row in rows] for rows in EXPECTED.values()]
    assert stored[-1] == {
        "object_id": "é",
        "token_id": [row["token_id"] for row in EXPECTED["é"]],
        "token": ["🌊", "naïve", "tide"],
        "span": [[0, 1], [2, 7], [9, 13]],
        "box": [],
    }
    assert mvr_data.validate(package, detail=True).issues == []
    assert mvr_data.inspect(package)["tables"]["base"]["tokens"]


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_tokens_take_at_most_five_bytes_and_read_back_across_batches(out, compression):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("etaoinshrdlu"), random.integers(2, 10))) for _ in range(30_000)]
    chances = 1 / np.arange(1, len(words) + 1)
    token_ids = random.choice(len(words), (4000, 70), p=chances / chances.sum())
    objects = {}
    for number, ids in enumerate(token_ids):
        texts = [words[token_id] for token_id in ids]
        lengths = np.array([len(text) for text in texts])
        ends = np.cumsum(lengths + random.integers(0, 2, len(ids)))
        objects[f"d{number}"] = Encoded(np.ones((len(ids), 2)), ids, texts, np.stack([ends - lengths, ends], 1))
    with create(out, compression=compression) as package:
        package.base_table.append_vectors(objects, list(objects.values()))

    (file,) = out.glob("extras/tokens/base/*")
    assert file.stat().st_size < mvr_data.inspect(out)["bytes"]["tokens"] <= 5 * token_ids.size
    assert pa.ipc.open_file(file).num_record_batches > 1
    table = mvr_data.DatasetPackage.open(out).base_table
    for name in random.permutation(list(objects))[:300]:
        given = objects[name]
        expected = {"token_id": given.token_ids.tolist(), "token": given.tokens, "span": given.spans.tolist()}
        assert table.tokens(name).to_pydict() == expected


def test_a_function_can_be_given_the_id_and_the_tokens(package, tmp_path):
    seen = {}

    def record(vectors, object_id, tokens):
        seen[object_id] = tokens and tokens.to_pylist()
        return vectors

    mvr_data.transform(package, tmp_path / "with", record, with_context=True)
    assert seen == EXPECTED
    bare = mvr_data.convert(package, tmp_path / "bare", drop_tokens=True).path
    mvr_data.transform(bare, tmp_path / "without", record, with_context=True)
    assert seen == dict.fromkeys(EXPECTED)


def test_the_frozen_package_keeps_its_tokens():
    root = FROZEN / "embedded-tokens"
    assert mvr_data.validate(root, detail=True).issues == []
    assert tokens_in(root) == {
        "none": None,
        "text": [{"token_id": 101, "token": "[CLS]", "span": [0, 0]}, {"token_id": 7, "token": "é", "span": [0, 1]}],
        "page": [{"box": [0, 0, 0.5, 1]}, {"box": [0.5, 0, 1, 1]}],
    }


@pytest.mark.parametrize(
    "extras",
    [
        {"token_ids": np.array([1, 2], np.uint8), "tokens": np.array(["a", "b"]), "spans": np.array([[0, 0], [1, 2]])},
        {"token_ids": range(1, 3), "tokens": pa.array(["a", "b"]), "spans": [None, (np.int32(1), 2)]},
        {"token_ids": (np.int64(1), 2), "tokens": iter("ab"), "spans": [np.zeros(2, int), np.array([1, 2])]},
    ],
)
def test_extras_may_be_lists_or_arrays(out, extras):
    with create(out) as package:
        package.base_table.append_vectors(["plain", "a"], [TWO, Encoded(TWO, **extras)])
    expected = [{"token_id": 1, "token": "a", "span": [0, 0]}, {"token_id": 2, "token": "b", "span": [1, 2]}]
    assert tokens_in(out) == {"plain": None, "a": expected}
    with pytest.raises(KeyError):
        package.base_table.tokens("absent")


@pytest.mark.parametrize(
    ("extras", "cause"),
    [
        ({"tokens": ["a"]}, "2 vectors and 1 token"),
        ({"tokens": []}, "2 vectors and 0 tokens"),
        ({"boxes": np.zeros((3, 4))}, "2 vectors and 3 boxes"),
        ({"tokens": "ab"}, "an entry for each vector"),
        ({"tokens": [1, 2]}, "must hold text"),
        ({"tokens": ["a", None]}, "null"),
        ({"token_ids": [1.5, 2]}, "must hold integers"),
        ({"token_ids": [1, "b"]}, "cannot be stored"),
        ({"spans": [(0, 1), (3, 2)]}, "ends before it starts"),
        ({"spans": [0, 1]}, "lists"),
        ({"boxes": [(0, 0, 14, 14)] * 2}, "fractions"),
    ],
)
def test_extras_that_do_not_fit_are_refused(out, extras, cause):
    with create(out) as package, pytest.raises((ValueError, TypeError), match=cause):
        package.base_table.append_vectors(["sound", "faulty"], [TWO, Encoded(TWO, **extras)])
    assert tokens_in(out) == {}


def test_a_mask_applies_to_tokens_and_a_reused_buffer_is_copied(out):
    def padded():
        token_ids = np.zeros(2, int)
        for first in (10, 20):
            token_ids[:] = [first, first + 1]
            yield Encoded(TWO, token_ids)

    with create(out) as package:
        package.base_table.append_vectors(["a", "b"], padded(), mask=[[0, 1], [1, 0]])
    assert tokens_in(out) == {"a": [{"token_id": 11}], "b": [{"token_id": 20}]}


def test_tokens_follow_a_sample_a_merge_an_index_and_an_address(tmp_path, package, web):
    sample = mvr_data.convert(package, tmp_path / "sample", sample=9, dtype="float16", compression="zstd").path
    assert len(tokens_in(sample)) == 9
    assert tokens_in(sample).items() <= EXPECTED.items()

    with create(tmp_path / "update", 16) as update:
        update.base_table.append_vectors(["d3"], [np.ones((1, 16))])
    with pytest.warns(UserWarning, match="only some rows of base have tokens"):
        merged = mvr_data.merge(tmp_path / "site/merged", [package, update], replace=True).path
    mvr_data.index(merged)
    assert tokens_in(f"{web.url}/merged") == EXPECTED | {"d3": None}


def test_tokens_go_out_and_come_in_with_npy(tmp_path, package, out):
    files = mvr_data.export(package, tmp_path / "files", "npy").path
    flat = [row for tokens in EXPECTED.values() for row in tokens]
    assert pq.read_table(files / "base_tokens.parquet").to_pylist() == flat
    assert np.load(files / "base_token_ids.npy").tolist() == [row["token_id"] for row in flat]
    assert pq.read_table(mvr_data.export(package, tmp_path / "tables", "parquet").path / "query_tokens.parquet")

    flags = ["--base", files / "base.npy", "--base-lengths", files / "base_lengths.npy"]
    flags += ["--base-ids", files / "base_ids.txt", "--base-tokens", files / "base_tokens.parquet"]
    other_ids = saved(tmp_path / "other.npy", np.arange(len(flat)))
    assert "other token IDs" in command("import", "vectors", out, *flags, "--base-token-ids", other_ids, code=2).stderr
    command("import", "vectors", out, *flags, "--base-token-ids", files / "base_token_ids.npy")
    assert tokens_in(out) == EXPECTED


def test_imported_tokens_follow_a_mask_and_dropped_zeros(tmp_path, out):
    vectors = np.array([[[1], [0], [2]], [[3], [4], [5]]], np.float32)
    for shard, words in enumerate(["abcd", "ef"]):
        table = pa.table({"token": pa.array(words).dictionary_encode(), "box": [None] * len(words)})
        pq.write_table(table, tmp_path / f"{shard}.parquet")
    mvr_data.import_vectors(
        out,
        saved(tmp_path / "vectors.npy", vectors),
        base_mask=saved(tmp_path / "mask.npy", [[1, 1, 1], [0, 1, 0]]),
        base_ids=saved(tmp_path / "ids.npy", ["x", "y"]),
        base_tokens=tmp_path.glob("*.parquet"),
        drop_zero_vectors=True,
    )
    assert {name: "".join(row["token"] for row in found) for name, found in tokens_in(out).items()} == {
        "x": "ac",
        "y": "e",
    }


def test_tokens_that_an_earlier_convert_copied_blindly_are_not_believed(tmp_path, package, out):
    sample = mvr_data.convert(package, tmp_path / "sample", sample=9).path
    shutil.rmtree(sample / "extras")
    shutil.copytree(package / "extras", sample / "extras")
    sealed_again(sample)
    assert [(issue.severity, issue.code) for issue in mvr_data.validate(sample).issues] == [("warning", "tokens-stale")]
    with pytest.warns(UserWarning, match="tokens-stale"):
        believed = {name: tokens for name, tokens in tokens_in(sample).items() if tokens}
    # Only a shard that the sample has kept whole still has its tokens.
    assert len(believed) < 5 and believed == {name: EXPECTED[name] for name in believed}
    with pytest.warns(UserWarning, match="tokens-stale"):
        mvr_data.convert(sample, out)
    assert {name: tokens for name, tokens in tokens_in(out).items() if tokens} == believed
    assert tokens_in(out, "query") == tokens_in(package, "query")


@pytest.mark.parametrize("metric", ["dot", "cosine", "l2"])
def test_explain_agrees_with_numpy_and_sums_to_the_score(package, metric):
    opened = mvr_data.DatasetPackage.open(package)
    query = opened.query_table.vectors("q").astype(float)[:, None]
    for hit in mvr_data.search(package, 5, metric=metric).to_pylist():
        vectors = opened.base_table.vectors(hit["object_id"]).astype(float)[None]
        similarities = (query * vectors).sum(axis=2)
        if metric == "cosine":
            similarities /= np.linalg.norm(query, axis=2) * np.linalg.norm(vectors, axis=2)
        elif metric == "l2":
            similarities = -np.linalg.norm(query - vectors, axis=2)
        best = similarities.argmax(axis=1).tolist()
        assert mvr_data.explain(package, "q", hit["object_id"], metric=metric).to_pydict() == {
            "query_vector": [0, 1],
            "object_vector": best,
            "similarity": pytest.approx(similarities.max(axis=1)),
            "query_token": ["tide", "w7"],
            "object_token": [EXPECTED[hit["object_id"]][at]["token"] for at in best],
        }
        assert similarities.max(axis=1).sum() == pytest.approx(hit["score"], abs=1e-3)


def test_the_command_explains_with_or_without_tokens_and_prints_them_as_text(out):
    with create(out) as package:
        package.base_table.append_vectors(["a"], [Encoded(TWO * 2, tokens=["x", "\x1b[2J"])])
        package.query_table.append_vectors(["q"], [TWO[::-1]])
    lines = [line.split() for line in command("explain", out, "q", "a").stdout.splitlines()[1:]]
    assert lines == [["0", "1", r"\u{1b}[2J", "2.0000"], ["1", "0", "x", "2.0000"], ["score", "4.0000"]]
    assert mvr_data.explain(out, "q", "a")["query_token"].to_pylist() == [None, None]
    assert 'query has no object "a"' in command("explain", out, "a", "q", code=2).stderr
