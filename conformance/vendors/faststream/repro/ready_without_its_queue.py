"""`ping` stays true while a subscriber cannot get its queue back."""

import asyncio

import aio_pika
from _rig import NAME, URI, Held, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    # The long interval lets the operator take the name before the queue is declared again.
    broker = RabbitBroker(URI, reconnect_interval=2)
    Held(broker)
    await broker.start()
    async with await aio_pika.connect(URI) as connection:
        operator = await connection.channel()
        await operator.queue_delete(NAME)
        usurper = await operator.declare_queue(NAME, exclusive=True)
        await asyncio.sleep(5)
        consumers = (await usurper.declare()).consumer_count
        ready = await broker.ping(1)
    print(f"5 s after the queue was replaced: consumers={consumers}, ping={ready}")
    return ready and consumers == 0


run(observe)
