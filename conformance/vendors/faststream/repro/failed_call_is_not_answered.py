"""The caller of a handler that raises hears nothing until its own timeout."""

import asyncio

from _rig import NAME, URI, run
from faststream.rabbit import RabbitBroker, RabbitQueue


async def observe() -> bool:
    broker = RabbitBroker(URI)
    failed = asyncio.Event()

    @broker.subscriber(RabbitQueue(NAME, durable=True))
    async def handle(body: str) -> str:
        failed.set()
        raise RuntimeError(body)

    await broker.start()
    try:
        await broker.request("fail", NAME, timeout=3)
    except TimeoutError:
        print(f"the handler raised={failed.is_set()}; the call ended at its timeout of 3 s")
        return failed.is_set()
    return False


run(observe)
