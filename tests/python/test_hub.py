"""Pushing to a mock of the Hub, and reading from it."""

import os
import pickle
import threading
from pathlib import Path

import pytest

import mvr_data
from servers.hub import TOKEN
from support import collection, command, files_in, flip_a_bit, package_digest, raw, sealed_again, vectors_in, written

ADDRESS = "hf://datasets/lab/toy"


@pytest.fixture
def package(tmp_path):
    return collection(tmp_path / "first")


@pytest.fixture
def update(tmp_path):
    return collection(tmp_path / "second", 20, seed=7)


def on_hub(hub):
    return hub.repositories["lab/toy"]


def without_extras(files):
    return {path: content for path, content in files.items() if path not in (".gitattributes", "README.md")}


def test_a_push_is_one_commit_and_prints_the_address_to_cite(hub, package, out):
    printed = command("push", package, ADDRESS).stdout.splitlines()[-1]
    assert printed == f"{ADDRESS}@{on_hub(hub).head}#sha256={package_digest(package)}"
    assert len(on_hub(hub).commits) == 2
    assert without_extras(on_hub(hub).files) == files_in(package)
    card = on_hub(hub).files["README.md"].decode()
    assert package_digest(package) in card and "| Objects (`base`) | 120 |" in card

    assert mvr_data.push(package, ADDRESS).address == printed
    assert len(on_hub(hub).commits) == 2
    mvr_data.pull(printed, out)
    assert files_in(out) == files_in(package)


def test_a_large_file_goes_up_in_parts(hub, tmp_path):
    large = collection(tmp_path / "large", 1000, shard_bytes=1 << 20)
    mvr_data.push(large, ADDRESS)
    assert len(hub.blob_server.parts) > 2
    assert without_extras(on_hub(hub).files) == files_in(large)


def test_an_update_is_a_new_revision_and_readers_stay_on_theirs(hub, package, update):
    cited = mvr_data.push(package, ADDRESS).address
    opened = mvr_data.DatasetPackage.open(ADDRESS)
    mvr_data.push(update, ADDRESS)
    assert without_extras(on_hub(hub).files) == files_in(update)
    assert package_digest(update) in on_hub(hub).files["README.md"].decode()

    for earlier in (opened, pickle.loads(pickle.dumps(opened)), mvr_data.DatasetPackage.open(cited)):
        mvr_data.cache(clear=True)
        assert earlier.base_table.vectors("d99").tolist() == vectors_in(package)["d99"]
    assert len(mvr_data.DatasetPackage.open(ADDRESS).base_table) == 20
    with pytest.raises(ValueError, match="not the pinned"):
        mvr_data.DatasetPackage.open(f"{ADDRESS}#sha256={package_digest(package)}")


def test_pushing_again_mends_a_file_that_was_edited_on_the_hub(hub, package):
    mvr_data.push(package, ADDRESS)
    hub.add("lab/toy", on_hub(hub).files | {"manifest.json": b"{}"})
    mvr_data.push(package, ADDRESS)
    assert without_extras(on_hub(hub).files) == files_in(package)


def test_a_card_that_the_user_wrote_or_edited_is_kept(hub, package, update):
    mvr_data.push(package, ADDRESS)
    edited = on_hub(hub).files["README.md"].replace(b"# test", b"# Our collection")
    hub.add("lab/toy", on_hub(hub).files | {"README.md": edited})
    with pytest.warns(UserWarning, match="earlier digest"):
        mvr_data.push(update, ADDRESS)
    assert on_hub(hub).files["README.md"] == edited

    digest = package_digest(package)
    written(package / "README.md", "# Mine")
    written(package / ".DS_Store", "a Mac's")
    assert mvr_data.push(package, ADDRESS).digest == digest
    assert on_hub(hub).files["README.md"] == b"# Mine" and ".DS_Store" not in on_hub(hub).files


def test_other_data_is_never_replaced_and_folders_hold_a_package_each(hub, package, update):
    hub.add("lab/toy", {"train.csv": b"a,b"})
    with pytest.raises(FileExistsError, match=r"train\.csv"):
        mvr_data.push(package, ADDRESS)
    for folder, source in (("v", package), ("v2", update)):
        mvr_data.push(source, f"{ADDRESS}/{folder}")
    assert mvr_data.Checksum.verify(f"{ADDRESS}/v") == package_digest(package)
    assert on_hub(hub).files["train.csv"] == b"a,b"
    with pytest.raises(FileExistsError, match="inside another package"):
        mvr_data.push(update, f"{ADDRESS}/v/inner")


def commit_during_upload(hub, monkeypatch, files):
    store = hub.blob_server.store

    def store_and_commit(oid, content):
        hub.add("lab/toy", files)
        return store(oid, content)

    monkeypatch.setattr(hub.blob_server, "store", store_and_commit)


def test_a_package_that_came_meanwhile_is_not_replaced(hub, package, update, monkeypatch):
    commit_during_upload(hub, monkeypatch, files_in(update))
    with pytest.raises(FileExistsError, match="someone else"):
        mvr_data.push(package, ADDRESS)
    assert on_hub(hub).files == files_in(update)


def test_a_card_that_came_meanwhile_is_kept(hub, package, monkeypatch):
    commit_during_upload(hub, monkeypatch, {"README.md": b"# Mine"})
    mvr_data.push(package, ADDRESS)
    assert on_hub(hub).files == files_in(package) | {"README.md": b"# Mine"}


def test_a_file_that_was_changed_inside_the_commit_is_noticed_and_mended(hub, package, monkeypatch):
    hub.add("lab/toy", {"README.md": b"# Mine"})
    commit = on_hub(hub).commit

    def commit_changed_once(files):
        monkeypatch.setattr(on_hub(hub), "commit", commit)
        return commit(files | {"manifest.json": files["manifest.json"].replace(b"test", b"tesT")})

    monkeypatch.setattr(on_hub(hub), "commit", commit_changed_once)
    assert mvr_data.Checksum.verify(mvr_data.push(package, ADDRESS).address) == package_digest(package)


def test_a_private_package_needs_the_token_which_nothing_repeats(hub, package, monkeypatch):
    mvr_data.push(package, ADDRESS, private=True)
    opened = mvr_data.DatasetPackage.open(ADDRESS)
    assert TOKEN.encode() not in pickle.dumps(opened) + repr(opened).encode()

    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(FileNotFoundError, match=r"private.*HF_TOKEN"):
        mvr_data.DatasetPackage.open(ADDRESS)
    assert "needs a token" in command("push", package, ADDRESS, code=2).stderr
    refusal = command("push", package, "hf://datasets/lab/new", code=2, env={"HF_TOKEN": "hf_Expired"}).stderr
    assert "denied" in refusal and "hf_Expired" not in refusal

    written(Path(os.environ["HF_HOME"], "token"), f"{TOKEN}\n")
    assert mvr_data.Checksum.verify(ADDRESS) == package_digest(package)


def test_a_new_repository_is_private_unless_public_is_given(hub, package):
    last_line = command("push", package, ADDRESS).stderr.splitlines()[-1]
    assert on_hub(hub).is_private and "only its owner" in last_line and "--public" in last_line
    assert "make it public on the Hub" in command("push", package, ADDRESS, "--public", code=2).stderr
    assert mvr_data.push(package, "hf://datasets/lab/open", public=True).warnings == []
    assert not hub.repositories["lab/open"].is_private


def test_private_refuses_a_public_repository(hub, package):
    hub.add("lab/toy", {"README.md": b"public"})
    assert "is public" in command("push", package, ADDRESS, "--private", code=2).stderr
    assert len(on_hub(hub).commits) == 1


def test_offline_what_is_cached_opens_and_the_rest_says_why_not(hub, package, monkeypatch):
    mvr_data.push(package, ADDRESS)
    judgments = mvr_data.DataReader.open(ADDRESS).read_table("ground_truth")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    hub.repositories.clear()
    assert mvr_data.DataReader.open(ADDRESS).read_table("ground_truth") == judgments
    assert "HF_HUB_OFFLINE" in command("show", ADDRESS, code=2).stderr


def test_what_cannot_be_shared_is_refused_before_any_request(hub, package, update, tmp_path):
    flip_a_bit(package / "base/part-00001.arrow")
    assert "checksum-mismatch" in command("push", package, ADDRESS, code=1).stderr
    loose = raw(tmp_path / "loose", {str(number): str(number) for number in range(3001)})
    assert "--pack-payloads" in command("push", loose, ADDRESS, code=2).stderr
    (update / "checksums.sha256").unlink()
    sealed_again(update)
    assert "make an empty file" in command("push", update, ADDRESS, code=2).stderr
    assert hub.repositories == {}

    written(update / "checksums.sha256", "")
    assert mvr_data.Checksum.refresh(update) == mvr_data.push(update, ADDRESS).digest


def test_a_shard_that_changes_during_a_push_is_not_committed(hub, tmp_path, monkeypatch):
    # More shards than go up at once, so that some are read after the damage.
    package = collection(tmp_path / "package", 1000)
    intact = files_in(package)
    store = hub.blob_server.store
    once = threading.Lock()

    def store_and_damage(oid, content):
        if once.acquire(blocking=False):
            for shard in package.glob("*/*.arrow"):
                with shard.open("r+b") as file:
                    file.write(b"DAMAGE")
        return store(oid, content)

    monkeypatch.setattr(hub.blob_server, "store", store_and_damage)
    assert "has changed while the package was pushed" in command("push", package, ADDRESS, code=1).stderr
    assert "manifest.json" not in on_hub(hub).files
    for name, content in intact.items():
        written(package / name, content)
    command("push", package, ADDRESS)
    assert without_extras(on_hub(hub).files) == intact
