"""RabbitMQ, with pika."""

from collections.abc import Callable
from typing import Any

import pika

from clients.wire import (
    CHANNELS,
    EVENT,
    EVENT_CHANNEL,
    Envelope,
    new_reply_channel,
    outcome,
    poll,
    request_headers,
)

EXCHANGE = "anyprotocol"
PROPERTIES = {
    "cl-message-id": "message_id",
    "cl-correlation-id": "correlation_id",
    "cl-reply-to": "reply_to",
    "content-type": "content_type",
}


class Inbox:
    """Reads a queue. What it does not take goes back when the connection closes."""

    def __init__(self, connection: pika.BlockingConnection, queue: str) -> None:
        self.channel = connection.channel()
        self.queue = queue

    def take(self, wanted: Callable[[Envelope], bool]) -> Envelope:
        def attempt() -> Envelope | None:
            delivery, properties, body = self.channel.basic_get(self.queue)
            if delivery is None or delivery.delivery_tag is None or properties is None:
                return None
            fields = {name: getattr(properties, field) for name, field in PROPERTIES.items()}
            headers = {**fields, **(properties.headers or {})}
            texts = {name: value for name, value in headers.items() if isinstance(value, str)}
            if not wanted(envelope := Envelope(texts, body or b"")):
                return None
            self.channel.basic_ack(delivery.delivery_tag)
            return envelope

        return poll(f"a message in {self.queue}", attempt)


class RabbitMq:
    def __init__(self, url: str) -> None:
        self.connection = pika.BlockingConnection(pika.URLParameters(url))
        self.channel = self.connection.channel()
        self.channel.confirm_delivery()
        self.reply_channel = new_reply_channel()
        self.replies = self.listen(self.reply_channel)

    def listen(self, channel: str) -> Inbox:
        queue = str(self.channel.queue_declare("", exclusive=True).method.queue)
        self.channel.queue_bind(queue, EXCHANGE, channel)
        return Inbox(self.connection, queue)

    def dead_letters(self, channel: str) -> Inbox:
        group = f"orders:{EVENT}" if channel == EVENT_CHANNEL else f"anyprotocol.rpc.{channel}"
        return Inbox(self.connection, f"{EXCHANGE}.{channel}.{group}.dead-letter")

    def publish(self, channel: str, body: bytes, **properties: Any) -> None:
        properties_or_defaults = pika.BasicProperties(**properties)
        self.channel.basic_publish(EXCHANGE, channel, body, properties_or_defaults, mandatory=True)

    def send(self, channel: str, envelope: Envelope) -> None:
        table = dict(envelope.headers)
        fields = {field: table.pop(name, None) for name, field in PROPERTIES.items()}
        self.publish(channel, envelope.body, delivery_mode=2, headers=table, **fields)

    def answer(self, correlation_id: str) -> Envelope:
        return self.replies.take(lambda it: it.headers.get("cl-correlation-id") == correlation_id)

    def call(self, method: str, body: bytes) -> Any:
        headers = {**request_headers(method), "cl-reply-to": self.reply_channel}
        self.send(CHANNELS[method], Envelope(headers, body))
        return outcome(self.answer(headers["cl-message-id"]))

    def close(self) -> None:
        self.connection.close()
