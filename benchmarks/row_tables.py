"""The tables and rows that the benchmarks of rows share, and how they measure a call."""

import random
import statistics
import time
import uuid
from datetime import UTC, datetime, timedelta

from support import clickhouse_server

EVENTS = (
    "id UUID, at DateTime64(6), user UInt64, status UInt16, elapsed Float64,"
    " action LowCardinality(String), campaign Nullable(String), path String, agent String,"
    " labels Map(String, String), items Array(UInt32)"
)
NARROW = "id UInt64, sensor UInt32, value Float64"
WIDE = ", ".join(f"c{at} {['UInt32', 'Float64', 'String', 'Int64'][at % 4]}" for at in range(100))


def events(count=200_000):
    rng, at = random.Random(1), datetime(2026, 1, 1, tzinfo=UTC)
    words = ["cart", "search", "product", "account", "help", "offers", "orders", "news"]
    for _ in range(count):
        at += timedelta(microseconds=rng.randrange(20_000))
        yield (
            uuid.UUID(int=rng.getrandbits(128), version=4),
            at,
            rng.randrange(10**7),
            rng.choice([200, 200, 200, 304, 404, 500]),
            rng.expovariate(0.02),
            rng.choice(["view", "click", "scroll", "buy", "leave"]),
            f"campaign-{rng.randrange(50)}" if rng.random() < 0.3 else None,
            f"/{rng.choice(words)}/{rng.choice(words)}/{rng.randrange(10**6)}",
            f"Browser/{rng.randrange(100, 140)}.0 ({rng.choice(['Linux', 'Windows', 'Android'])})",
            {word: str(rng.randrange(1000)) for word in rng.sample(words, rng.randrange(1, 4))},
            [rng.randrange(10**5) for _ in range(rng.randrange(6))],
        )


def narrow(count=1_000_000):
    rng = random.Random(1)
    return ((number, rng.randrange(1000), rng.random()) for number in range(count))


def wide(count=20_000):
    rng = random.Random(1)
    for _ in range(count):
        groups = (
            (
                rng.randrange(10**4),
                rng.random(),
                f"v{rng.randrange(999)}",
                rng.randrange(-99, 10**9),
            )
            for _ in range(25)
        )
        yield tuple(value for group in groups for value in group)


TABLES = {"events": (EVENTS, events), "narrow": (NARROW, narrow), "wide": (WIDE, wide)}


def _server_counters(url):
    """The server's CPU seconds and the bytes of its HTTP traffic so far."""
    sql = """SELECT sumIf(value, event IN ('UserTimeMicroseconds', 'SystemTimeMicroseconds')) / 1e6,
        sumIf(value, event LIKE 'InterfaceHTTP%Bytes') FROM system.events"""
    return map(float, clickhouse_server.query(url, sql).split())


def costs(url, contenders, rounds=5):
    """By name, the median client CPU, wall and server CPU seconds and wire bytes of a call."""
    samples = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, call in contenders.items():
            server_before = _server_counters(url)
            before = time.process_time(), time.perf_counter()
            result = call()
            spent = [time.process_time() - before[0], time.perf_counter() - before[1]]
            del result
            spent += [b - a for a, b in zip(server_before, _server_counters(url), strict=True)]
            samples[name].append(spent)
    return {
        name: [statistics.median(values) for values in zip(*rows, strict=True)]
        for name, rows in samples.items()
    }
