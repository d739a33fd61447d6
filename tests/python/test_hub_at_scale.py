"""Pushes that are too large for one commit, and a Hub that is slow or busy."""

import pyarrow as pa
import pytest

import mvr_data
from support import collection, command, create, files_in, package_digest

ADDRESS = "hf://datasets/lab/toy"


def in_shards(root, count, value=1):
    with create(root) as package:
        for number in range(count):
            columns = {"object_id": [f"d{number}"], "vectors": [[[value, number]]]}
            package.base_table.write_table(pa.table(columns, schema=package.base_table.schema))
    return root


def packages_seen(hub):
    """What main has held in each of its commits, without the repository's own files."""
    history = hub.repositories["lab/toy"].commits.values()
    return [{path: files[path] for path in files.keys() - {".gitattributes", "README.md"}} for files in history]


def statuses(hub):
    return [request.status for request in hub.repositories["lab/toy"].pull_requests.values()]


def test_two_thousand_shards_arrive_in_one_step_and_are_replaced_in_one(hub, tmp_path):
    hub.page_entries = 1000
    hub.most_files_in_commit = 120
    first, second = in_shards(tmp_path / "first", 2000), in_shards(tmp_path / "second", 1600, value=2)
    cited = mvr_data.push(first, ADDRESS).address
    assert cited == f"{ADDRESS}@{hub.repositories['lab/toy'].head}#sha256={package_digest(first)}"
    assert [size for size in hub.commit_sizes if size > 120] == [250]
    mvr_data.push(second, ADDRESS)
    assert packages_seen(hub) == [{}, files_in(first), files_in(second)]
    assert statuses(hub) == ["merged", "merged"]


@pytest.mark.parametrize("is_made_all_the_same", [False, True])
@pytest.mark.parametrize("shards", [30, 300])
def test_a_commit_that_times_out_is_split_or_found_to_be_made(hub, tmp_path, shards, is_made_all_the_same):
    hub.page_entries = 1000
    hub.most_files_in_commit = 7
    hub.makes_commits_that_time_out = is_made_all_the_same
    package = in_shards(tmp_path / "package", shards)
    mvr_data.push(package, ADDRESS)
    assert packages_seen(hub) == [{}, files_in(package)]


def test_another_branch_gets_its_own_pull_request(hub, tmp_path):
    hub.most_files_in_commit = 7
    hub.add("lab/toy", {"README.md": b"# Mine"})
    repository = hub.repositories["lab/toy"]
    repository.refs["v2"] = repository.head
    package = in_shards(tmp_path / "package", 30)
    mvr_data.push(package, f"{ADDRESS}@v2")
    assert repository.files_at("v2") == files_in(package) | {"README.md": b"# Mine"}
    assert len(repository.commits) == 1


def after_each_batch(hub, monkeypatch, action):
    hub.most_files_in_commit = 7
    hub.add("lab/toy", {"README.md": b"# Mine"})
    repository = hub.repositories["lab/toy"]
    commit_to = repository.commit_to

    def commit_and_act(ref, files):
        commit = commit_to(ref, files)
        if ref != "main":
            action()
        return commit

    monkeypatch.setattr(repository, "commit_to", commit_and_act)


def test_a_package_that_came_between_the_batches_is_not_replaced(hub, tmp_path, monkeypatch):
    other = files_in(collection(tmp_path / "other"))
    after_each_batch(hub, monkeypatch, lambda: hub.add("lab/toy", other))
    with pytest.raises(FileExistsError, match="someone else"):
        mvr_data.push(in_shards(tmp_path / "package", 30), ADDRESS)
    assert hub.repositories["lab/toy"].files == other and statuses(hub) == ["closed"]


def test_a_change_to_another_folder_is_no_obstacle(hub, tmp_path, monkeypatch):
    after_each_batch(hub, monkeypatch, lambda: hub.add("lab/toy", {"notes.txt": b"meanwhile"}))
    package = in_shards(tmp_path / "package", 30)
    assert mvr_data.Checksum.verify(mvr_data.push(package, f"{ADDRESS}/v1").address) == package_digest(package)
    assert hub.repositories["lab/toy"].files["notes.txt"] == b"meanwhile" and statuses(hub) == ["merged"]


def test_a_push_that_loses_its_login_shows_nothing_and_the_next_tidies_up(hub, tmp_path, monkeypatch):
    tokens = hub.tokens
    after_each_batch(hub, monkeypatch, lambda: len(statuses(hub)) == 1 and setattr(hub, "tokens", set()))
    package = in_shards(tmp_path / "package", 30)
    assert "hf auth login" in command("push", package, ADDRESS, code=2).stderr
    assert packages_seen(hub) == [{}] and statuses(hub) == ["draft"]
    hub.tokens = tokens
    monkeypatch.setattr(hub.blob_server, "store", lambda *_: pytest.fail("a file was uploaded again"))
    mvr_data.push(package, ADDRESS)
    assert packages_seen(hub) == [{}, files_in(package)] and statuses(hub) == ["closed", "merged"]


def test_a_repository_is_created_once_the_hub_is_no_longer_busy(hub, tmp_path):
    hub.busy_creations = 2
    package = collection(tmp_path / "package")
    mvr_data.push(package, ADDRESS)
    assert packages_seen(hub)[-1] == files_in(package)


def test_the_joining_of_parts_may_send_only_spaces_for_long(hub, tmp_path):
    hub.seconds_to_join_parts = 2
    package = collection(tmp_path / "package", 1000, shard_bytes=1 << 20)
    command("push", package, ADDRESS, env={"MVR_DATA_TIMEOUT_SECONDS": "0.3"})
    assert packages_seen(hub)[-1] == files_in(package)
