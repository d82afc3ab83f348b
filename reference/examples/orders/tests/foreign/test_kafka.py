import os

import pytest

import checks
from checks import as_json, assert_packed, cases, new_order, with_id
from clients.kafka import Kafka
from clients.wire import EVENT_CHANNEL, PATIENCE, new_id, outcome


def flags():
    return ["--kafka", os.environ["ORDERS_KAFKA"]]


def connect(_):
    return Kafka(os.environ["ORDERS_KAFKA"])


class TestCalls(checks.BrokerCalls):
    @cases(
        ("headers", "fields"),
        {
            "null headers": ([("cl-contract", None), ("trace", None)], {}),
            "binary headers": ([("trace", b"\xff\x00"), ("cl-message-type", b"\0\0\0\1")], {}),
            "repeated headers": ([("hop", "a"), ("hop", "b"), ("HOP", "c")], {}),
            "nameless header": ([("", "a")], {}),
            "form content type": ([("content-type", "application/x-www-form-urlencoded")], {}),
            "binary key": ([], {"key": b"\x00\x00\x00\xff"}),
            "empty key": ([], {"key": b""}),
        },
    )
    def test_a_request_is_handled(self, client, headers, fields):
        order, message_id = new_order(), new_id()
        address = [("cl-message-id", message_id), ("cl-reply-to", client.reply_channel)]
        client.publish("orders.place", as_json(**order), headers=address + headers, **fields)
        assert outcome(client.answer(message_id)) == order

    @pytest.mark.parametrize("compression", ["gzip", "snappy", "lz4", "zstd"])
    def test_a_compressed_batch_is_handled(self, service, client, compression):
        producer, ids = client.new_producer(compression), [new_id() for _ in range(10)]
        for order_id in ids:
            # The producer compresses only what shrinks.
            producer.produce(EVENT_CHANNEL, as_json(Id=order_id, Note="x" * 1000), key="batch")
        assert producer.flush(PATIENCE) == 0
        for order_id in ids:
            assert_packed(service, order_id)

    def test_a_tombstone_is_parked_and_its_partition_goes_on(self, service, client, parked_events):
        message_id, order_id = new_id(), new_id()
        client.publish(EVENT_CHANNEL, None, key=order_id, headers={"cl-message-id": message_id})
        client.publish(EVENT_CHANNEL, as_json(Id=order_id), key=order_id)
        letter = parked_events.take(with_id(message_id))
        self.assert_parked_at_once(letter, "unreadable")
        assert "null" in letter.headers["cl-dead-letter-error"]
        assert_packed(service, order_id)

    def test_a_request_for_a_missing_reply_topic_runs_unanswered(self, service, client):
        order = new_order()
        headers = {"cl-message-id": new_id(), "cl-reply-to": "_anyprotocol.reply.never-created"}
        client.publish("orders.place", as_json(**order), headers=headers)
        assert_packed(service, order["Id"])
        checks.assert_serves(client)


class TestDrain(checks.BrokerDrain):
    pass
