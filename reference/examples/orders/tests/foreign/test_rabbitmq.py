import gzip
import os
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import urlsplit

import checks
from checks import about, as_json, assert_serves, cases, new_order
from clients.rabbitmq import RabbitMq
from clients.wire import EVENT_CHANNEL, new_id, outcome
from service import Service

TYPED_HEADERS = {
    "null": None,
    "number": 7,
    "long": -(2**40),
    "flag": True,
    "decimal": Decimal("1.5"),
    "time": datetime(2026, 1, 2, tzinfo=UTC),
    "bytes": b"\xff\x00",
    "list": [1, "a", None],
    "table": {"inner": {"a": 1}},
}


def flags():
    return ["--amqp", os.environ["ORDERS_AMQP"]]


def connect(_):
    return RabbitMq(os.environ["ORDERS_AMQP"])


class TestCalls(checks.BrokerCalls):
    @cases(
        "properties",
        {
            "typed headers": {"headers": TYPED_HEADERS},
            "numeric type": {"headers": {"cl-message-type": 1}},
            "null headers": {"headers": {"cl-contract": None, "cl-deadline": None}},
            "bytes for text": {"headers": {"cl-method": b"PlaceAsync"}},
            "form content type": {"content_type": "application/x-www-form-urlencoded"},
            "milliseconds for seconds": {"timestamp": 1_767_323_045_123},
            "the other properties": {"priority": 5, "expiration": "60000", "type": "order"},
        },
    )
    def test_a_request_is_handled(self, client, properties):
        order = new_order()
        address = {"message_id": new_id(), "reply_to": client.reply_channel}
        client.publish("orders.place", as_json(**order), **address, **properties)
        assert outcome(client.answer(address["message_id"])) == order

    def test_a_correlation_id_will_do_for_a_message_id(self, client):
        order = new_order()
        address = {"correlation_id": new_id(), "reply_to": client.reply_channel}
        client.publish("orders.place", as_json(**order), **address)
        assert outcome(client.answer(address["correlation_id"])) == order

    def test_a_request_that_wants_its_reply_in_a_queue_is_parked(self, client, parked_requests):
        order = new_order()
        client.publish("orders.place", as_json(**order), reply_to=client.replies.queue)
        letter = parked_requests.take(about(order["Id"]))
        self.assert_parked_at_once(letter, "invalid")
        assert "reply" in letter.headers["cl-dead-letter-error"]
        assert_serves(client)

    def test_a_gzip_content_encoding_is_parked(self, service, client, parked_events):
        body = gzip.compress(as_json(Id=new_id()))
        client.publish(EVENT_CHANNEL, body, content_encoding="gzip", headers=TYPED_HEADERS)
        self.assert_parked_at_once(parked_events.take(lambda it: it.body == body), "unreadable")
        self.assert_handles_events(service, client)


class TestDrain(checks.BrokerDrain):
    pass


def test_a_refused_login_fails_the_start_and_shows_no_password(tmp_path):
    url, password = urlsplit(os.environ["ORDERS_AMQP"]), new_id()
    wrong = url._replace(netloc=f"nobody:{password}@{url.netloc.rpartition('@')[2]}")
    with closing(Service(tmp_path / "log", "--amqp", wrong.geturl())) as service:
        assert service.exit_status() == 1
    assert "ACCESS_REFUSED" in service.log().rpartition("error: ")[2]
    assert password not in service.log()
