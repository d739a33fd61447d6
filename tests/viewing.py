"""Runs `mvrdata view` for a test."""

import contextlib
import signal
import subprocess
import urllib.request

from support import MVRDATA


@contextlib.contextmanager
def announced(call, **options):
    """Gives the address that a program prints first. Afterwards the program must stop at Ctrl-C."""
    with subprocess.Popen(list(map(str, call)), stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) in (128 + signal.SIGINT, -signal.SIGINT)
        finally:
            process.kill()


def viewer(*arguments):
    return announced([*MVRDATA, "view", *arguments, "--no-open"])


def page_at(address):
    """A page's HTML, once it is ready."""
    while (answer := urllib.request.urlopen(address)).status == 202:
        answer.close()
    with answer:
        return answer.read().decode()
