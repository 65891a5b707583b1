import os
import socket
import subprocess
import sys

# Nothing listens on this port, so each command fails once it has taken its flags.
with socket.socket() as closed:
    closed.bind(("127.0.0.1", 0))
    port = closed.getsockname()[1]
    dsn = f"postgresql://127.0.0.1:{port}/shop"
    env = os.environ | {"TIGHTWIRE_DSN": dsn, "TIGHTWIRE_COLD_DSN": dsn}

    for line in (
        f"--dsn {dsn} install --published",
        "uninstall --lock-timeout 200ms",
        "add-policy events --after 30d --slot archive",
        "remove-policy events",
        "show-policy events --json",
        "tier-chunk jan --no-verify",
        "run events --dry-run --verifier builtins:callable --consumer builtins:print",
        f"untier-chunk jan --allow-changed --cold {dsn}",
        "status events --prometheus",
    ):
        command = [sys.executable, "-m", "tightwire.tiering", *line.split()]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 2, line
        assert "CONNECTION_FAILED" in done.stderr and str(port) in done.stderr, done.stderr
