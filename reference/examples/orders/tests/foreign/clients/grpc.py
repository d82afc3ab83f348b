"""gRPC, with grpcio."""

from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from clients.wire import PATIENCE, Envelope, decode, encode, outcome, request_headers


class Grpc:
    def __init__(self, address: str) -> None:
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        # Without serializers, grpcio passes bytes through.
        self.unary: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self.channel.unary_unary(
            "/anyprotocol.Transport/Unary"
        )

    def exchange(self, request: Envelope) -> Envelope:
        return decode(self.unary(encode(request), timeout=PATIENCE))

    def call(self, method: str, body: bytes) -> Any:
        return outcome(self.exchange(Envelope(request_headers(method), body)))

    def health(self, service: str) -> str:
        check = self.channel.unary_unary(
            "/grpc.health.v1.Health/Check",
            HealthCheckRequest.SerializeToString,
            HealthCheckResponse.FromString,
        )
        answer = check(HealthCheckRequest(service=service), timeout=PATIENCE)
        return HealthCheckResponse.ServingStatus.Name(answer.status)

    def close(self) -> None:
        self.channel.close()
