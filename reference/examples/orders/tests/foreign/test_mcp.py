import json

import pytest

import checks
from checks import assert_serves, cases, fault_of, new_id
from clients.mcp import Mcp, outcome


def flags():
    return []


def connect(service):
    return Mcp(service.address("HTTP"))


class TestCalls(checks.Calls):
    def test_both_methods_are_tools(self, client):
        tools = {tool.name: tool for tool in client.run(lambda it: it.list_tools()).tools}
        assert sorted(tools) == ["orders_get", "orders_place"]
        assert tools["orders_get"].annotations.read_only_hint
        place = tools["orders_place"]
        assert not place.annotations.read_only_hint
        assert sorted(place.input_schema["properties"]) == ["id", "quantity", "workMs"]
        assert sorted(place.input_schema["required"]) == ["id", "quantity"]
        assert sorted(place.output_schema["properties"]) == ["id", "quantity"]

    @pytest.mark.parametrize("mode", ["auto", "legacy"])
    def test_a_result_is_in_camel_case_and_also_text(self, service, mode):
        order = {"id": new_id(), "quantity": 2}
        result = Mcp(service.address("HTTP"), mode).call_tool("orders_place", order)
        assert outcome(result) == json.loads(result.content[0].text) == order

    def test_a_fault_is_also_text(self, client):
        result = client.call_tool("orders_place", {"id": "a", "quantity": 0})
        summary, detail = result.content[0].text.splitlines()
        assert summary == "validation_failed: Request validation failed."
        assert "Quantity" in detail

    @cases(
        ("tool", "arguments", "code"),
        {
            "unknown tool": ("orders_cancel", {"id": "a"}, "tool_not_found"),
            "no arguments": ("orders_get", None, "validation_failed"),
            "wrapped arguments": ("orders_get", {"request": {"id": "a"}}, "validation_failed"),
        },
    )
    def test_a_call_is_refused(self, client, tool, arguments, code):
        assert fault_of(outcome, client.call_tool(tool, arguments)).code == code
        assert_serves(client)

    def test_headers_travel_in_meta(self, client):
        meta = {"busproof/headers": {"cl-deadline": "2020-01-02T03:04:05Z"}}
        result = client.run(lambda it: it.call_tool("orders_get", {"id": "a"}, meta=meta))
        assert fault_of(outcome, result).code == "deadline_exceeded"


class TestDrain:
    def test_the_reply_outlasts_sigterm(self, service, client):
        checks.across_sigterm(service, [client])
