"""The `tightwire` command."""

import signal
import sys

from ._native import run_cli


def main() -> int:
    # Python's handler only sets a flag, which the native code would never see.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_cli(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
