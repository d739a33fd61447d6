"""The mvrdata command."""

import os
import signal
import sys

from ._native import run_command


def main() -> int:
    """Runs the command line and returns its exit code."""
    if not os.isatty(2):
        # As our own progress does, that of a model's library stays out of logs.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        return run_command(sys.argv)
    except KeyboardInterrupt:
        # The command has cleaned up by now; Python saw the same signal.
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
