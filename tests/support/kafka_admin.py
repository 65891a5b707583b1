"""Kafka's admin client, in a child process that is killed when it is no longer needed.

The client has no `close`, and its destructor can block forever in native code.
"""

import contextlib
import functools
import multiprocessing

from confluent_kafka import ConsumerGroupState, ConsumerGroupTopicPartitions, KafkaException
from confluent_kafka.admin import AdminClient, NewTopic

TIMEOUT = 240


class Refused(Exception):
    """A `KafkaException`, in a form that can leave the child."""


@contextlib.contextmanager
def connected(address):
    """Yields an `Admin` once the broker answers."""
    with multiprocessing.get_context("spawn").Pool(1) as child:
        admin = Admin(address, child)
        admin.wait_for_broker()
        yield admin


class Admin:
    def __init__(self, address, child):
        self._address, self._child = address, child

    def wait_for_broker(self):
        self._ask(_wait_for_broker)

    def create_topic(self, name, partitions):
        self._ask(_create_topic, name, partitions)

    def offsets(self, group):
        """The group's committed offset for each partition."""
        return self._ask(_offsets, group)

    def working_consumers(self, group):
        """How many members the group has, or 0 during a rebalance."""
        return self._ask(_working_consumers, group)

    def _ask(self, question, *arguments):
        return self._child.apply_async(_answer, (self._address, question, *arguments)).get(TIMEOUT)


# The rest runs in the child.


@functools.cache
def _client(address):
    return AdminClient({"bootstrap.servers": address, "log_level": 0})


def _answer(address, question, *arguments):
    try:
        return question(_client(address), *arguments)
    except KafkaException as error:
        raise Refused(str(error)) from None


def _wait_for_broker(client):
    client.list_topics(timeout=TIMEOUT)


def _create_topic(client, name, partitions):
    client.create_topics([NewTopic(name, partitions)])[name].result()


def _offsets(client, group):
    reply = client.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group]
    return {it.partition: max(it.offset, 0) for it in reply.result().topic_partitions}


def _working_consumers(client, group):
    described = client.describe_consumer_groups([group])[group].result()
    return len(described.members) if described.state == ConsumerGroupState.STABLE else 0
