"""A real Kafka broker: one KRaft node whose listeners are all on loopback."""

import base64
import contextlib
import dataclasses
import io
import os
import pathlib
import socket
import struct
import tempfile
import uuid

import fastavro

from . import kafka_admin
from .paths import TOOLS
from .process import free_port, run, serving

CONFIG = """
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}
advertised.listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{controller_port}
log.dirs={folder}
log.index.size.max.bytes=65536
log.cleaner.dedupe.buffer.size=2097152
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
auto.create.topics.enable=false
broker.session.timeout.ms=120000
initial.broker.registration.timeout.ms=240000
"""

# Java is called directly, because Kafka's own scripts turn on remote JMX.
JAVA = [
    *("java", "-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"),
    *("-Djava.net.preferIPv4Stack=true", "-cp", f"{TOOLS}/kafka/libs/*"),
]


@dataclasses.dataclass
class Broker:
    address: str
    folder: pathlib.Path
    pid: int
    admin: kafka_admin.Admin

    def create_topic(self, name, partitions=1):
        self.admin.create_topic(name, partitions)

    def dump(self, topic):
        """What kcat prints of a whole topic."""
        return run(["kcat", "-C", "-b", self.address, "-t", topic, "-e", "-J"], timeout=120)

    def log(self, topic, partition):
        """A partition's record batches, from the broker's disk."""
        segments = sorted((self.folder / f"{topic}-{partition}").glob("*.log"))
        return b"".join(segment.read_bytes() for segment in segments)


@contextlib.contextmanager
def running():
    with tempfile.TemporaryDirectory() as temporary:
        folder, port = pathlib.Path(temporary, "logs"), free_port()
        controller_port = next(other for other in iter(free_port, None) if other != port)
        config = pathlib.Path(temporary, "server.properties")
        config.write_text(CONFIG.format(port=port, controller_port=controller_port, folder=folder))
        cluster = base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
        run([*JAVA, "kafka.tools.StorageTool", "format", "-t", cluster, "-c", config])

        def is_listening():
            socket.create_connection(("127.0.0.1", port), timeout=1).close()
            return True

        command = [*JAVA, "kafka.Kafka", os.fspath(config)]
        address = f"127.0.0.1:{port}"
        with (
            serving(command, is_listening, timeout=300, cwd=temporary) as server,
            kafka_admin.connected(address) as admin,
        ):
            yield Broker(address, folder, server.pid, admin)


def headers_in_log(log):
    """Yields the offset, name and stored size of each header in uncompressed record batches."""
    stream = io.BytesIO(log)

    def varint():
        return fastavro.schemaless_reader(stream, "long")  # Kafka's varints are Avro's.

    def sized():
        return stream.read(max(varint(), 0))

    while head := stream.read(61):
        base_offset, attributes, count = struct.unpack(">q13xH34xi", head)
        assert attributes & 7 == 0, "the batch is compressed"
        for _ in range(count):
            _length, _attributes, _time, delta = varint(), stream.read(1), varint(), varint()
            _key, _value = sized(), sized()
            for _ in range(varint()):
                start, name, _value = stream.tell(), sized(), sized()
                yield base_offset + delta, name, stream.tell() - start
