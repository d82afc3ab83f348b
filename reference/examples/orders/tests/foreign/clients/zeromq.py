"""ZeroMQ, with pyzmq."""

from typing import Any

import zmq

from clients.wire import (
    CHANNELS,
    PATIENCE,
    Envelope,
    decode,
    encode,
    new_reply_channel,
    outcome,
    request_headers,
)


class ZeroMq:
    def __init__(self, endpoints: str, **socket_options: int | bytes) -> None:
        self.router, self.publisher = (f"tcp://{address}" for address in endpoints.split(","))
        self.context = zmq.Context()
        self.context.linger = 0
        self.context.rcvtimeo = self.context.sndtimeo = int(PATIENCE * 1000)
        self.reply_channel = new_reply_channel()
        self.dealer = self.context.socket(zmq.DEALER)
        for name, value in socket_options.items():
            setattr(self.dealer, name, value)
        self.dealer.connect(self.router)

    def request(self, method: str, body: bytes) -> Envelope:
        return Envelope({**request_headers(method), "cl-reply-to": self.reply_channel}, body)

    def exchange(self, channel: str, request: Envelope) -> Envelope:
        self.dealer.send_multipart([channel.encode(), encode(request)])
        reply_channel, frame = self.dealer.recv_multipart()
        answer = decode(frame)
        # Nothing is delivered twice here, so any other answer is one that should not have come.
        expected = (self.reply_channel, request.headers.get("cl-message-id"))
        if (reply_channel.decode(), answer.headers.get("cl-correlation-id")) != expected:
            raise ValueError(f"the answer to another request: {answer}")
        return answer

    def call(self, method: str, body: bytes) -> Any:
        return outcome(self.exchange(CHANNELS[method], self.request(method, body)))

    def close(self) -> None:
        self.context.destroy()
