"""Every command that writes, with each of its steps on disk failed or killed in turn."""

import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import mvr_data
from support import CHECKOUT, FROZEN, TARGET, create, snapshot, written

FAULTY = TARGET / "debug/examples/faulty_mvrdata"
DEMO, VECTORS, RAW = CHECKOUT / "examples/demo", FROZEN / "embedded-plain", FROZEN / "raw-packed"
COMMANDS = {
    "init": ["init", "out", "--kind", "raw", "--data-name", "n"],
    "import beir": ["import", "beir", DEMO, "out", "--pack-payloads"],
    "import collection": [
        "import",
        "collection",
        "out",
        "--corpus",
        DEMO / "queries.jsonl",
        "--qrels",
        DEMO / "qrels/test.tsv",
    ],
    "import vectors": [
        "import",
        "vectors",
        "out",
        "--base",
        DEMO / "vectors/query.npy",
        "--base-lengths",
        DEMO / "vectors/query_lengths.npy",
    ],
    "convert": ["convert", VECTORS, "out", "--dtype", "float16", "--compression", "zstd"],
    "merge": ["merge", "out", RAW],
    "embed": ["embed", RAW, "out", "--model", "lengths", "--batch-size", "2", "--shard-size", "8"],
    "commit": ["commit", "out", "a", "b"],
    "export beir": ["export", RAW, "out", "--to", "beir"],
    "export npy": ["export", VECTORS, "out", "--to", "npy", "--split", "dev"],
    "export parquet": ["export", RAW, "out", "--to", "parquet"],
    "export qrels": ["export", RAW, "out", "--to", "qrels", "--split", "dev"],
    "pack": ["pack", RAW, "out"],
    "unpack": ["unpack", FROZEN / "raw-packed.tar.zst", "out"],
    "search": ["search", VECTORS, "-o", "out", "-k", "1"],
    "search gzip": ["search", VECTORS, "-o", "out.gz", "-k", "1"],
    "search parquet": ["search", VECTORS, "-o", "out.parquet"],
}


def run(folder, arguments, fault="", at=0):
    environment = {**os.environ, "FAULT": fault, "FAULT_AT": str(at)}
    return subprocess.run([FAULTY, *arguments], cwd=folder, env=environment, capture_output=True, text=True)


def steps(done):
    return [
        (line.split("\t")[1], Path(line.split("\t")[2]))
        for line in done.stdout.splitlines()
        if line.startswith("step\t")
    ]


def prepared(folder, name):
    folder.mkdir()
    for part in "ab" if name == "commit" else "":
        with mvr_data.DatasetPackage.create_part(folder / "out", part, mvr_data.Manifest.raw("n")) as package:
            package.base_table.append_object(part, part)
    return folder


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


def test_many_small_files_take_one_sync_of_the_file_system(tmp_path):
    corpus = written(tmp_path / "corpus.tsv", "".join(f"{at}\t{at}\n" for at in range(500)))
    kinds = [kind for kind, _ in steps(run(tmp_path, ["import", "collection", "out", "--corpus", corpus]))]
    assert kinds[kinds.index("SyncAll") :] == ["SyncAll", "Sync", "Rename", "Sync"]
    assert kinds.count("Sync") == 2


@pytest.mark.parametrize("name", COMMANDS)
def test_of_racing_writers_exactly_one_publishes(tmp_path, name):
    clean = prepared(tmp_path / "clean", name)
    run(clean, COMMANDS[name])
    for attempt in range(5):
        folder = prepared(tmp_path / str(attempt), name)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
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
