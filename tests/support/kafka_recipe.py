"""Runs a Kafka consumer from the manual between a real broker and a real ClickHouse."""

import collections
import contextlib
import dataclasses
import json
import subprocess
import time
import uuid
from collections.abc import Callable

from confluent_kafka import Producer

from . import clickhouse_server, fault_proxy, kafka_admin
from .examples import RUNNERS, examples, link_packages

PAGE = "docs/inserter.md"
PARTITIONS = 4
TIMEOUT = 120


@dataclasses.dataclass
class Recipe:
    """The example in `language` that names a broker."""

    language: str
    tune: Callable[[str, int, int], str]
    """Takes the program, `max_age_ms` and `session_timeout_ms`, and returns it with those."""


def replaced(program, changes):
    for old, new in changes.items():
        assert old in program, old
        program = program.replace(old, new)
    return program


@contextlib.contextmanager
def pipeline(recipe, broker, server, folder):
    """Yields a `Pipeline` with a topic, a table and a group of its own."""
    with (
        fault_proxy.running(server.url, inserts_only=True) as proxy,
        Producer({"bootstrap.servers": broker.address, "enable.idempotence": True}) as producer,
        contextlib.ExitStack() as consumers,
    ):
        yield Pipeline(recipe, broker, server, folder, proxy, producer, consumers)


class Pipeline:
    def __init__(self, recipe, broker, server, folder, proxy, producer, consumers):
        self.name = f"t_{uuid.uuid4().hex}"
        self.proxy = proxy
        self.log = folder / "consumers.log"
        self.ids = [[] for _ in range(PARTITIONS)]
        """For each partition, the id at each offset, or None for a message that is no row."""
        self._recipe, self._broker, self._server = recipe, broker, server
        self._folder, self._consumers = folder, consumers
        self._group = f"{self.name}-loader"
        self._producer = producer
        self.log.touch()
        broker.create_topic(self.name, PARTITIONS)
        self.query(*examples(PAGE, "sql"))
        self.wait_until(self._has_coordinator)

    def query(self, sql):
        return clickhouse_server.query(self._server.url, sql.replace("visits", self.name))

    def start_consumer(self, *, max_age_ms=50, session_timeout_ms=60_000):
        language = self._recipe.language
        (program,) = (it for it in examples(PAGE, language) if "localhost:9092" in it)
        names = {
            "localhost:9092": self._broker.address,
            "http://localhost:8123": self.proxy.url,
            "visits": self.name,
        }
        name, runner = RUNNERS[language]
        path = self._folder / f"{uuid.uuid4().hex}-{name}"
        path.write_text(replaced(self._recipe.tune(program, max_age_ms, session_timeout_ms), names))
        if language == "js":
            link_packages(self._folder)
        with self.log.open("ab") as log:
            consumer = subprocess.Popen([*runner, path], stdout=log, stderr=log)
        self._consumers.enter_context(consumer)
        self._consumers.callback(consumer.kill)
        return consumer

    def produce(self, count=200):
        first = sum(map(len, self.ids))
        for number in range(first, first + count):
            self._produce(number % PARTITIONS, number, json.dumps({"id": number, "page": "/"}))
        assert self._producer.flush(TIMEOUT) == 0

    def produce_bad(self, *values):
        for value in values:
            self._produce(0, None, value)

    def produced(self):
        return {number for ids in self.ids for number in ids} - {None}

    def stored(self):
        """How often the table has each id."""
        return collections.Counter(map(int, self.query("SELECT id FROM visits").split()))

    def committed(self):
        """The ids below the group's offsets."""
        offsets = self._broker.admin.offsets(self._group)
        below = (self.ids[partition][:offset] for partition, offset in offsets.items())
        return {number for ids in below for number in ids} - {None}

    def checked_commits(self):
        """The committed ids, none of which may lack its row."""
        committed = self.committed()
        assert not committed - self.stored().keys()
        return committed

    def working_consumers(self):
        return self._broker.admin.working_consumers(self._group)

    def wait_until(self, is_true, meanwhile=lambda: None):
        deadline = time.monotonic() + TIMEOUT
        while not is_true():
            assert time.monotonic() < deadline, self.log.read_text()
            meanwhile()
            time.sleep(0.05)

    def wait_until_all_is_committed(self):
        self.wait_until(lambda: self.checked_commits() == self.produced())

    def stop(self, consumer):
        consumer.terminate()
        assert consumer.wait(TIMEOUT) == 0, self.log.read_text()

    def _has_coordinator(self):
        """A new broker refuses questions about groups until it has loaded their topic."""
        try:
            return self.committed() == set()
        except kafka_admin.Refused:
            return False

    def _produce(self, partition, number, value):
        self.ids[partition].append(number)
        self._producer.produce(self.name, value, partition=partition)
