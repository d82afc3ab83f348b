import grpc
import pytest
from google.protobuf.wrappers_pb2 import BytesValue
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

import checks
from checks import as_json, assert_serves, cases, fault_of, new_order
from clients.grpc import Grpc
from clients.wire import PATIENCE, Envelope, decode, encode, outcome, request_headers
from service import ANY_PORT

Status = grpc.StatusCode


def flags():
    return ["--grpc", ANY_PORT]


def connect(service):
    return Grpc(service.address("gRPC"))


def frame(order):
    return encode(Envelope(request_headers("PlaceAsync"), as_json(**order)))


def error_of(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        call(*arguments, **options)
    return raised.value


class TestCalls(checks.RawCalls):
    @pytest.mark.parametrize("name", ["", "anyprotocol.Transport", "live"])
    def test_it_is_healthy(self, client, name):
        assert client.health(name) == "SERVING"

    def test_the_health_of_another_service_is_not_found(self, client):
        assert error_of(client.health, "Shop.IStock").code() == Status.NOT_FOUND

    @cases(
        "headers",
        {
            "only the channel": {"cl-channel": "orders.place"},
            "other cases": {"CL-Channel": "orders.place", "CL-Message-Type": "request"},
            "numeric type": {"cl-channel": "orders.place", "cl-message-type": "1"},
            "blank values": {"cl-channel": "orders.place", "cl-method": "", "cl-deadline": " "},
        },
    )
    def test_a_request_is_handled(self, client, headers):
        order = new_order()
        assert outcome(client.exchange(Envelope(headers, as_json(**order)))) == order

    def test_headers_in_the_metadata_name_no_method(self, client):
        bare = encode(Envelope({}, as_json(**new_order())))
        metadata = list(request_headers("PlaceAsync").items())
        answer = decode(client.unary(bare, timeout=PATIENCE, metadata=metadata))
        assert fault_of(outcome, answer).code == "route_not_found"
        assert_serves(client)

    @cases(
        "spoil",
        {
            "in protobuf": lambda frame: BytesValue(value=frame).SerializeToString(),
            "bare JSON": lambda frame: decode(frame).body,
            "empty": lambda _: b"",
            "cut short": lambda frame: frame[:-1],
            "bytes left over": lambda frame: frame + b"\n",
            "another version": lambda frame: b"CLNK\x02" + frame[5:],
            "repeated header": lambda _: encode(Envelope({"a": "1", "A": "2"}, b"{}")),
        },
    )
    def test_a_bad_frame_is_refused(self, client, spoil):
        error = error_of(client.unary, spoil(frame(new_order())), timeout=PATIENCE)
        assert error.code() == Status.INVALID_ARGUMENT
        assert error.details()
        assert dict(error.trailing_metadata())["cl-fault-code"] == "validation_failed"
        assert_serves(client)

    def test_grpcs_own_compression_is_refused(self, client):
        message = frame(new_order(Note="x" * 1000))
        error = error_of(client.unary, message, timeout=PATIENCE, compression=grpc.Compression.Gzip)
        assert error.code() == Status.UNIMPLEMENTED
        assert "compression" in error.details()
        assert_serves(client)

    def test_a_message_over_the_limit_is_refused(self, client):
        error = error_of(client.unary, frame(new_order(Note="x" * (4 << 20))), timeout=PATIENCE)
        assert error.code() == Status.RESOURCE_EXHAUSTED
        assert_serves(client)

    def test_a_request_is_no_stream(self, client):
        stream = client.channel.unary_stream("/anyprotocol.Transport/ServerStream")
        [answer] = stream(frame(new_order()), timeout=PATIENCE)
        assert fault_of(outcome, decode(answer)).code == "route_not_found"


class TestCancelling:
    def test_the_work_stops_and_the_order_is_not_stored(self, service, client):
        order = new_order(WorkMs=3_600_000)
        call = client.unary.future(frame(order))
        service.logged("working on an order")
        call.cancel()
        service.logged("event_id=1201")
        assert fault_of(checks.get, client, order["Id"]).code == "order_not_found"


class TestDrain:
    def test_the_reply_outlasts_sigterm_and_a_watcher_is_told(self, service, client):
        watch = HealthStub(client.channel).Watch(HealthCheckRequest(), timeout=PATIENCE)
        assert next(watch).status == HealthCheckResponse.SERVING
        checks.across_sigterm(service, [client])
        assert next(watch).status == HealthCheckResponse.NOT_SERVING
        # Without a broker the event ends with the process, and the stop says so.
        assert "undelivered: 1" in service.log()
