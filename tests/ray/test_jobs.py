"""Embedding and searching on two nodes give what one process gives."""

import os
import threading
import time

import numpy as np
import pytest
import ray

import mvr_data
import mvr_data.ray
from harness import unmapped_megabytes
from servers.web import WebServer
from support import (
    ROLES,
    collection,
    doubting,
    embedded,
    hashed_tokens,
    hashed_words,
    random_objects,
    raw,
    rows,
    sentences,
    tokens_in,
    with_vector_index,
    written,
)


@pytest.fixture
def source(tmp_path):
    return raw(tmp_path / "raw", sentences(300), {"q": "w1 w2"}, {"q": {"d5": 1}})


def tables(root):
    return [rows(root, role) for role in ROLES]


def check_against_one_process(tmp_path, source, out, killed):
    nodes, died = tmp_path / "nodes", tmp_path / "died"
    nodes.mkdir()
    fatal = mvr_data.DatasetPackage.open(source).base_table.ids()[170]

    class Encoder:
        def __call__(self, objects, role):
            (nodes / ray.get_runtime_context().get_node_id()).touch()
            if killed and fatal in [item.object_id for item in objects] and not died.exists():
                died.touch()
                os.kill(os.getpid(), 9)
            return hashed_words(objects, role)

    local = mvr_data.embed(source, tmp_path / "local", hashed_words).path
    mvr_data.ray.embed(source, out, Encoder, concurrency=2, task_size=100)
    assert (len(list(nodes.iterdir())), died.exists()) == (2, killed)
    assert tables(out) == tables(local)
    assert mvr_data.validate(out, detail=True, against=source).valid
    assert mvr_data.ray.search(out, 20) == mvr_data.search(local, 20)
    assert list(out.parent.iterdir()) == [out]


def test_a_killed_worker_changes_nothing(tmp_path, source, out):
    check_against_one_process(tmp_path, source, out, killed=True)


@pytest.mark.parametrize("killed", [False, True])
def test_dbpedia(data, tmp_path, out, killed):
    source = mvr_data.import_beir(data / "dbpedia-entity-5k", tmp_path / "raw").path
    check_against_one_process(tmp_path, source, out, killed)


def test_a_failed_job_goes_on_where_it_stopped(tmp_path, source, out):
    mended, again = tmp_path / "mended", tmp_path / "again"

    def encode(objects, role):
        ids = [item.object_id for item in objects]
        if mended.exists():
            with again.open("a") as log:
                print(*ids, file=log)
        elif "d250" in ids:
            raise RuntimeError("out of memory")
        return hashed_words(objects, role)

    options = {"concurrency": 1, "task_size": 100, "model": "words"}
    with pytest.raises(Exception, match="out of memory"):
        mvr_data.ray.embed(source, out, encode, **options)
    mended.touch()
    mvr_data.ray.embed(source, out, encode, **options)
    assert set(again.read_text().split()) - {"q"} == {f"d{at}" for at in (0, *range(224, 300))}
    assert tables(out) == tables(mvr_data.embed(source, tmp_path / "local", hashed_words).path)


def test_a_workers_doubt_stops_the_job_until_it_is_allowed(tmp_path, out):
    source = raw(tmp_path / "texts", {"a": "tide"})

    def encode(objects, role):
        return [np.zeros((2, 4), np.float32) for _ in objects]

    with doubting("vectors-zero"):
        mvr_data.ray.embed(source, out, encode)
    zeros = ray.data.from_items([{"object_id": "a", "vectors": [[0.0, 0.0]]}])
    with doubting("vectors-zero"):
        mvr_data.ray.write(out, mvr_data.Manifest.embedded("zeros", 2, "float32"), zeros)
    assert not out.exists()
    with pytest.warns(UserWarning, match="vectors-zero"):
        report = mvr_data.ray.embed(source, out, encode, allow="vectors-zero")
    assert [warning.code for warning in report.warnings] == ["vectors-zero"]


@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "l2", "exclude_self": True}, {"candidates": {"d1": {"d3": 1, "d190": 2}, "d2": {"d4": 0}}}],
)
def test_search_merges_shards_full_of_ties(tmp_path, out, options):
    objects = {name: np.sign(vectors) for name, vectors in random_objects(200, 2, 2).items()}
    embedded(out, objects, {name: objects[name] for name in ("d1", "d2")}, shard_bytes=1000)
    found = mvr_data.ray.search(out, 7, output=tmp_path / "ray.trec", **options)
    assert found == mvr_data.search(out, 7, output=tmp_path / "local.trec", **options)
    assert (tmp_path / "ray.trec").read_text() == (tmp_path / "local.trec").read_text()


def test_search_keeps_a_recall_among_listed_objects(tmp_path, out):
    with_vector_index(out)
    only = written(tmp_path / "ids.txt", "".join(f"d{number}\n" for number in range(0, 1200, 2)))
    exact = mvr_data.search(out, 20, only=only)
    assert mvr_data.ray.search(out, 20, only=iter(only.read_text().split())) == exact
    found = mvr_data.ray.search(out, 10, recall=0.95, only=only)
    assert found.schema.metadata[b"mvr-data-coverage"] == b"approximate-restricted"
    assert mvr_data.evaluate(exact, found, exact=True).measures["recall@10"] >= 0.95


@pytest.mark.parametrize("device", ["cpu:0", "cuda"])
def test_workers_search_on_a_device(out, device):
    collection(out)
    assert mvr_data.ray.search(out, 7, device=device) == mvr_data.search(out, 7)
    with pytest.raises(Exception, match="the stand-in was asked"):
        mvr_data.ray.search(out, 7, device="broken")


def test_the_drivers_memory_does_not_grow_with_the_vectors(tmp_path, source):
    def peak(vectors_each):
        root, samples, stop = tmp_path / str(vectors_each), [], threading.Event()

        def watch():
            while not stop.is_set():
                samples.append(unmapped_megabytes(os.getpid()))
                time.sleep(0.01)

        def encode(objects, role):
            return np.ones((len(objects), vectors_each if role == "base" else 1, 128), np.float32)

        threading.Thread(target=watch, daemon=True).start()
        mvr_data.ray.embed(source, root, encode, batch_size=8, task_size=50)
        assert mvr_data.ray.search(root, 5).num_rows == 5
        stop.set()
        return max(samples)

    # A gigabyte of vectors against half a megabyte.
    small = peak(3)
    assert peak(6500) < small + 50


def test_workers_read_search_and_embed_by_address(tmp_path, source, out):
    package = collection(tmp_path / "vectors")
    with WebServer(tmp_path) as web:
        assert mvr_data.ray.search(f"{web.url}/vectors", 10) == mvr_data.search(package, 10)
        ids = [row["object_id"] for row in mvr_data.ray.read(f"{web.url}/vectors", "base").iter_rows()]
        assert sorted(ids) == sorted(row["object_id"] for row in rows(package, "base"))
        mvr_data.ray.embed(f"{web.url}/raw", out, hashed_words, task_size=128)
    mvr_data.embed(source, tmp_path / "local", hashed_words)
    assert tables(out) == tables(tmp_path / "local")


def test_tokens_settings_and_reuse_are_as_in_one_process(tmp_path, source, out):
    options = {"model": "words", "settings": {"most": 24}}
    earlier = mvr_data.ray.embed(source, tmp_path / "earlier", hashed_tokens, task_size=100, **options).path
    edited = raw(tmp_path / "edited", sentences(300) | {"d150": "edited"}, {"q": "w1 w2"}, {"q": {"d5": 1}})
    report = mvr_data.ray.embed(edited, out, hashed_tokens, task_size=100, reuse=(source, earlier), **options)
    assert report.reused == 300
    assert tokens_in(out)["d150"][0]["token"] == "edited"
    assert mvr_data.diff(out, mvr_data.embed(edited, tmp_path / "local", hashed_tokens, **options).path)["same"]


def test_quantised_objects_are_searched_with_another_packages_queries(tmp_path, out):
    floats = collection(tmp_path / "floats")
    mvr_data.convert(floats, out, quantize="int8", shard_size=2000)
    found, expected = (search(out, 5, floats) for search in (mvr_data.ray.search, mvr_data.search))
    assert found.equals(expected, check_metadata=True)
