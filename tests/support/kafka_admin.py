"""Kafka's admin client, in a child process that is killed when it is no longer needed.

The client has no `close`, and its destructor can block forever in native code. A question to a new
broker can also go unanswered, and is then asked again in a new child.
"""

import contextlib
import functools
import multiprocessing

from confluent_kafka import ConsumerGroupState, ConsumerGroupTopicPartitions, KafkaException
from confluent_kafka.admin import AdminClient, NewTopic

ATTEMPTS, SECONDS_PER_ATTEMPT = 12, 20


class Refused(Exception):
    """A `KafkaException`, in a form that can leave the child."""


@contextlib.contextmanager
def connected(address):
    """Yields an `Admin` once the broker answers."""
    with contextlib.closing(Admin(address)) as admin:
        admin.wait_for_broker()
        yield admin


class Admin:
    def __init__(self, address):
        self._address, self._child = address, None

    def close(self):
        if self._child:
            self._child.terminate()
        self._child = None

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
        for _ in range(ATTEMPTS):
            self._child = self._child or multiprocessing.get_context("spawn").Pool(1)
            answer = self._child.apply_async(_answer, (self._address, question, *arguments))
            try:
                return answer.get(SECONDS_PER_ATTEMPT)
            except multiprocessing.TimeoutError:
                self.close()
        raise TimeoutError(f"the broker never answered {question.__name__}{arguments}")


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
    client.list_topics()


def _create_topic(client, name, partitions):
    if name not in client.list_topics().topics:  # An earlier attempt may have made it.
        client.create_topics([NewTopic(name, partitions)])[name].result()


def _offsets(client, group):
    reply = client.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group]
    return {it.partition: max(it.offset, 0) for it in reply.result().topic_partitions}


def _working_consumers(client, group):
    described = client.describe_consumer_groups([group])[group].result()
    return len(described.members) if described.state == ConsumerGroupState.STABLE else 0
