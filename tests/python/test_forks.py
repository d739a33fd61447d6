"""Forked children, and threads that still run when the interpreter exits."""

import os
import signal
import subprocess
import sys

import pytest

import mvr_data
from support import CHECKOUT, embedded, hashed_words, random_objects, raw, run_python, sentences, vectors_in

PRELUDE = """
import multiprocessing, os, sys, threading, time
import numpy as np, pyarrow as pa
import mvr_data, support
out = sys.argv[1]

def fork_and_exit():
    if os.fork() == 0:
        sys.exit(0)
    assert os.wait()[1] == 0

def batch(name):
    return pa.table({"object_id": [name], "vectors": [[[1.0, 2.0]]]})
"""


@pytest.mark.parametrize(
    "writing",
    [
        """
package = support.create(out)
appender = package.base_table.make_batched_writer()
appender.append_batch(batch("a"))
fork_and_exit()
appender.append_batch(batch("b"))
package.finish()
""",
        """
with support.create(out) as package, package.base_table.make_batched_writer() as appender:
    appender.append_batch(batch("a"))
    fork_and_exit()
    appender.append_batch(batch("b"))
""",
        """
def batches():
    yield batch("a")
    fork_and_exit()
    yield batch("b")
with support.create(out) as package:
    package.base_table.write_table(batches())
""",
    ],
    ids=["open shard", "with block", "in a callback"],
)
def test_a_child_that_exits_changes_nothing_of_its_parents(out, writing):
    run_python(PRELUDE + writing, out)
    assert vectors_in(out) == {"a": [[1, 2]], "b": [[1, 2]]}
    assert mvr_data.validate(out, detail=True).valid


def test_a_child_that_exits_within_the_encoder_changes_nothing(tmp_path, out):
    source = raw(tmp_path / "raw", sentences(10))
    program = """
def encode(objects, role):
    fork_and_exit()
    return support.hashed_words(objects, role)
mvr_data.embed(sys.argv[2], out, encode, batch_size=4)
"""
    run_python(PRELUDE + program, out, source)
    assert mvr_data.Checksum.verify(out) == mvr_data.embed(source, tmp_path / "whole", hashed_words, None, 4).digest


def test_a_child_cannot_write_or_finish_an_inherited_package(out):
    program = """
package = support.create(out)
package.base_table.append_vectors(["parent"], [[[1, 2]]])
appender = package.query_table.make_batched_writer()
CALLS = [
    lambda: package.base_table.append_vectors(["child"], [[[1, 2]]]),
    lambda: package.base_table.write_table(batch("child")),
    lambda: package.ground_truth_table.append_judgments({"q": {"parent": 1}}),
    lambda: appender.append_batch(batch("child")),
    appender.close,
    package.finish,
]
def attempt(number):
    try:
        CALLS[number]()
    except ValueError as error:
        return "create_part" in str(error)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(attempt, range(len(CALLS))) == [True] * len(CALLS)
package.finish()
"""
    run_python(PRELUDE + program, out)
    assert list(vectors_in(out)) == ["parent"]


@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "raise MemoryError"])
def test_a_worker_that_outlives_the_embedding_does_not_stop_it_from_resuming(tmp_path, out, ending):
    source = raw(tmp_path / "raw", sentences(20))
    program = f"""
def encode(objects, role):
    if objects[0].object_id == "d8":
        if os.fork() == 0:
            sys.stdin.read()
            os._exit(0)
        {ending}
    return support.hashed_words(objects, role)
mvr_data.embed(sys.argv[2], out, encode, batch_size=4, shard_size=1)
"""
    call = [sys.executable, "-c", PRELUDE + program, out, source]
    with subprocess.Popen(call, cwd=CHECKOUT / "tests", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        # The worker lives until its input is closed, at the end of this block.
        assert process.wait() in (1, -signal.SIGKILL)
        mvr_data.embed(source, out, hashed_words, batch_size=4, shard_size=1)
    assert list(vectors_in(out)) == list(sentences(20))
    assert os.listdir(out.parent) == [out.name]


def test_a_fork_during_a_lookup_inherits_no_lock(out):
    embedded(out, random_objects(50, most=1), shard_bytes=1)
    program = """
import signal
table = mvr_data.DatasetPackage.open(out).base_table
ids = table.ids() * 200
def look_up():
    while True:
        table.take(ids)
for _ in range(4):
    threading.Thread(target=look_up, daemon=True).start()
table.vectors("d0")
for _ in range(1500):
    if os.fork() == 0:
        signal.alarm(20)
        table.vectors("d7")
        os._exit(0)
    assert os.wait()[1] == 0
os._exit(0)
"""
    run_python(PRELUDE + program, out)


@pytest.mark.parametrize(
    "work",
    [
        "mvr_data.embed(source, out, lambda objects, role: sleep_for_good())",
        "mvr_data.embed(source, out + str(turn), support.hashed_words, batch_size=1)",
        "support.create(out).base_table.write_table(sleep_for_good() for _ in 'a')",
        "support.create(out).base_table.append_vectors(['a'], (sleep_for_good() for _ in 'a'))",
        "support.create(out).base_table.write_table(batch(str(row)) for row in range(10**9))",
        "list(mvr_data.DatasetPackage.open(source).base_table.make_batched_reader())",
        "mvr_data.DatasetPackage.open(source).base_table.take(['d1'])",
    ],
)
def test_the_interpreter_exits_cleanly_while_a_daemon_thread_works(tmp_path, out, work):
    program = f"""
source = sys.argv[2]
def sleep_for_good():
    while True:
        time.sleep(0.001)
def work():
    for turn in range(10**9):
        {work}
class SlowToExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
sys.modules["slow_to_exit"] = SlowToExit()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.4)
"""
    assert run_python(PRELUDE + program, out, raw(tmp_path / "raw", sentences(200))).stderr == ""
