"""The broker answers an oversize send by closing what it came on, so running work is repeated."""

import asyncio

from _rig import NAME, URI, run
from faststream.rabbit import RabbitBroker, RabbitQueue


async def observe() -> bool:
    broker = RabbitBroker(URI, reconnect_interval=0.1)
    entered: asyncio.Queue[str] = asyncio.Queue()

    @broker.subscriber(RabbitQueue(NAME, durable=True))
    async def handle(body: str) -> None:
        entered.put_nowait(body)
        await asyncio.Event().wait()

    await broker.start()
    await broker.publish("innocent", NAME)
    await entered.get()
    for part, body, header in [("body", 17_000_000, 0), ("headers", 1, 200_000)]:
        send = broker.publish("x" * body, NAME, headers={"x-padding": "x" * header})
        (outcome,) = await asyncio.gather(send, return_exceptions=True)
        again = await entered.get()
        print(f"oversize {part}: {type(outcome).__name__}; the next delivery was `{again[:20]}`")
        if again != "innocent":
            return False
        await asyncio.sleep(0.5)  # Lets the channel finish reopening.
    return True


run(observe)
