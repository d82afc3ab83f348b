"""The delivery limit counts deliveries, so a stop can park a message that never failed."""

from _rig import DEAD, NAME, URI, Held, parking_queue, run, waiting_in
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    broker = RabbitBroker(URI, graceful_timeout=0.1)
    held = Held(broker, await parking_queue(broker, attempts=1))
    await broker.start()
    await broker.publish("work", NAME)
    await held.entered.get()
    await broker.stop()
    parked = await waiting_in(DEAD, expecting=1)
    print(f"after a stop that interrupted the handler: dead letters={parked}")
    return parked == 1


run(observe)
