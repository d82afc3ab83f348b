"""A handler is cancelled by closing its channel, so a success after that is not acknowledged."""

import asyncio

from _rig import NAME, URI, run, waiting_in
from faststream.rabbit import RabbitBroker, RabbitQueue


async def observe() -> bool:
    broker = RabbitBroker(URI, graceful_timeout=0.1)
    entered, succeeded = asyncio.Event(), asyncio.Event()

    @broker.subscriber(RabbitQueue(NAME, durable=True))
    async def handle(body: str) -> None:
        entered.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            succeeded.set()

    await broker.start()
    await broker.publish("work", NAME)
    await entered.wait()
    await broker.stop()
    await succeeded.wait()
    queued = await waiting_in(NAME, expecting=1)
    print(f"the handler returned normally when cancelled; still queued={queued}")
    return queued == 1


run(observe)
