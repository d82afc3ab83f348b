"""Every delivery gets a handler at once: nothing is ever fetched and not begun."""

import asyncio

from _rig import NAME, URI, Held, run, waiting_in
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI)
    held = Held(broker, prefetch=3)
    await broker.start()
    for number in range(10):
        await broker.publish(f"work {number}", NAME)
    queued = await waiting_in(NAME, expecting=7)
    await asyncio.sleep(0.5)
    print(f"prefetch_count=3: handlers running={held.entered.qsize()}, queued={queued}")
    return held.entered.qsize() == 3 and queued == 7


run(observe)
