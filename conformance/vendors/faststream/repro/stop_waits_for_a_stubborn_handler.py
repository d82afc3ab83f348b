"""After `graceful_timeout` a stop cancels the handler, and can then wait for it without a limit."""

import asyncio

from _rig import NAME, URI, ends_within, run
from faststream.rabbit import RabbitBroker, RabbitQueue


async def observe() -> bool:
    # In a race within aiormq, a stop sometimes returns at once instead. It reports nothing then.
    for _ in range(8):
        if await stop_hangs():
            return True
    return False


async def stop_hangs() -> bool:
    broker = RabbitBroker(URI, graceful_timeout=0.2)
    entered = asyncio.Event()

    @broker.subscriber(RabbitQueue(NAME, durable=True))
    async def handle(body: str) -> None:
        entered.set()
        while True:
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                print("the handler ignores a cancellation")

    await broker.start()
    await broker.publish("work", NAME)
    await entered.wait()
    stopped = await ends_within(6, asyncio.create_task(broker.stop()))
    print(f"graceful_timeout=0.2: within 6 s the stop returned={stopped}")
    return not stopped


run(observe)
