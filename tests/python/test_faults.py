"""Every command that writes, with each of its steps on disk failed or killed in turn."""

import itertools
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import mvr_data
from faults import COMMANDS, FAULTY, VECTORS, environment, prepared, run, steps
from support import create, snapshot, written


def visible(folder):
    return {path: content for path, content in snapshot(folder).items() if not path.parts[0].startswith(".")}


@pytest.mark.parametrize("fault", ["once", "full", "kill"])
@pytest.mark.parametrize("name", COMMANDS)
def test_the_target_is_absent_or_whole_and_the_next_run_clears_up(tmp_path, name, fault):
    arguments, clean = COMMANDS[name], prepared(tmp_path / "clean", name)
    count, whole = len(steps(run(clean, arguments))), snapshot(clean)
    assert count >= 5 and whole
    for at in range(count):
        folder = prepared(tmp_path / str(at), name)
        before, done = snapshot(folder), run(folder, arguments, fault, at)
        assert done.returncode == (-signal.SIGKILL if fault == "kill" else 2), (at, done.stderr)
        if visible(folder):
            assert visible(folder) == whole
            assert fault == "kill" or "written whole" in done.stderr
            continue
        if fault != "kill":
            assert ("No space left" if fault == "full" else "Input/output error") in done.stderr
            assert name == "embed" or snapshot(folder) == before
        assert run(folder, arguments).returncode == 0
        assert snapshot(folder) == whole


@pytest.mark.parametrize("fault", ["once", "full", "kill"])
def test_a_stopped_refresh_changes_no_data_and_can_be_repeated(tmp_path, fault):
    for at in itertools.count():
        root = shutil.copytree(VECTORS, tmp_path / str(at))
        written(root / "README", "added")
        done = run(root, ["checksum", ".", "--refresh"], fault, at)
        digest = mvr_data.Checksum.refresh(root)
        assert snapshot(root) == snapshot(tmp_path / "0") and digest == mvr_data.Checksum.verify(root)
        if done.returncode == 0:
            break
    assert at > 5 and not list(root.glob(".*"))


@pytest.mark.parametrize("name", COMMANDS)
def test_files_are_synced_then_folders_then_the_rename_then_the_parent(tmp_path, name):
    folder = prepared(tmp_path / "place", name)
    taken = steps(run(folder, COMMANDS[name]))
    (target,) = folder.iterdir()
    assert taken[-2:] == [("Rename", target), ("Sync", folder)]
    kind, staged = taken[-3]
    assert kind == "Sync" and staged.parent.parent == folder
    last_step = {path: (at, kind) for at, (kind, path) in enumerate(taken)}
    for path in target.rglob("*"):
        at, kind = last_step[staged / path.relative_to(target)]
        assert kind == "Sync" and at < last_step[(staged / path.relative_to(target)).parent][0]


@pytest.mark.parametrize("name", COMMANDS)
def test_of_racing_writers_exactly_one_publishes(tmp_path, name):
    clean = prepared(tmp_path / "clean", name)
    run(clean, COMMANDS[name])
    for attempt in range(5):
        folder = prepared(tmp_path / str(attempt), name)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": environment(folder)}
        racers = [subprocess.Popen([FAULTY, *COMMANDS[name]], cwd=folder, **quiet) for _ in range(3)]
        codes = [racer.wait() for racer in racers]
        assert codes.count(0) == 1 and set(codes) <= {0, 1, 2}
        assert snapshot(folder) == snapshot(clean)


def test_a_live_writers_folder_and_saved_work_are_not_cleared(tmp_path):
    live = create(tmp_path / "out")
    live.base_table.append_vectors(["a"], [[[1, 2]]])
    count = len(steps(run(prepared(tmp_path / "clean", "embed"), COMMANDS["embed"])))
    run(tmp_path, COMMANDS["embed"], "kill", count - 3)
    (saved,) = tmp_path.glob(".out.*.resume")
    kept = snapshot(saved)
    assert len(list(tmp_path.glob(".out.*.staging-*"))) > 1
    run(tmp_path, COMMANDS["init"], "once", 3)
    assert len(list(tmp_path.glob(".out.*.staging-*"))) == 1 and snapshot(saved) == kept
    live.finish()
    assert live.base_table.ids() == ["a"]


def test_a_finished_run_is_saved_elsewhere_if_its_disk_fails(tmp_path):
    clean = prepared(tmp_path / "clean", "search")
    first_write = [kind for kind, _ in steps(run(clean, COMMANDS["search parquet"]))].index("Write")
    done = run(prepared(tmp_path / "failing", "search"), COMMANDS["search parquet"], "once", first_write)
    rescued = Path(done.stderr.split("saved as ")[1].strip())
    assert done.returncode == 2 and rescued.read_bytes() == (clean / "out.parquet").read_bytes()
