"""What the repros share: names to clean up, a relay for outages, and a handler that waits."""

import asyncio
import logging
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn
from uuid import uuid4

import aio_pika
from faststream import AckPolicy
from faststream.rabbit import Channel, QueueType, RabbitBroker, RabbitQueue
from yarl import URL

URI = os.environ.get("ANYPROTOCOL_RABBITMQ_URI") or sys.exit("set ANYPROTOCOL_RABBITMQ_URI")
NAME = f"repro-{uuid4().hex}"
DEAD = f"{NAME}.dead"


def run(observe: Callable[[], Awaitable[bool]]) -> NoReturn:
    """Exits with 0 only if `observe` saw the behaviour. It waits for no task that is stuck."""
    logging.disable(logging.CRITICAL)

    async def main() -> None:
        try:
            seen = await asyncio.wait_for(observe(), 40)
        finally:
            async with await aio_pika.connect(URI) as connection:
                channel = await connection.channel()
                await channel.queue_delete(NAME)
                await channel.queue_delete(DEAD)
                await channel.exchange_delete(NAME)
        print("observed" if seen else "NOT observed", flush=True)
        os._exit(0 if seen else 1)

    asyncio.new_event_loop().run_until_complete(main())
    raise AssertionError("unreachable")


async def waiting_in(queue: str, *, expecting: int) -> int:
    """The length of a queue, once it is the expected one or 3 s have passed."""
    async with await aio_pika.connect(URI) as connection:
        channel = await connection.channel()
        for _ in range(30):
            declared = await channel.declare_queue(queue, passive=True)
            if (count := declared.declaration_result.message_count or 0) == expecting:
                break
            await asyncio.sleep(0.1)
    return count


async def ends_within(seconds: float, work: asyncio.Future[None]) -> bool:
    done, _ = await asyncio.wait([work], timeout=seconds)
    return bool(done)


async def parking_queue(broker: RabbitBroker, attempts: int) -> RabbitQueue:
    """A queue that RabbitMQ dead-letters from after so many deliveries."""
    await broker.connect()
    await broker.declare_queue(RabbitQueue(DEAD, QueueType.QUORUM, durable=True))
    return RabbitQueue(
        NAME,
        QueueType.QUORUM,
        durable=True,
        arguments={
            "x-delivery-limit": attempts - 1,
            "x-dead-letter-exchange": "",
            "x-dead-letter-routing-key": DEAD,
            "x-dead-letter-strategy": "at-least-once",
            "x-overflow": "reject-publish",
        },
    )


class Held:
    """A subscriber whose handler waits to be released, and raises if the body is `fail`."""

    def __init__(
        self, broker: RabbitBroker, queue: RabbitQueue | None = None, prefetch: int = 4
    ) -> None:
        self.entered: asyncio.Queue[str] = asyncio.Queue()
        self.release = asyncio.Event()

        @broker.subscriber(
            queue or RabbitQueue(NAME, durable=True),
            channel=Channel(prefetch_count=prefetch),
            ack_policy=AckPolicy.NACK_ON_ERROR,
        )
        async def handle(body: str) -> str:
            self.entered.put_nowait(body)
            await self.release.wait()
            if body == "fail":
                raise RuntimeError(body)
            return body


class Relay:
    """Forwards TCP to the broker, until it is told to drop everything or to cut."""

    def __init__(self) -> None:
        self.silent = False
        self._writers: list[asyncio.StreamWriter] = []

    async def open(self) -> str:
        self.server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        port = self.server.sockets[0].getsockname()[1]
        return str(URL(URI).with_host("127.0.0.1").with_port(port))

    def cut(self) -> None:
        while self._writers:
            self._writers.pop().transport.abort()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        broker = URL(URI)
        answers, upstream = await asyncio.open_connection(broker.host, broker.port or 5672)
        self._writers += [writer, upstream]
        await asyncio.gather(self._copy(reader, upstream), self._copy(answers, writer))

    async def _copy(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while data := await source.read(65536):
                if not self.silent:
                    sink.write(data)
        sink.close()
