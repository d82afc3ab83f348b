"""`ping` stays true while a stop waits for a handler."""

import asyncio

from _rig import NAME, URI, Held, ends_within, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI)
    held = Held(broker)
    await broker.start()
    await broker.publish("work", NAME)
    await held.entered.get()
    stopped = await ends_within(3, asyncio.create_task(broker.stop()))
    ready = broker.running and await broker.ping(1)
    print(f"3 s into the stop: returned={stopped}, running and ping={ready}")
    return ready and not stopped


run(observe)
