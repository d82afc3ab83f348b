"""RabbitMQ makes the dead letter, and leaves a `CC` header on it."""

import aio_pika
from _rig import DEAD, NAME, URI, Held, parking_queue, run, waiting_in
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI)
    held = Held(broker, await parking_queue(broker, attempts=1))
    held.release.set()
    await broker.start()
    await broker.publish("fail", NAME, headers={"CC": [f"{NAME}.elsewhere"]})
    await waiting_in(DEAD, expecting=1)
    async with await aio_pika.connect(URI) as operator:
        letter = await (await (await operator.channel()).get_queue(DEAD)).get()
    print(f"the headers of the dead letter: {sorted(letter.headers)}")
    return "CC" in letter.headers


run(observe)
