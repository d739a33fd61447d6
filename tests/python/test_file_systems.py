"""NFS, Lustre and object-store mounts, simulated by what they answer to system calls."""

import errno
import functools
import os
import platform
import re
import subprocess

import pytest

import mvr_data
import seccomp
from faults import COMMANDS, prepared, run, steps
from support import create, hashed_words, raw, run_python, sentences, snapshot, vectors_in, written

pytestmark = pytest.mark.skipif(seccomp.NUMBERS is None, reason="the simulation needs Linux on x86-64 or Arm")
NO_LINKS = {"link": errno.EPERM, "linkat": errno.EPERM}
# On Arm, this call also serves plain renames.
NO_RENAME_FLAGS = {"renameat2": errno.EINVAL} if platform.machine() == "x86_64" else {}
FILE_SYSTEMS = {
    "NFS without locks": {"flock": errno.ENOLCK, **NO_RENAME_FLAGS},
    "Lustre without locks": {"flock": errno.ENOSYS},
    "object store": {"fchmod": errno.EPERM, **NO_LINKS, **NO_RENAME_FLAGS},
    "no sync": {"fsync": errno.ENOTSUP, "syncfs": errno.ENOSYS},
}


def answering(**errnos):
    return {"preexec_fn": functools.partial(seccomp.answer, **errnos)}


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_gives_the_same_files_and_replaces_nothing(tmp_path, name, file_system):
    clean = prepared(tmp_path / "clean", name)
    run(clean, COMMANDS[name])
    folder = prepared(tmp_path / "mount", name)
    for code in (0, 2):
        done = run(folder, COMMANDS[name], **answering(**FILE_SYSTEMS[file_system]))
        assert done.returncode == code, done.stderr
        assert snapshot(folder) == snapshot(clean)


@pytest.mark.parametrize("name", COMMANDS)
def test_no_folder_stays_behind_where_open_files_cannot_be_removed(tmp_path, name):
    folder = prepared(tmp_path / "mount", name)
    assert run(folder, COMMANDS[name], "nfs").returncode == 0
    assert not list(folder.glob(".*"))


def test_a_failed_sync_is_still_an_error(tmp_path):
    done = run(tmp_path, COMMANDS["init"], **answering(fsync=errno.EIO))
    assert done.returncode == 2 and "Input/output error" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_live_writers_folder_stays_though_its_lock_can_be_taken(out):
    live = create(out)
    live.base_table.append_vectors(["a"], [[[1, 2]]])
    run_python("import sys, support; support.create(sys.argv[1])", out, **answering(flock=0))
    live.finish()
    assert list(vectors_in(out)) == ["a"]


def test_a_live_embedding_is_not_joined_though_its_lock_can_be_taken(tmp_path, out):
    source = raw(tmp_path / "raw", sentences(3))
    second = "import sys, mvr_data, support; mvr_data.embed(*sys.argv[1:], support.hashed_words, restart=True)"

    def encode(objects, role):
        assert (
            "being embedded by another process" in run_python(second, source, out, code=1, **answering(flock=0)).stderr
        )
        return hashed_words(objects, role)

    mvr_data.embed(source, out, encode)
    assert len(vectors_in(out)) == 3


def kinds_of_sync(tmp_path, **options):
    corpus = written(tmp_path / "corpus.tsv", "".join(f"{at}\t{at}\n" for at in range(500)))
    done = run(tmp_path, ["import", "collection", "out", "--corpus", corpus], **options)
    assert done.returncode == 0, done.stderr
    return [kind for kind, _ in steps(done) if kind in ("Sync", "SyncAll", "Rename")]


def test_many_small_files_take_one_sync_of_the_file_system(tmp_path):
    version = [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]]
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", tmp_path], text=True).strip()
    if version < [5, 8] or kind not in ("ext2/ext3", "xfs", "btrfs", "zfs", "tmpfs", "overlayfs"):
        pytest.skip("syncfs is not to be trusted here")
    assert kinds_of_sync(tmp_path) == ["SyncAll", "Sync", "Rename", "Sync"]


@pytest.mark.parametrize(
    "options", [{"preexec_fn": seccomp.pretend_old_kernel}, answering(syncfs=errno.ENOSYS)], ids=["old", "absent"]
)
def test_each_file_is_synced_where_syncfs_would_hide_an_error(tmp_path, options):
    assert kinds_of_sync(tmp_path, **options).count("Sync") > 500
