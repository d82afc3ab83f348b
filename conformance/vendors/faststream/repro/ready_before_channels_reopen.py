"""After an outage `ping` is true a moment before the channels are open. A send then fails."""

import asyncio

import aio_pika
from _rig import NAME, Relay, run
from faststream.rabbit import RabbitBroker, RabbitQueue


async def observe() -> bool:
    relay = Relay()
    broker = RabbitBroker(await relay.open(), reconnect_interval=0.5)
    await broker.start()
    await broker.declare_queue(RabbitQueue(NAME, durable=True))
    relay.cut()
    while await broker.ping(0.001):
        await asyncio.sleep(0)
    while not await broker.ping(0.0001):
        await asyncio.sleep(0)
    (outcome,) = await asyncio.gather(broker.publish("work", NAME), return_exceptions=True)
    print(f"the first send after ping became true ended with {type(outcome).__name__}")
    return isinstance(outcome, aio_pika.exceptions.ChannelInvalidStateError)


run(observe)
