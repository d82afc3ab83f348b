"""A stop cancels its consumer last. Until then it takes new messages and leaves them unhandled."""

import asyncio

from _rig import DEAD, NAME, URI, Held, ends_within, parking_queue, run, waiting_in
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI)
    held = Held(broker, await parking_queue(broker, attempts=1))
    await broker.start()
    await broker.publish("admitted", NAME)
    await held.entered.get()
    stop = asyncio.create_task(broker.stop())
    await ends_within(0.5, stop)
    await broker.publish("late", NAME)
    queued = await waiting_in(NAME, expecting=1)
    print(f"sent during the drain: handled={not held.entered.empty()}, left for replicas={queued}")
    held.release.set()
    await stop
    parked = await waiting_in(DEAD, expecting=1)
    print(f"after the stop, with one attempt allowed: dead letters={parked}")
    return held.entered.empty() and queued == 0 and parked == 1


run(observe)
