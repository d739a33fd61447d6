"""The mvrdata command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    """Runs the command line and returns its exit code."""
    try:
        return run_command(sys.argv)
    except KeyboardInterrupt:
        # The command has cleaned up by now; Python saw the same signal.
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
