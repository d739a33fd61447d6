"""The Hub's own client and `datasets` work against the mock, and with what we push to it."""

import json
import os

import pytest

import mvr_data
from support import FROZEN, collection, files_in, package_digest, raw, rows, run_python


@pytest.fixture
def client(hub):
    """Runs a program in an interpreter of its own, since the client reads its settings when it is imported."""
    settings = {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    return lambda program, *arguments: run_python(program, *arguments, env=os.environ | settings).stdout


@pytest.fixture
def package(tmp_path):
    return collection(tmp_path / "package", 600, shard_bytes=100_000)


def test_what_the_client_uploads_we_pull(hub, client, package, out):
    upload = """
import sys, huggingface_hub as hub
hub.create_repo("lab/toy", repo_type="dataset", private=True)
hub.upload_folder(repo_id="lab/toy", repo_type="dataset", folder_path=sys.argv[1])
"""
    client(upload, package)
    assert hub.blob_server.parts and hub.repositories["lab/toy"].is_private
    mvr_data.pull("hf://datasets/lab/toy", out)
    assert files_in(out) == files_in(package)


def test_the_client_takes_the_same_steps_through_a_pull_request(hub, client):
    hub.add("lab/toy", {"README.md": b"# Mine"})
    steps = """
import huggingface_hub as hub
place = {"repo_id": "lab/toy", "repo_type": "dataset"}
request = hub.create_pull_request(title="Add a file", **place)
hub.upload_file(path_or_fileobj=b"a", path_in_repo="a.txt", revision=request.git_reference, **place)
print([found.status for found in hub.get_repo_discussions(discussion_status="open", **place)])
hub.change_discussion_status(discussion_num=request.num, new_status="open", **place)
hub.merge_pull_request(discussion_num=request.num, **place)
print(hub.upload_file(path_or_fileobj=b"b", path_in_repo="b.txt", create_pr=True, **place).pr_num)
"""
    assert client(steps).split() == ["['draft']", "2"]
    assert hub.repositories["lab/toy"].files == {"README.md": b"# Mine", "a.txt": b"a"}


@pytest.mark.filterwarnings("ignore:.*files-unlisted")
@pytest.mark.parametrize("into_a_folder", [False, True])
def test_what_we_push_the_client_downloads_and_the_copy_verifies(client, package, tmp_path, out, into_a_folder):
    mvr_data.push(package, "hf://datasets/lab/toy")
    download = """
import sys, huggingface_hub as hub
print(hub.snapshot_download("lab/toy", repo_type="dataset", local_dir=sys.argv[1] or None))
"""
    copy = client(download, tmp_path / "copy" if into_a_folder else "").strip()
    assert os.path.islink(f"{copy}/manifest.json") != into_a_folder
    assert mvr_data.Checksum.verify(copy) == package_digest(package)
    assert [issue.code for issue in mvr_data.validate(copy, detail=True).issues] == ["files-unlisted"]
    mvr_data.pull(copy, out)
    assert files_in(out) == files_in(package)


def test_datasets_loads_each_table_that_we_pushed(client, package, tmp_path):
    texts = raw(tmp_path / "texts", {"a": "High"}, {"q": "when"}, {"q": {"a": 1}})
    mvr_data.index(package)
    load = """
import json, sys, datasets
print(json.dumps({role: datasets.load_dataset(sys.argv[1], role)["train"].to_list() for role in sys.argv[2:]}))
"""
    roles = ("base", "query", "ground_truth")
    for name, root in (("lab/vectors", package), ("lab/texts", texts)):
        mvr_data.push(root, f"hf://datasets/{name}")
        assert json.loads(client(load, name, *roles)) == {role: rows(root, role) for role in roles}
    mvr_data.push(FROZEN / "raw-set-aside", "hf://datasets/lab/aside")
    loaded = json.loads(client(load, "lab/aside", "set_aside_judgments"))
    assert loaded == {"set_aside_judgments": rows(FROZEN / "raw-set-aside", "extras")}
