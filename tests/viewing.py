"""Runs `mvrdata view` for a test."""

import contextlib
import signal
import subprocess

from support import MVRDATA


@contextlib.contextmanager
def announced(call):
    """Gives the address that a program prints first. Afterwards the program must stop at Ctrl-C."""
    with subprocess.Popen(list(map(str, call)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) in (128 + signal.SIGINT, -signal.SIGINT)
        finally:
            process.kill()


def viewer(*arguments):
    return announced([*MVRDATA, "view", *arguments, "--no-open"])
