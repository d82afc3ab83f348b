"""Each call first subscribes to its reply and awaits the answer to that, beyond its timeout."""

import asyncio

from _rig import NAME, Relay, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    relay = Relay()
    caller = RabbitBroker(await relay.open())
    await caller.start()
    relay.silent = True
    call = asyncio.create_task(caller.request("work", NAME, timeout=0.5))
    await asyncio.wait([call], timeout=3)
    print(f"timeout=0.5: after 3 s of silence the call has ended={call.done()}")
    return not call.done()


run(observe)
