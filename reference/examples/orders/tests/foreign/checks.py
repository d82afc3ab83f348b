"""What must hold on several transports. A module's test classes inherit those that apply."""

import codecs
import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from clients.wire import CHANNELS, EVENT, EVENT_CHANNEL, Envelope, Fault, new_id, outcome

MAX_I64 = 2**63 - 1


def cases(names, table):
    return pytest.mark.parametrize(names, table.values(), ids=table)


def as_json(**members):
    return json.dumps(members).encode()


def new_order(**changes):
    return {"Id": new_id(), "Quantity": 2, **changes}


def place(client, order):
    return client.call("PlaceAsync", as_json(**order))


def get(client, order_id):
    return client.call("GetAsync", as_json(Id=order_id))


def fault_of(action, *arguments):
    with pytest.raises(Fault) as raised:
        action(*arguments)
    return raised.value


def assert_invalid(fault, key):
    assert (fault.code, fault.retryable, list(fault.details)) == ("validation_failed", False, [key])
    assert fault.details[key]


def assert_serves(client):
    order = new_order()
    assert place(client, order) == order


def assert_packed(service, order_id):
    service.logged(f'packed an order id="{order_id}"')


def about(order_id):
    return lambda envelope: order_id.encode() in envelope.body


def with_id(message_id):
    return lambda envelope: envelope.headers.get("cl-message-id") == message_id


def across_sigterm(service, clients):
    """Places a slow order with each client, and stops the service meanwhile. Returns the ids."""
    orders = [new_order() for _ in clients]
    slow_orders = [{**order, "WorkMs": 1500 + 500 * len(clients)} for order in orders]
    with ThreadPoolExecutor(len(clients)) as pool:
        replies = pool.map(place, clients, slow_orders)
        for order in orders:
            service.logged(f'working on an order id="{order["Id"]}"')
        service.process.terminate()
        # It answers only because the work holds the drain open.
        service.await_readiness(503)
        assert list(replies) == orders
    assert service.exit_status() == 0
    return [order["Id"] for order in orders]


# Each makes a body from JSON text.
READABLE = {
    "trailing newline": lambda text: f"{text}\r\n".encode(),
    "UTF-8 with BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
}
UNREADABLE = {
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without BOM": lambda text: text.encode("utf-16-le"),
    "Latin-1": lambda text: text.replace('": "', '": "é').encode("latin-1"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "camelCase": lambda text: text.replace("Id", "id").replace("Quantity", "quantity").encode(),
    "empty": lambda _: b"",
    "null": lambda _: b"null",
    "cut short": lambda text: text[:-1].encode(),
    "two documents": lambda text: f"{text}\n{text}".encode(),
    "encoded twice": lambda text: json.dumps(text).encode(),
    "a batch": lambda text: f"[{text}]".encode(),
    "Python's repr": lambda text: repr(json.loads(text)).encode(),
    "schema registry": lambda text: b"\0\0\0\0\x07" + text.encode(),
}


class Calls:
    """For every client."""

    @cases(
        "changes",
        {
            "plain": {},
            "largest quantity": {"Quantity": MAX_I64},
            "beyond ASCII": {"Id": 'bestilling "æ" 注文 🙂\n'},
        },
    )
    def test_an_order_is_placed_and_read(self, client, changes):
        order = new_order(**changes)
        assert place(client, order) == order
        assert get(client, order["Id"]) == order

    @cases(
        "extra",
        {
            "no work": {"WorkMs": 0},
            "some work": {"WorkMs": 5},
            "null work": {"WorkMs": None},
            "unknown member": {"Note": {"gift": [True]}},
        },
    )
    def test_an_order_may_have_more(self, service, client, extra):
        order = new_order()
        assert place(client, {**order, **extra}) == order
        assert_packed(service, order["Id"])

    def test_an_unknown_order_is_the_applications_fault(self, client):
        expected = Fault("order_not_found", "There is no such order.", False, {})
        assert fault_of(get, client, new_id()) == expected

    @cases(
        ("changes", "key"),
        {
            "zero": ({"Quantity": 0}, "Quantity"),
            "negative": ({"Quantity": -1}, "Quantity"),
            "string": ({"Quantity": "2"}, "Body"),
            "fraction": ({"Quantity": 2.5}, "Body"),
            "whole float": ({"Quantity": 2.0}, "Body"),
            "above i64": ({"Quantity": MAX_I64 + 1}, "Body"),
            "above u64": ({"Quantity": 2**64 + 1}, "Body"),
            "null": ({"Quantity": None}, "Body"),
            "negative work": ({"WorkMs": -1}, "WorkMs"),
            "endless work": ({"WorkMs": MAX_I64}, "WorkMs"),
        },
    )
    def test_an_invalid_order_is_refused_and_not_stored(self, client, changes, key):
        order = new_order(**changes)
        assert_invalid(fault := fault_of(place, client, order), key)
        [member] = changes
        assert member == key or member in fault.details[key]
        assert fault_of(get, client, order["Id"]).code == "order_not_found"

    @cases(
        ("order", "key"),
        {
            "blank id": ({"Id": " \t", "Quantity": 1}, "Id"),
            "long id": ({"Id": "x" * 257, "Quantity": 1}, "Id"),
            "numeric id": ({"Id": 7, "Quantity": 1}, "Body"),
            "no id": ({"Quantity": 1}, "Body"),
            "no quantity": ({"Id": "a"}, "Body"),
        },
    )
    def test_a_bad_or_missing_member_is_refused(self, client, order, key):
        assert_invalid(fault_of(place, client, order), key)
        assert_serves(client)


class RawCalls(Calls):
    """For clients that send the body as bytes."""

    @cases("write", READABLE)
    def test_a_readable_body_is_handled(self, client, write):
        order = new_order()
        assert client.call("PlaceAsync", write(json.dumps(order))) == order

    @cases("write", UNREADABLE)
    def test_an_unreadable_body_is_refused(self, client, write):
        body = write(json.dumps(new_order()))
        assert_invalid(fault_of(client.call, "PlaceAsync", body), "Body")
        assert_serves(client)


class BrokerCalls(RawCalls):
    """For RabbitMQ and Kafka."""

    @pytest.fixture(scope="class")
    @staticmethod
    def parked_events(client):
        return client.dead_letters(EVENT_CHANNEL)

    @pytest.fixture(scope="class")
    @staticmethod
    def parked_requests(client):
        return client.dead_letters(CHANNELS["PlaceAsync"])

    @staticmethod
    def assert_handles_events(service, client):
        client.publish(EVENT_CHANNEL, as_json(Id=(order_id := new_id())))
        assert_packed(service, order_id)

    @staticmethod
    def assert_parked_at_once(letter, category):
        assert letter.headers["cl-dead-letter-category"] == category
        assert int(letter.headers["cl-dead-letter-attempts"]) <= 1
        assert letter.headers["cl-dead-letter-error"]

    def test_the_event_is_published(self, client):
        events, order = client.listen(EVENT_CHANNEL), new_order()
        place(client, order)
        event = events.take(about(order["Id"]))
        assert json.loads(event.body) == {"Id": order["Id"]}
        assert event.headers["cl-contract"] == EVENT
        assert event.headers["cl-message-type"] == "Event"
        assert "cl-method" not in event.headers

    def test_a_poison_event_ends_as_a_dead_letter(self, service, client, parked_events):
        events = client.listen(EVENT_CHANNEL)
        place(client, new_order(Id="poison"))
        event = events.take(about("poison"))
        letter = parked_events.take(with_id(event.headers["cl-message-id"]))
        assert letter.body == event.body
        assert letter.headers["cl-dead-letter-source"] == EVENT_CHANNEL
        assert letter.headers["cl-dead-letter-group"] == f"orders:{EVENT}"
        assert letter.headers["cl-dead-letter-category"] == "attempts-exhausted"
        assert letter.headers["cl-dead-letter-attempts"] == "5"
        assert letter.headers["cl-dead-letter-error-type"] == "cannot_pack"
        self.assert_handles_events(service, client)

    def test_an_event_needs_nothing_but_its_body(self, service, client):
        self.assert_handles_events(service, client)

    def test_a_request_needs_only_an_id_and_a_reply_channel(self, client):
        order = new_order()
        headers = {"cl-message-id": new_id(), "cl-reply-to": client.reply_channel}
        client.send(CHANNELS["PlaceAsync"], Envelope(headers, as_json(**order)))
        assert outcome(client.answer(headers["cl-message-id"])) == order

    def test_a_request_with_nothing_but_its_body_is_parked(self, client, parked_requests):
        order = new_order()
        client.publish(CHANNELS["PlaceAsync"], as_json(**order))
        letter = parked_requests.take(about(order["Id"]))
        self.assert_parked_at_once(letter, "invalid")
        assert "reply" in letter.headers["cl-dead-letter-error"]
        assert fault_of(get, client, order["Id"]).code == "order_not_found"
        assert_serves(client)

    @cases("write", READABLE)
    def test_a_readable_event_is_handled(self, service, client, write):
        client.publish(EVENT_CHANNEL, write(json.dumps({"Id": (order_id := new_id())})))
        assert_packed(service, order_id)

    @cases("write", UNREADABLE)
    def test_an_unreadable_event_is_parked(self, service, client, parked_events, write):
        event = Envelope({"cl-message-id": new_id()}, write(json.dumps({"Id": new_id()})))
        client.send(EVENT_CHANNEL, event)
        letter = parked_events.take(with_id(event.headers["cl-message-id"]))
        assert letter.body == event.body
        self.assert_parked_at_once(letter, "unreadable")
        assert "body" in letter.headers["cl-dead-letter-error"]
        self.assert_handles_events(service, client)

    def test_an_event_of_another_type_is_parked(self, service, client, parked_events):
        event = Envelope({"cl-contract": "Shop.OrderLost"}, as_json(Id=(order_id := new_id())))
        client.send(EVENT_CHANNEL, event)
        self.assert_parked_at_once(parked_events.take(about(order_id)), "unknown")
        self.assert_handles_events(service, client)


class BrokerDrain:
    def test_the_reply_and_the_event_outlast_sigterm(self, service, client):
        events = client.listen(EVENT_CHANNEL)
        [order_id] = across_sigterm(service, [client])
        assert json.loads(events.take(about(order_id)).body) == {"Id": order_id}
