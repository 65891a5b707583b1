import dataclasses
import socket
from datetime import date, timedelta

from prometheus_client import CollectorRegistry

import tightwire
from tightwire.tiering import Chunk, Policy, Status, Tiering

month = timedelta(days=30)
policy = {"table": "public.events", "after": month, "slot": "archive"}
chunk = {
    "name": "public.jan",
    "table": "public.events",
    "lower": date(2020, 1, 1),
    "upper": date(2020, 2, 1),
    "state": "pending",
    "reason": "behind",
    "message": "text",
    "rows": 10,
}
status = {"table": "t", "pending": 1, "tiered": 0, "caught_up": True, "lag_bytes": 0, "chunks": ()}
for kind, fields in (Policy, policy), (Chunk, chunk), (Status, status):
    assert dataclasses.asdict(kind(**fields)).items() >= fields.items()

# Nothing listens on this port, so each call fails once it has taken its arguments.
with socket.socket() as closed:
    closed.bind(("127.0.0.1", 0))
    dsn = f"postgresql://127.0.0.1:{closed.getsockname()[1]}/shop"
    tiering = Tiering(dsn=dsn, cold=dsn, verify=True, lock_timeout=timedelta(seconds=1))
    managed = Tiering(dsn, cold=lambda chunk: False, consumer=lambda table: ("streaming", "0/1"))
    registry = CollectorRegistry()
    registry.register(tiering.collector())

    for call in (
        tiering.install,
        lambda: tiering.install(published=True),
        tiering.uninstall,
        lambda: tiering.add_policy(table="events", after=month, slot="archive"),
        lambda: tiering.add_policy("events", month, "archive"),
        lambda: managed.add_policy("events", after=month),
        lambda: tiering.remove_policy(table="events"),
        tiering.show_policy,
        lambda: tiering.show_policy(table="events"),
        lambda: tiering.tier_chunk(partition="jan"),
        Tiering(dsn, verify=False).run,
        lambda: tiering.run(table="events", dry_run=True),
        lambda: tiering.untier_chunk(partition="jan", allow_changed=True),
        tiering.status,
        lambda: tiering.status(table="events"),
        lambda: list(registry.collect()),
    ):
        try:
            call()
        except tightwire.Error as error:
            assert error.code == "CONNECTION_FAILED"
        else:
            raise AssertionError("no error")
