"""`NACK_ON_ERROR` retries at once, and `ping` says nothing of a message that keeps failing."""

import asyncio

from _rig import NAME, URI, Held, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI)
    held = Held(broker)
    held.release.set()
    await broker.start()
    await broker.publish("fail", NAME)
    await asyncio.sleep(2)
    ready = await broker.ping(1)
    print(f"attempts in 2 s: {held.entered.qsize()}; ping={ready}")
    return ready and held.entered.qsize() > 20


run(observe)
