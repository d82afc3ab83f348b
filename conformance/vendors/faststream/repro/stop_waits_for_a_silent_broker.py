"""`graceful_timeout` does not bound the part of a stop that talks to the broker."""

import asyncio

from _rig import Held, Relay, ends_within, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    relay = Relay()
    broker = RabbitBroker(await relay.open(), graceful_timeout=0.4)
    Held(broker)
    await broker.start()
    relay.silent = True
    stopped = await ends_within(6, asyncio.create_task(broker.stop()))
    print(f"graceful_timeout=0.4: after 6 s the stop has returned={stopped}")
    return not stopped


run(observe)
