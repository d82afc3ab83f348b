import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import checks
from checks import as_json, assert_invalid, assert_serves, cases, fault_of, get, new_order, place
from clients.rest import Rest


def flags():
    return ["--drain-timeout", "50ms"]


def connect(service):
    return Rest(service.address("HTTP"))


class TestCalls(checks.RawCalls):
    def test_the_plainest_call_works(self, client):
        response = client.curl("/api/orders.place", "-d", '{"Id":"a","Quantity":1}')
        assert (response.status, response.body) == (200, b'{"Id":"a","Quantity":1}')

    @cases(
        "options",
        {
            "JSON with a charset": ["-H", "Content-Type: application/json; charset=utf-8"],
            "text": ["-H", "Content-Type: text/plain"],
            "no content type": ["-H", "Content-Type:"],
            "chunked": ["-H", "Transfer-Encoding: chunked"],
            "expects 100": ["-H", "Expect: 100-continue"],
            "accepts gzip": ["-H", "Accept-Encoding: gzip"],
            "HTTP/1.0": ["--http1.0"],
            "offers to upgrade": ["-H", "Connection: Upgrade", "-H", "Upgrade: h2c"],
            "blank headers": ["-H", "cl-method;", "-H", "cl-deadline;"],
            "unreadable deadline": ["-H", "CL-Deadline: tomorrow"],
            "Latin-1 header": ["-H", "X-User: Ren\udce9"],
        },
    )
    def test_a_request_is_handled(self, client, options):
        order = new_order()
        assert client.post("PlaceAsync", as_json(**order), *options).outcome() == order

    @cases("options", {"form": ["-d", "Id=a&Quantity=1"], "multipart": ["-F", "Id=a"]})
    def test_a_form_is_refused(self, client, options):
        response = client.curl("/api/orders.place", *options)
        assert response.status == 400
        assert_invalid(fault_of(response.outcome), "Body")
        assert_serves(client)

    def test_an_array_is_no_order(self, client):
        assert_invalid(fault_of(client.call, "PlaceAsync", b'["row", 2, 0]'), "Body")

    def test_a_gzip_content_encoding_is_refused(self, client):
        body = gzip.compress(as_json(**new_order()))
        response = client.post("PlaceAsync", body, "-H", "Content-Encoding: gzip")
        assert_invalid(fault_of(response.outcome), "Body")
        assert_serves(client)

    @cases(
        ("options", "status", "code"),
        {
            "PUT": (["-X", "PUT"], 404, "route_not_found"),
            "another method": (["-H", "cl-method: GetAsync"], 404, "route_not_found"),
            "late": (["-H", "cl-deadline: 2020-01-02T03:04:05Z"], 504, "deadline_exceeded"),
        },
    )
    def test_a_request_is_turned_away(self, client, options, status, code):
        order = new_order()
        response = client.post("PlaceAsync", as_json(**order), *options)
        assert (response.status, fault_of(response.outcome).code) == (status, code)
        assert fault_of(get, client, order["Id"]).code == "order_not_found"

    def test_a_body_over_the_limit_is_refused(self, client):
        response = client.post("PlaceAsync", b" " * (10 << 20) + as_json(**new_order()))
        assert (response.status, fault_of(response.outcome).code) == (413, "request_body_too_large")
        assert_serves(client)

    def test_a_poison_event_is_parked_in_memory(self, service, client):
        place(client, new_order(Id="poison"))
        service.logged("event_id=1400")
        place(client, order := new_order())
        checks.assert_packed(service, order["Id"])


class TestHangingUp:
    def test_the_work_stops_and_the_order_is_not_stored(self, service, client):
        order = new_order(WorkMs=3_600_000)
        with subprocess.Popen(client.command("/api/orders.place", "-d", json.dumps(order))) as curl:
            service.logged("working on an order")
            curl.kill()
        service.logged("event_id=1201")
        assert fault_of(get, client, order["Id"]).code == "order_not_found"


class TestDrainTimeout:
    def test_longer_work_is_cancelled(self, service, client):
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(place, client, new_order(WorkMs=20_000))
            service.logged("working on an order")
            service.process.terminate()
            fault = fault_of(reply.result)
        assert (fault.code, fault.retryable) == ("operation_cancelled", True)
        assert service.exit_status() == 0
