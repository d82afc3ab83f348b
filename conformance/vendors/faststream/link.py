"""The connection to the suite: one JSON value a line."""

import json
import socket
from contextlib import suppress
from typing import Any

Json = dict[str, Any]


class Link:
    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        self._socket = socket.create_connection((host, int(port)))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lines = self._socket.makefile("rb")

    def read(self) -> Json | None:
        """The next value, or None once the suite has hung up."""
        with suppress(ConnectionError):
            if line := self._lines.readline():
                value: Json = json.loads(line)
                return value
        return None

    def write(self, value: Json) -> None:
        # If the suite has hung up, the reader notices and ends the process.
        with suppress(ConnectionError):
            self._socket.sendall(json.dumps(value).encode() + b"\n")

    def report(self, report: str, **members: object) -> None:
        self.write({"report": report, **members})
