"""`publish(timeout=...)` does not bound the wait for a confirmation."""

import asyncio

from _rig import NAME, Relay, run
from faststream.rabbit import RabbitBroker, RabbitQueue


async def observe() -> bool:
    relay = Relay()
    broker = RabbitBroker(await relay.open())
    await broker.start()
    await broker.declare_queue(RabbitQueue(NAME, durable=True))
    relay.silent = True
    send = asyncio.create_task(broker.publish("work", NAME, timeout=0.5))
    await asyncio.wait([send], timeout=5)
    print(f"timeout=0.5: after 5 s the send has ended={send.done()}")
    return not send.done()


run(observe)
