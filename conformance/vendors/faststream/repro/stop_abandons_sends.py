"""A stop does not wait for sends that are under way outside handlers. They end in errors."""

import asyncio

from _rig import NAME, URI, run
from faststream.rabbit import RabbitBroker, RabbitQueue


async def observe() -> bool:
    broker = RabbitBroker(URI)
    await broker.start()
    await broker.declare_queue(RabbitQueue(NAME, durable=True))
    sends = [
        asyncio.create_task(broker.publish("x" * 10_000, NAME, persist=True)) for _ in range(50)
    ]
    await asyncio.sleep(0)  # Lets each of them begin.
    await broker.stop()
    outcomes = await asyncio.gather(*sends, return_exceptions=True)
    failed = sum(isinstance(outcome, BaseException) for outcome in outcomes)
    print(f"of 50 sends begun before the stop, {failed} failed")
    return failed > 0


run(observe)
