"""Runs servers and commands for the tests."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time

from .paths import CLI, ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(command, is_ready, *, timeout=120, **popen):
    """Runs a server for the length of the block. `is_ready` may raise until it is."""
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **popen
        )
        try:
            deadline = time.monotonic() + timeout
            while not _succeeds(is_ready):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read().decode()}")
                time.sleep(0.1)
            yield server
        finally:
            server.kill()
            server.wait()


def _succeeds(check):
    with contextlib.suppress(Exception):
        return check()


def run(command, *, env=None, cwd=ROOT, **options):
    """Runs a command that must succeed, with `env` added, and returns what it printed."""
    done = subprocess.run(
        command, env=os.environ | (env or {}), cwd=cwd, capture_output=True, **options
    )
    printed = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{printed[-8000:]}"
    return done.stdout


def cli(*args, input=b""):
    """Runs the `tightwire` command and returns the finished process."""
    return subprocess.run([CLI, *map(str, args)], input=input, capture_output=True)


# A child's peak starts at its parent's size, so the parent has to be a small process.
_REPORT_PEAK = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    report.write(str(usage.ru_maxrss))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def peak_memory(command, **options):
    """Runs a command and returns the finished process and its peak resident MiB."""
    with tempfile.NamedTemporaryFile("r") as report:
        measured = [sys.executable, "-ISc", _REPORT_PEAK, report.name, *map(str, command)]
        return subprocess.run(measured, **options), int(report.read()) / 1024
