"""MCP, with the official client."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from mcp import Client
from mcp.types import CallToolResult

from clients.wire import PATIENCE, Fault

TOOLS = {"GetAsync": "orders_get", "PlaceAsync": "orders_place"}

T = TypeVar("T")


def outcome(result: CallToolResult) -> Any:
    """Returns the reply, or raises the fault."""
    content: Any = result.structured_content
    if result.is_error:
        raise Fault.from_camel_case(content["error"], content["error"]["message"])
    return content


class Mcp:
    def __init__(self, address: str, mode: str = "auto") -> None:
        self.url = f"http://{address}/mcp"
        self.mode = mode

    def run(self, action: Callable[[Client], Awaitable[T]]) -> T:
        async def connected() -> T:
            async with Client(self.url, mode=self.mode, read_timeout_seconds=PATIENCE) as client:
                # Or the client would ask after a call, to check its result, when a draining
                # service may have gone.
                await client.list_tools()
                return await action(client)

        return asyncio.run(connected())

    def call_tool(self, name: str, arguments: dict[str, Any] | None) -> CallToolResult:
        return self.run(lambda client: client.call_tool(name, arguments))

    def call(self, method: str, body: bytes) -> Any:
        """Takes and returns the member names that the other transports have."""
        arguments = {name[0].lower() + name[1:]: value for name, value in json.loads(body).items()}
        reply = outcome(self.call_tool(TOOLS[method], arguments))
        return {name[0].upper() + name[1:]: value for name, value in reply.items()}

    def close(self) -> None:
        """Each call has closed its own connection."""
