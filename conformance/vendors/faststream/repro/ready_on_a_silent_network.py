"""`ping` sends nothing, so it stays true while the network drops everything."""

import asyncio

from _rig import Relay, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    relay = Relay()
    broker = RabbitBroker(await relay.open())
    await broker.start()
    relay.silent = True
    await asyncio.sleep(6)
    ready = await broker.ping(1)
    print(f"after 6 s of silence: ping={ready}")
    return ready


run(observe)
