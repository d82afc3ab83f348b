"""One service, on every transport at once."""

import json
from contextlib import ExitStack, closing

import pytest

import test_curl
import test_grpc
import test_kafka
import test_mcp
import test_rabbitmq
import test_zeromq
from checks import about, across_sigterm, as_json, assert_packed, get, new_order, place
from clients.wire import EVENT_CHANNEL, Envelope, new_id

OPTIONAL = {
    "grpc": test_grpc,
    "zeromq": test_zeromq,
    "rabbitmq": test_rabbitmq,
    "kafka": test_kafka,
}
TRANSPORTS = {"rest": test_curl, "mcp": test_mcp, **OPTIONAL}


def flags():
    return [flag for transport in OPTIONAL.values() for flag in transport.flags()]


@pytest.fixture(scope="class")
def clients(service):
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(closing(transport.connect(service)))
            for name, transport in TRANSPORTS.items()
        }


class TestCalls:
    @pytest.mark.parametrize("writer", TRANSPORTS)
    def test_an_order_is_read_over_every_transport(self, clients, writer):
        place(clients[writer], order := new_order())
        for reader, client in clients.items():
            assert get(client, order["Id"]) == order, reader

    def test_events_go_to_rabbitmq_alone_and_come_from_both_brokers(self, service, clients):
        place(clients["kafka"], order := new_order())
        # With the order's key, each of these is handled after any event of that order.
        for broker in ["rabbitmq", "kafka"]:
            later = Envelope({"cl-partition-key": order["Id"]}, as_json(Id=(later_id := new_id())))
            clients[broker].send(EVENT_CHANNEL, later)
            assert_packed(service, later_id)
        assert service.log().count(f'packed an order id="{order["Id"]}"') == 1


class TestDrain:
    def test_every_reply_and_event_outlasts_sigterm(self, service, clients):
        inboxes = [clients["rabbitmq"].listen(EVENT_CHANNEL) for _ in clients]
        ids = across_sigterm(service, list(clients.values()))
        for inbox, order_id in zip(inboxes, ids, strict=True):
            assert json.loads(inbox.take(about(order_id)).body) == {"Id": order_id}
