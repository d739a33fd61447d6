"""Ctrl-C, progress, the GIL and closed pipes. The work reads a named pipe, so it lasts until it is stopped."""

import contextlib
import itertools
import os
import pty
import signal
import subprocess
import sys
import threading

import pytest

import mvr_data
from support import FROZEN, MVRDATA

IN_PYTHON = [
    sys.executable,
    "-c",
    """
import sys, mvr_data
try:
    mvr_data.import_collection(sys.argv[1], sys.argv[2], pack_payloads=True)
except KeyboardInterrupt:
    sys.exit(130)
""",
]


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "corpus.tsv")
    return tmp_path / "corpus.tsv"


def feed(pipe, after_a_megabyte):
    with contextlib.suppress(BrokenPipeError), pipe.open("w") as lines:
        for number in itertools.count():
            lines.write(f"{number}\t{'tide ' * 20}\n")
            if number == 10_000:
                after_a_megabyte()


def importing(front_end, out, pipe):
    as_command = [*MVRDATA, "import", "collection", out, "--pack-payloads", "--corpus", pipe]
    return as_command if front_end == "command" else [*IN_PYTHON, out, pipe]


@pytest.mark.parametrize(
    ("front_end", "number"), [("command", signal.SIGINT), ("command", signal.SIGTERM), ("python", signal.SIGINT)]
)
def test_a_signal_stops_the_work_and_leaves_nothing(out, pipe, front_end, number):
    with subprocess.Popen(importing(front_end, out, pipe), stderr=subprocess.PIPE, text=True) as process:
        feed(pipe, lambda: process.send_signal(number))
        assert process.communicate()[1] in ("", "interrupted\n")
    assert process.returncode == 128 + number
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize("front_end", ["command", "python"])
def test_a_terminal_shows_progress(out, pipe, front_end):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        importing(front_end, out, pipe), stderr=terminal, env={**os.environ, "TERM": "xterm"}
    ) as process:
        os.close(terminal)
        threading.Thread(target=feed, args=(pipe, lambda: None), daemon=True).start()
        shown = b""
        while b"importing" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert process.returncode == 130


def test_other_threads_run_during_a_long_call(out, pipe):
    # The import can end only if this thread gets the GIL meanwhile.
    threading.Timer(0.1, pipe.write_text, ["a\tlow tide\n"]).start()
    assert mvr_data.import_collection(out, pipe).rows["base"] == 1


def test_a_closed_output_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*MVRDATA, "show", FROZEN / "raw-loose"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
