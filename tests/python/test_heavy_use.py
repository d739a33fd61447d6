"""Addresses whose servers are far away, fail for a while, or hold more than the cache does."""

import json
import multiprocessing
import subprocess
import threading
import time
from email.utils import formatdate

import numpy as np
import pytest

import mvr_data
from support import (
    MVRDATA,
    collection,
    command,
    embedded,
    files_in,
    hashed_tokens,
    package_digest,
    raw,
    sentences,
    vectors_in,
    written,
)

SHARD = "toy/base/part-00005.arrow"


@pytest.fixture
def local(web):
    return collection(web.folder / "toy", 600)


@pytest.fixture
def address(web):
    return f"{web.url}/toy"


def requests_for(web, folder):
    return [path for path in web.requests if path.startswith(f"toy/{folder}/")]


def bytes_sent_of(web, folder):
    return sum(count for path, count in web.bytes_sent.items() if path.startswith(f"toy/{folder}/"))


def size_of(folder):
    return sum(map(len, files_in(folder).values()))


@pytest.mark.parametrize("fault", ["absent", "half uploaded", "denied"])
def test_a_pull_keeps_what_it_has_verified(web, local, address, out, fault):
    half = (web.folder / SHARD).read_bytes()[:4000]
    answer = {"absent": (404,), "half uploaded": (200, half), "denied": (403,)}[fault]
    web.special[SHARD] = lambda request: request.reply(*answer)
    with pytest.raises((OSError, ValueError), match=r"part-00005.*resumes"):
        mvr_data.pull(address, out)
    fetched = set(requests_for(web, "base")) - {SHARD}
    web.special.clear()
    web.requests.clear()
    mvr_data.pull(address, out)
    assert len(fetched) >= 5 and fetched.isdisjoint(web.requests)
    assert files_in(out) == files_in(local) and list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("refusal", [(403, b"", {}), (503, b"", {"Retry-After": 86400})], ids=["403", "503"])
def test_a_failure_is_forgotten_once_it_is_reported(web, local, address, refusal):
    table = mvr_data.DatasetPackage.open(address).base_table
    # The first shards are asked for together, and none is refused before all of them have been.
    asked_together = threading.Barrier(4)

    def refuse(request):
        asked_together.wait(30)
        request.reply(*refusal)

    web.special = {f"toy/base/part-0000{number}.arrow": refuse for number in range(4)}
    with pytest.raises(OSError, match=str(refusal[0])):
        table.read_table()
    web.special.clear()
    assert table.read_table().num_rows == 600


def test_a_cause_in_json_is_named_and_a_date_to_retry_at_is_kept(web, local, address):
    times = []

    def answer(request):
        times.append(time.monotonic())
        if len(times) > 1:
            return request.reply(403, json.dumps({"error": {"message": "Billing is off"}}).encode())
        request.reply(503, headers={"Date": formatdate(0, usegmt=True), "Retry-After": formatdate(1, usegmt=True)})

    web.special["toy/manifest.json"] = answer
    with pytest.raises(PermissionError, match="Billing is off"):
        mvr_data.DatasetPackage.open(address)
    assert times[1] - times[0] >= 1


def most_at_once(web, folder):
    """Watches the requests for a folder's files. Gives a list that gets the number under way at each one's start."""
    counts, under_way, answer = [], [], web.answer

    def answer_late(request):
        if f"/toy/{folder}/" in request.path:
            under_way.append(request)
            counts.append(len(under_way))
            time.sleep(0.3)
            under_way.remove(request)
        answer(request)

    web.answer = answer_late
    return counts


@pytest.mark.parametrize("job", ["take", "candidates"])
def test_scattered_objects_are_fetched_together(web, local, address, job):
    mvr_data.index(local)
    ids = [f"d{number}" for number in range(0, 600, 50)]
    under_way = most_at_once(web, "base")
    if job == "take":
        found = mvr_data.DatasetPackage.open(address).base_table.take(ids)
        assert found["vectors"].to_pylist() == [vectors_in(local)[name] for name in ids]
    else:
        candidates = {query: dict.fromkeys(ids, 1) for query in ("q0", "q1", "q2")}
        assert mvr_data.search(address, candidates=candidates) == mvr_data.search(local, candidates=candidates)
    assert len(under_way) == 12 and max(under_way) > 8


def test_neighbouring_batches_come_in_one_request_and_stay_in_the_cache(web, address):
    local = embedded(web.folder / "toy", {f"d{at}": np.full((2500, 128), at + 1.0) for at in range(12)})
    mvr_data.index(local)
    ids = [f"d{at}" for at in range(9)]
    for _ in range(2):
        found = mvr_data.DatasetPackage.open(address).base_table.take(ids)
        assert [row[0][0].as_py() for row in found["vectors"]] == list(range(1, 10))
    assert len(requests_for(web, "base")) == 1 and bytes_sent_of(web, "base") < size_of(local / "base")


def test_workers_wait_for_a_download_that_pauses(web, local, address):
    content = (web.folder / SHARD).read_bytes()

    def pause_halfway(request):
        request.start_reply(200, {"Content-Length": len(content)})
        request.wfile.write(content[:100])
        threading.Event().wait(7)
        request.wfile.write(content[100:])

    web.special[SHARD] = pause_halfway
    workers = [subprocess.Popen([*MVRDATA, "inspect", address, "--stats"], stdout=subprocess.DEVNULL) for _ in range(6)]
    assert [worker.wait() for worker in workers] == [0] * 6
    assert web.requests.count(SHARD) == 1


def make_source(kind, root, tmp_path):
    texts = {name: f"{name} {text} " + "w " * 200 for name, text in sentences(1500).items()}
    options = {"pack_payloads": kind != "loose", "compression": "zstd" if kind == "compressed" else "none"}
    folder = tmp_path / "raw" if kind == "embedded" else root
    raw(folder, texts, {"q": "w1"}, {"q": {"d5": 1}}, shard_bytes=8000, **options)
    if kind == "embedded":
        mvr_data.embed(folder, root, hashed_tokens, shard_size=20_000)
    return root


@pytest.mark.filterwarnings("ignore:the payloads are .* loose files")
@pytest.mark.parametrize("has_index", [False, True])
@pytest.mark.parametrize("kind", ["embedded", "loose", "packed", "compressed"])
def test_a_sample_fetches_nothing_twice_and_with_an_index_only_what_it_keeps(
    web, address, tmp_path, out, monkeypatch, kind, has_index
):
    local = make_source(kind, web.folder / "toy", tmp_path)
    if has_index:
        mvr_data.index(local)
    monkeypatch.setenv("MVR_DATA_CACHE_BYTES", "30000")
    mvr_data.convert(address, out, sample=10)
    assert package_digest(out) == mvr_data.convert(local, tmp_path / "expected", sample=10).digest
    assert list(out.parent.iterdir()) == [out]
    sizes = {f"toy/{path}": len(content) for path, content in files_in(local).items()}
    assert [path for path, count in web.bytes_sent.items() if count > sizes[path] and path.endswith(".arrow")] == []
    if has_index:
        assert len(requests_for(web, "base")) <= 10
    if has_index or kind == "loose":
        assert len(requests_for(web, "assets")) <= 11


@pytest.mark.parametrize("kind", ["embedded", "packed"])
@pytest.mark.parametrize("kept", [None, 10, 1400])
def test_a_copy_has_the_same_digest_from_a_server_as_from_a_folder(web, address, tmp_path, out, kind, kept):
    local = make_source(kind, web.folder / "toy", tmp_path)
    mvr_data.index(local)
    options = {"pack_payloads": kind == "packed"}
    if kept:
        options["keep_ids"] = written(tmp_path / "ids.txt", "\n".join(list(sentences(1500))[:kept]))
    assert mvr_data.convert(address, out, **options).digest == mvr_data.convert(local, tmp_path / "b", **options).digest


@pytest.mark.parametrize(
    "call",
    [
        ["convert", "PKG", "OUT"],
        ["convert", "PKG", "OUT", "--quantize", "int8"],
        ["merge", "OUT", "PKG", "PKG2"],
        ["export", "PKG", "OUT", "--to", "npy"],
        ["pack", "PKG", "OUT"],
    ],
    ids=lambda call: call[0],
)
def test_other_jobs_with_several_passes_fetch_each_shard_once(web, local, address, tmp_path, out, call):
    places = {"PKG": address, "PKG2": embedded(tmp_path / "more", {"new": np.ones((1, 8))}), "OUT": out}
    command(*(places.get(word, word) for word in call), env={"MVR_DATA_CACHE_BYTES": "30000"})
    assert bytes_sent_of(web, "base") == size_of(local / "base")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_fetches_together_as_its_parent_did(local, address):
    mvr_data.index(local)
    table = mvr_data.DatasetPackage.open(address).base_table
    table.take(["d0", "d100"])
    child = multiprocessing.get_context("fork").Process(
        target=table.take, args=(["d200", "d300", "d400"],), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
