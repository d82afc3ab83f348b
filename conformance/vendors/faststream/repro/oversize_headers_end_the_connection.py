"""Headers that exceed a frame are sent. The broker hangs up, and running work is repeated."""

import asyncio

from _rig import NAME, URI, Held, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI, reconnect_interval=0.1)
    held = Held(broker)
    await broker.start()
    await broker.publish("innocent", NAME)
    await held.entered.get()
    send = broker.publish("large", NAME, headers={"x-padding": "x" * 200_000})
    (outcome,) = await asyncio.gather(send, return_exceptions=True)
    again = await held.entered.get()
    print(f"the send ended with {type(outcome).__name__}; the next delivery was `{again}`")
    return again == "innocent"


run(observe)
