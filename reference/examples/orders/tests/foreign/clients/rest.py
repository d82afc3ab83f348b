"""REST, with the curl program."""

import json
import subprocess
from dataclasses import dataclass
from typing import Any

from clients.wire import CHANNELS, PATIENCE, Fault


@dataclass
class Response:
    status: int
    content_type: str
    body: bytes

    def outcome(self) -> Any:
        """Returns the reply, or raises the fault."""
        match self.status, self.content_type.partition(";")[0]:
            case 200, "application/json":
                return json.loads(self.body)
            case _, "application/problem+json":
                problem = json.loads(self.body)
                raise Fault.from_camel_case(problem, problem["detail"])
            case _:
                raise ValueError(f"neither a reply nor a fault: {self}")


class Rest:
    def __init__(self, address: str) -> None:
        self.address = address

    def command(self, path: str, *options: str) -> list[str]:
        unconfigured = ["curl", "--disable", "--noproxy", "*", "--silent", "--show-error"]
        return [*unconfigured, "--max-time", str(PATIENCE), *options, self.address + path]

    def curl(self, path: str, *options: str, stdin: bytes = b"") -> Response:
        command = self.command(path, "--write-out", r"\n%{http_code} %{content_type}", *options)
        output = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
        body, _, summary = output.rpartition(b"\n")
        status, _, content_type = summary.decode().partition(" ")
        return Response(int(status), content_type, body)

    def post(self, method: str, body: bytes, *options: str) -> Response:
        return self.curl(f"/api/{CHANNELS[method]}", "--data-binary", "@-", *options, stdin=body)

    def call(self, method: str, body: bytes) -> Any:
        return self.post(method, body).outcome()

    def close(self) -> None:
        """Each call has ended with its process."""
