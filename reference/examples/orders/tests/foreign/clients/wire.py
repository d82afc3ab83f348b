"""What all transports have in common: names, envelopes, faults and the binary frame."""

import io
import json
import struct
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

CONTRACT = "Shop.IOrders"
CHANNELS = {"GetAsync": "orders.get", "PlaceAsync": "orders.place"}
EVENT = "Shop.OrderPlaced"
EVENT_CHANNEL = "anyprotocol.event.order-placed"

PATIENCE = 30.0
"""The longest wait for anything, in seconds."""

T = TypeVar("T")


@dataclass
class Envelope:
    headers: dict[str, str]
    body: bytes


@dataclass
class Fault(Exception):
    code: str
    message: str
    retryable: bool
    details: dict[str, str]

    @classmethod
    def from_camel_case(cls, fault: Any, message: str) -> "Fault":
        details = {detail["key"]: detail["message"] for detail in fault.get("details", [])}
        return cls(fault["code"], message, fault["retryable"], details)


class Client(Protocol):
    def call(self, method: str, body: bytes) -> Any:
        """Returns the reply, or raises the fault."""

    def close(self) -> None: ...


def new_id() -> str:
    return uuid.uuid4().hex


def new_reply_channel() -> str:
    return f"_anyprotocol.reply.{new_id()}"


def request_headers(method: str) -> dict[str, str]:
    return {
        "cl-message-id": new_id(),
        "cl-contract": CONTRACT,
        "cl-method": method,
        "cl-message-type": "Request",
    }


def outcome(answer: Envelope) -> Any:
    """Returns the reply in an answer, or raises its fault."""
    body = json.loads(answer.body)
    match answer.headers["cl-message-type"]:
        case "Response":
            return body
        case "Fault":
            details = {detail["Key"]: detail["Message"] for detail in body["Details"] or []}
            raise Fault(body["Code"], body["Message"], body["Retryable"], details)
        case other:
            raise ValueError(f"an answer of type {other}")


def encode(envelope: Envelope) -> bytes:
    texts = [text.encode() for header in envelope.headers.items() for text in header]
    fields = (struct.pack("<i", len(field)) + field for field in [*texts, envelope.body])
    return b"CLNK\x01" + struct.pack("<i", len(envelope.headers)) + b"".join(fields)


def decode(frame: bytes) -> Envelope:
    rest = io.BytesIO(frame)

    def read(length: int) -> bytes:
        if len(field := rest.read(length)) != length:
            raise ValueError("the frame is cut short")
        return field

    def number() -> int:
        return int.from_bytes(read(4), "little", signed=True)

    def text() -> str:
        return read(number()).decode()

    if read(5) != b"CLNK\x01":
        raise ValueError("not a binary frame")
    headers = {text().lower(): text() for _ in range(number())}
    body = read(number())
    if rest.read():
        raise ValueError("the frame has bytes left over")
    return Envelope(headers, body)


def poll(what: str, attempt: Callable[[], T | None], patience: float = PATIENCE) -> T:
    """Returns the first result that is not None."""
    deadline = time.monotonic() + patience
    while (result := attempt()) is None:
        if time.monotonic() > deadline:
            raise TimeoutError(f"never came: {what}")
        time.sleep(0.005)
    return result
