"""What is checked is what is stored, though the caller's buffers change or the call is interrupted."""

import contextlib
import os
import signal
import threading

import numpy as np
import pyarrow as pa
import pytest

import mvr_data
from support import contents_in, create, create_raw, embedded, raw, vectors_in

EXPECTED = {"a": [[1, 1]], "b": [[2, 2]], "c": [[3, 3]]}


def reused_buffer(count=3):
    buffer = np.empty((1, 2), np.float32)
    for number in range(count):
        buffer[:] = number + 1
        yield buffer


@pytest.mark.parametrize("shape", [{}, {"lengths": [1, 1, 1]}, {"mask": [[1], [1], [1]]}])
def test_append_vectors_takes_each_array_as_it_is_yielded(out, shape):
    with create(out) as package:
        package.base_table.append_vectors(EXPECTED, reused_buffer(), **shape)
    assert vectors_in(out) == EXPECTED


def test_embed_takes_each_array_as_it_is_yielded(tmp_path, out):
    source = raw(tmp_path / "raw", dict.fromkeys(EXPECTED, "text"))
    mvr_data.embed(source, out, lambda objects, role: reused_buffer(len(objects)))
    assert vectors_in(out) == EXPECTED


def test_search_takes_each_query_as_it_is_yielded(out):
    assert mvr_data.search(embedded(out, {"a": [[1, 0]]}), queries=reused_buffer())["score"].to_pylist() == [1, 2, 3]


def test_append_object_takes_each_component_as_it_is_yielded(out):
    def components():
        buffer = bytearray(1)
        for name in "ab":
            buffer[:] = name.encode()
            yield {"component_id": name, "content": buffer}

    with create_raw(out) as package:
        package.base_table.append_object("d", components())
    assert contents_in(out) == {"d": {"a": b"a", "b": b"b"}}


@contextlib.contextmanager
def once_a_shard_is_written(out, act):
    """Calls `act` on another thread, when the checks of a call are over and it has begun to write."""
    finished = threading.Event()

    def watch():
        while not finished.wait(0.001):
            if list(out.parent.glob(".*.staging-*/new/base/*")):
                return act()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def assert_whole_or_refused(package, out, rows):
    try:
        package.finish()
    except OSError as error:
        assert "cannot be finished" in str(error) and not out.exists()
    else:
        assert len(package.base_table) in (0, rows)
        assert mvr_data.validate(out, detail=True).valid


@pytest.mark.parametrize("megabytes", [200, 600])
def test_ctrl_c_in_append_vectors_never_publishes_some_of_the_objects(out, megabytes):
    # Compressing noise is slow, so the signal comes long before the end.
    vectors = np.random.default_rng(0).random((2048, 128), np.float32)
    package = create(out, 128, compression="zstd")
    with pytest.raises(KeyboardInterrupt), once_a_shard_is_written(out, lambda: os.kill(os.getpid(), signal.SIGINT)):
        package.base_table.append_vectors(range(megabytes), [vectors] * megabytes)
    assert_whole_or_refused(package, out, megabytes)


def test_ctrl_c_in_append_batch_never_publishes_some_of_the_batches(out):
    def batches():
        yield pa.table({"object_id": ["a"], "vectors": [[[1.0, 2.0]]]})
        raise KeyboardInterrupt

    package = create(out)
    with pytest.raises(KeyboardInterrupt):
        package.base_table.make_batched_writer().append_batch(batches())
    assert_whole_or_refused(package, out, 2)


def test_a_nan_that_another_thread_writes_after_the_check_is_not_published(out):
    noise = np.random.default_rng(0).random((2048, 128), np.float32)
    last = np.ones((1, 128), np.float32)
    package = create(out, 128, compression="zstd")
    with once_a_shard_is_written(out, lambda: last.fill(np.nan)), contextlib.suppress(ValueError):
        package.base_table.append_vectors(range(201), [noise] * 200 + [last])
    assert_whole_or_refused(package, out, 201)
