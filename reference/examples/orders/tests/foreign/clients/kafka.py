"""Kafka, with confluent-kafka."""

from collections.abc import Callable
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from clients.wire import CHANNELS, PATIENCE, Envelope, new_id, outcome, poll, request_headers

# Topics are never deleted, so every run has the same one.
REPLY_CHANNEL = "_anyprotocol.reply.orders-foreign-clients"


class Inbox:
    """Reads what is added to a topic from now on."""

    def __init__(self, servers: str, topic: str) -> None:
        self.topic = topic
        self.consumer = Consumer(
            {
                "bootstrap.servers": servers,
                "group.id": new_id(),
                "enable.auto.commit": False,
                "fetch.wait.max.ms": 20,
            }
        )
        self.consumer.assign(poll(f"the ends of {topic}", self._ends))

    def _ends(self) -> list[TopicPartition] | None:
        """None while a new topic has no leaders."""
        partitions = self.consumer.list_topics(self.topic, PATIENCE).topics[self.topic].partitions
        ends = [TopicPartition(self.topic, number) for number in partitions]
        try:
            for end in ends:
                _, end.offset = self.consumer.get_watermark_offsets(end, PATIENCE)
        except KafkaException:
            return None
        return ends or None

    def take(self, wanted: Callable[[Envelope], bool]) -> Envelope:
        def attempt() -> Envelope | None:
            if (record := self.consumer.poll(0.1)) is None:
                return None
            if record.error():
                raise KafkaException(record.error())
            headers = {
                name: value.decode(errors="replace")
                for name, value in dict(record.headers() or []).items()
                if isinstance(value, bytes)
            }
            envelope = Envelope(headers, record.value() or b"")
            return envelope if wanted(envelope) else None

        return poll(f"a record in {self.topic}", attempt)


class Kafka:
    def __init__(self, servers: str) -> None:
        self.servers = servers
        self.producer = self.new_producer()
        self.inboxes: list[Inbox] = []
        self.reply_channel = REPLY_CHANNEL
        admin = AdminClient({"bootstrap.servers": servers})
        try:
            admin.create_topics([NewTopic(REPLY_CHANNEL, 2)])[REPLY_CHANNEL].result(PATIENCE)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise
        self.replies = self.listen(REPLY_CHANNEL)

    def new_producer(self, compression: str = "none") -> Producer:
        return Producer({"bootstrap.servers": self.servers, "compression.type": compression})

    def listen(self, channel: str) -> Inbox:
        self.inboxes.append(Inbox(self.servers, channel))
        return self.inboxes[-1]

    def dead_letters(self, channel: str) -> Inbox:
        return self.listen(f"{channel}.dead-letter")

    def publish(self, channel: str, body: bytes | None, **fields: Any) -> None:
        reports: list[KafkaError | None] = []
        self.producer.produce(channel, body, on_delivery=lambda e, _: reports.append(e), **fields)
        self.producer.flush(PATIENCE)
        if reports != [None]:
            raise RuntimeError(f"the record was not confirmed: {reports}")

    def send(self, channel: str, envelope: Envelope) -> None:
        key = envelope.headers.get("cl-partition-key")
        self.publish(channel, envelope.body, key=key, headers=envelope.headers)

    def answer(self, correlation_id: str) -> Envelope:
        return self.replies.take(lambda it: it.headers.get("cl-correlation-id") == correlation_id)

    def call(self, method: str, body: bytes) -> Any:
        headers = {**request_headers(method), "cl-reply-to": self.reply_channel}
        self.send(CHANNELS[method], Envelope(headers, body))
        return outcome(self.answer(headers["cl-message-id"]))

    def close(self) -> None:
        for inbox in self.inboxes:
            inbox.consumer.close()
