import dataclasses
import os
import socket
import subprocess
import sys
from datetime import timedelta

import tightwire
from tightwire.tiering import Candidate, Chunk, Comparison, Policy, Status, Tiering

month = timedelta(days=30)
policy = Policy("public.events", month, None, epoch="seconds", ignore_columns=("added",))
assert (policy.epoch, policy.ignore_columns) == ("seconds", ("added",))
assert Chunk("jan", "events", 0, 1, "dropped", None, "text", None, late_rows=0).late_rows == 0
added = {"dropped", "late_rows", "last_run", "last_drop", "consumer_problem"}
assert added <= {field.name for field in dataclasses.fields(Status)}

assert Comparison(True) and not Comparison(is_equal=False, detail="text")
assert issubclass(Candidate, Chunk)
assert callable(Candidate.compare) and callable(Candidate.query)

# Nothing listens on this port, so each call fails once it has taken its arguments.
with socket.socket() as closed:
    closed.bind(("127.0.0.1", 0))
    dsn = f"postgresql://127.0.0.1:{closed.getsockname()[1]}/shop"
    tiering = Tiering(dsn, cold=lambda chunk: Comparison(False))
    for call in (
        lambda: tiering.add_policy("events", month, "slot", epoch="seconds", ignore_columns=["a"]),
        lambda: tiering.run(require_consumer=True),
        lambda: tiering.forget_chunk(partition="jan"),
    ):
        try:
            call()
        except tightwire.Error as error:
            assert error.code == "CONNECTION_FAILED"
        else:
            raise AssertionError("no error")

    env = os.environ | {"TIGHTWIRE_DSN": dsn, "TIGHTWIRE_COLD_DSN": dsn}
    for line in (
        "add-policy events --after 30d --slot archive --epoch milliseconds --ignore-columns a,b",
        "run --require-consumer",
        "forget-chunk jan",
    ):
        command = [sys.executable, "-m", "tightwire.tiering", *line.split()]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert (done.returncode, "CONNECTION_FAILED" in done.stderr) == (2, True), done.stderr
