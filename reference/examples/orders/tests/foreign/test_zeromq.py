import re
from contextlib import closing, suppress

import pytest
import zmq

import checks
from checks import as_json, assert_serves, cases, fault_of, get, new_order, place
from clients.wire import Envelope, encode, new_id, outcome, poll
from clients.zeromq import ZeroMq
from service import ANY_PORT


def flags():
    return ["--zeromq", f"{ANY_PORT},{ANY_PORT}"]


def connect(service, **socket_options):
    return ZeroMq(service.address("ZeroMQ"), **socket_options)


@pytest.fixture
def warning(service):
    """Waits for the first warning or error that is logged during the test."""
    earlier = len(service.log())
    pattern = re.compile(r"(WARN|ERROR) .*\n")
    return lambda: poll("a warning", lambda: pattern.search(service.log(), earlier))[0]


class TestCalls(checks.RawCalls):
    def test_a_request_needs_only_a_reply_channel(self, client):
        order = new_order()
        headers = {"cl-message-id": new_id(), "cl-reply-to": client.reply_channel}
        answer = client.exchange("orders.place", Envelope(headers, as_json(**order)))
        assert outcome(answer) == order

    def test_a_channel_that_nobody_serves_gets_a_fault(self, client):
        answer = client.exchange("orders.cancel", client.request("CancelAsync", b"{}"))
        assert fault_of(outcome, answer).code == "route_not_found"

    @cases(
        ("spoil", "cause"),
        {
            "no channel": (lambda channel, frame: [frame], "1 frame"),
            "empty delimiter": (lambda channel, frame: [b"", channel, frame], "3 frames"),
            "extra part": (lambda channel, frame: [channel, frame, b"more"], "3 frames"),
            "bare JSON": (lambda channel, _: [channel, b'{"Id":"a","Quantity":1}'], "frame"),
            "cut short": (lambda channel, frame: [channel, frame[:-1]], "frame"),
            "UTF-16 channel": (lambda _, frame: ["orders.place".encode("utf-16"), frame], "UTF-8"),
        },
    )
    def test_a_bad_message_is_logged_and_skipped(self, client, warning, spoil, cause):
        order = new_order()
        frame = encode(client.request("PlaceAsync", as_json(**order)))
        client.dealer.send_multipart(spoil(b"orders.place", frame))
        assert cause in warning()
        assert fault_of(get, client, order["Id"]).code == "order_not_found"

    def test_a_request_without_headers_is_logged_and_does_not_run(self, client, warning):
        order = new_order()
        client.dealer.send_multipart([b"orders.place", encode(Envelope({}, as_json(**order)))])
        assert "reply" in warning()
        assert fault_of(get, client, order["Id"]).code == "order_not_found"

    @cases(("kind", "cause"), {"REQ": (zmq.REQ, "3 frames"), "PUSH": (zmq.PUSH, "not compatible")})
    def test_another_kind_of_socket_is_logged(self, client, warning, kind, cause):
        order = new_order()
        with client.context.socket(kind) as socket:
            socket.reconnect_ivl = -1
            socket.connect(client.router)
            request = client.request("PlaceAsync", as_json(**order))
            # A socket whose handshake has already been refused takes no message.
            with suppress(zmq.Again):
                socket.send_multipart([b"orders.place", encode(request)], zmq.DONTWAIT)
            assert cause in warning()
        assert fault_of(get, client, order["Id"]).code == "order_not_found"

    def test_heartbeats_keep_the_connection(self, service):
        # A client that heard nothing for a second would reconnect, and lose the reply.
        with closing(connect(service, heartbeat_ivl=50, heartbeat_timeout=1000)) as client:
            order = new_order()
            assert place(client, {**order, "WorkMs": 1500}) == order

    def test_clients_with_one_identity_each_get_their_own_replies(self, service):
        with (
            closing(connect(service, identity=b"till")) as first,
            closing(connect(service, identity=b"till")) as second,
        ):
            for client in [first, second, first]:
                assert_serves(client)


class TestDrain:
    def test_the_reply_outlasts_sigterm(self, service, client):
        checks.across_sigterm(service, [client])
