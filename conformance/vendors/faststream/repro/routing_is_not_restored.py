"""Nothing notices a deleted binding: `ping` is true, and events are confirmed and dropped."""

import asyncio

import aio_pika
from _rig import NAME, URI, run
from faststream.rabbit import RabbitBroker, RabbitExchange, RabbitQueue


async def observe() -> bool:
    broker, exchange = RabbitBroker(URI, reconnect_interval=0.1), RabbitExchange(NAME, durable=True)
    handled: asyncio.Queue[str] = asyncio.Queue()

    @broker.subscriber(RabbitQueue(NAME, durable=True), exchange)
    async def handle(body: str) -> None:
        handled.put_nowait(body)

    await broker.start()
    await broker.publish("before", NAME, exchange)
    await handled.get()
    async with await aio_pika.connect(URI) as operator:
        queue = await (await operator.channel()).get_queue(NAME)
        await queue.unbind(NAME, NAME)
    await asyncio.sleep(2)
    ready = await broker.ping(1)
    await broker.publish("after", NAME, exchange, mandatory=False)
    await asyncio.sleep(2)
    print(f"2 s after the unbinding: ping={ready}; an event was handled={not handled.empty()}")
    return ready and handled.empty()


run(observe)
