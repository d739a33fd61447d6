"""Packages go up and come down through every kind of server, whatever the network does."""

import subprocess

import numpy as np
import pytest

import mvr_data
from servers.proxy import FAULTS
from support import MVRDATA, collection, command, embedded, files_in, package_digest, raw, vectors_in, written


def real_vectors(data, root):
    flat = data / "nanofiqa-colbertv2" / "flat"
    files = {
        "base_lengths": "base_lengths.npy",
        "base_ids": "base_ids.txt",
        "query": "query.npy",
        "query_ids": "query_ids.txt",
        "qrels": "qrels.txt",
    }
    mvr_data.import_vectors(
        root, flat / "base.npy", **{name: flat / file for name, file in files.items()}, shard_size=1 << 19
    )
    return root


def real_texts(data, root):
    mvr_data.import_beir(data / "dbpedia-entity-5k", root, pack_payloads=True)
    return root


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("make", [real_vectors, real_texts])
def test_real_packages_keep_their_digests(place, data, tmp_path, out, make):
    package = make(data, tmp_path / "package")
    mvr_data.index(package)
    address = f"{place.publish(package)}#sha256={package_digest(package)}"
    assert mvr_data.pull(address, out).digest == package_digest(out)
    assert files_in(out) == files_in(package)
    last_id = mvr_data.DatasetPackage.open(package).base_table.ids()[-1]
    assert command("show", address, last_id).stdout == command("show", package, last_id).stdout
    assert mvr_data.validate(address, detail=True) == mvr_data.validate(package, detail=True)


def test_loose_payloads_an_empty_file_and_odd_names(place, tmp_path, out):
    package = raw(tmp_path / "package", {"a": "High", "b": ""})
    for name in ("notes/a b+c.txt", "notes/50%25 #1?.txt", "notes/é&[x].txt"):
        written(package / name, name)
    mvr_data.Checksum.refresh(package)
    mvr_data.pull(place.publish(package), out)
    assert files_in(out) == files_in(package)


@pytest.mark.parametrize("fault", FAULTS)
def test_through_a_proxy_that_fails_each_request_once(place, proxy, tmp_path, out, fault, monkeypatch):
    package = collection(tmp_path / "package", 300, shard_bytes=55_000)
    mvr_data.index(package)
    if fault == "stall":
        monkeypatch.setenv("MVR_DATA_TIMEOUT_SECONDS", "0.4")

    def under_faults(job):
        mvr_data.cache(clear=True)
        proxy.fail_each_request_once(fault)
        result = job()
        assert proxy.faults_made > 3
        return result

    # A web server gets its copy without a request.
    address = place.publish(package) if place.kind == "web" else under_faults(lambda: place.publish(package))
    under_faults(lambda: mvr_data.pull(address, out))
    assert files_in(out) == files_in(package)
    found = under_faults(lambda: mvr_data.DatasetPackage.open(address).base_table.vectors("d299"))
    assert found.tolist() == vectors_in(package)["d299"]


def killed_at(step, proxy, *arguments):
    """Runs the command, and kills it when the server has answered that many requests. False if it ends first."""
    proxy.exchanges.clear()
    with subprocess.Popen([*MVRDATA, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        proxy.on_exchange = lambda: len(proxy.exchanges) > step and process.kill()
    proxy.on_exchange = lambda: None
    assert process.returncode in (0, -9)
    return process.returncode != 0


def shards_moved(proxy, method):
    moved = [exchange for exchange in proxy.exchanges if exchange.method == method and exchange.status < 300]
    # On the Hub, large files are named by their digests.
    return [exchange.path for exchange in moved if exchange.path.endswith(".arrow") or len(exchange.path) == 65]


@pytest.mark.parametrize("fault", ["cut", "503"])
def test_a_push_in_batches_through_a_proxy_that_fails_each_request_once(hub, proxy, tmp_path, fault):
    hub.most_files_in_commit = 5
    package = collection(tmp_path / "package", 200)
    proxy.fail_each_request_once(fault)
    mvr_data.push(package, "hf://datasets/lab/toy")
    repository = hub.repositories["lab/toy"]
    assert len(repository.commits) == 2 and files_in(package).items() <= repository.files.items()
    assert [request.status for request in repository.pull_requests.values()].count("merged") == 1


@pytest.mark.parametrize(
    ("place", "commit_size"), [("s3", 0), ("azure", 0), ("hub", 1000), ("hub", 5)], indirect=["place"]
)
def test_a_push_killed_at_any_request_is_invisible_or_whole_and_resumes(place, commit_size, proxy, tmp_path):
    if place.kind == "hub":
        place.server.most_files_in_commit = commit_size
    package = collection(tmp_path / "package", 60)
    step = 0
    while killed_at(step, proxy, "push", package, address := place.new_address()):
        finished = set(shards_moved(proxy, "PUT"))
        mvr_data.cache(clear=True)
        try:
            opened = mvr_data.DataReader.open(address)
        except FileNotFoundError:
            pass
        else:
            assert mvr_data.Checksum.verify(opened) == package_digest(package)

        mvr_data.push(package, address)
        uploads = shards_moved(proxy, "PUT")
        assert all(uploads.count(path) == 1 for path in finished), step
        assert mvr_data.Checksum.verify(address) == package_digest(package)
        step += 1
    assert step >= len(files_in(package))


def test_a_pull_killed_at_any_request_is_absent_and_resumes(place, proxy, tmp_path):
    package = collection(tmp_path / "package", 300, shard_bytes=6000)
    address = place.publish(package)
    shard_count = len(list(package.rglob("*.arrow")))
    spared = 0
    step = 0
    while mvr_data.cache(clear=True) and killed_at(step, proxy, "pull", address, out := tmp_path / str(step) / "out"):
        assert not out.exists()
        finished = len(list(out.parent.glob("*/files/*/*.arrow")))
        proxy.on_exchange = lambda: None
        with_old_requests = len(shards_moved(proxy, "GET"))
        mvr_data.pull(address, out)
        # Requests that were on their way at the kill may be recorded late.
        assert len(shards_moved(proxy, "GET")) - with_old_requests < shard_count - finished + 8
        assert files_in(out) == files_in(package)
        assert list(out.parent.iterdir()) == [out]
        spared = max(spared, finished)
        step += 1
    assert spared > shard_count - 9


@pytest.mark.parametrize("place", ["s3", "azure"], indirect=True)
def test_a_file_of_a_hundred_megabytes_goes_up_in_parts(place, proxy, tmp_path, out):
    package = embedded(tmp_path / "package", {"large": np.arange(26 << 20, dtype="float32").reshape(-1, 128)})
    proxy.fail_each_request_once("cut")
    mvr_data.pull(place.publish(package), out)
    assert package_digest(out) == package_digest(package)
    assert max(exchange.bytes_up for exchange in proxy.exchanges) < 40 << 20


@pytest.mark.parametrize("place", ["s3", "azure"], indirect=True)
def test_of_packages_that_race_for_a_prefix_one_wins_whole(place, tmp_path):
    packages = [collection(tmp_path / str(seed), seed=seed) for seed in range(4)]
    for _ in range(5):
        address = place.new_address()
        pushes = [
            subprocess.Popen([*MVRDATA, "push", package, address], stderr=subprocess.PIPE) for package in packages
        ]
        refusals = [push.communicate()[1] for push in pushes]
        assert sorted(b"another package" in refusal for refusal in refusals) == [False, True, True, True]
        assert mvr_data.Checksum.verify(address) == package_digest(packages[refusals.index(b"")])


def test_a_package_goes_from_one_server_to_another(s3, hub, tmp_path):
    package = collection(tmp_path / "package")
    on_hub = mvr_data.push(package, "hf://datasets/lab/toy").address
    on_s3 = mvr_data.push(on_hub, "s3://bucket/mirror").address
    mvr_data.cache(clear=True)
    assert mvr_data.Checksum.verify(on_s3) == package_digest(package)
