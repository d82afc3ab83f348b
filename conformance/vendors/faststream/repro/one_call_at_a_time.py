"""A broker sends no request until its previous one is over, and only then starts its timeout."""

import asyncio

from _rig import NAME, URI, Held, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    server, caller = RabbitBroker(URI), RabbitBroker(URI)
    held = Held(server)
    await server.start()
    await caller.start()
    first = asyncio.create_task(caller.request("first", NAME, timeout=30))
    await held.entered.get()
    second = asyncio.create_task(caller.request("second", NAME, timeout=0.5))
    await asyncio.wait([first, second], timeout=3)
    print(f"3 s after a second call with timeout=0.5: delivered={not held.entered.empty()}")
    print(f"it has ended={second.done()}")
    return held.entered.empty() and not second.done()


run(observe)
