"""A deleted dead-letter queue is not declared again, and `ping` stays true."""

import aio_pika
from _rig import DEAD, NAME, URI, Held, parking_queue, run, waiting_in
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI, reconnect_interval=0.1)
    held = Held(broker, await parking_queue(broker, attempts=1))
    held.release.set()
    await broker.start()
    async with await aio_pika.connect(URI) as connection:
        operator = await connection.channel()
        await operator.queue_delete(DEAD)
        await broker.publish("fail", NAME)
        await held.entered.get()
        queued = await waiting_in(NAME, expecting=1)
        ready = await broker.ping(1)
        print(f"3 s after the last attempt: ping={ready}, visible in its queue={queued}")
        try:
            await operator.get_queue(DEAD)
        except aio_pika.exceptions.ChannelNotFoundEntity:
            print("the dead-letter queue is still missing")
            return ready and queued == 0
    return False


run(observe)
