"""A start either makes one attempt or never gives up."""

import asyncio
import time

from _rig import Relay, ends_within, run
from faststream.rabbit import RabbitBroker


async def observe() -> bool:
    relay = Relay()
    closed = await relay.open()
    relay.server.close()
    began = time.monotonic()
    try:
        await RabbitBroker(closed, timeout=30, reconnect_interval=0.1).start()
    except ConnectionError:
        took = time.monotonic() - began
    else:
        return False
    print(f"fail_fast=True, timeout=30: the start failed after {took:.2f} s")
    patient = RabbitBroker(closed, timeout=0.5, reconnect_interval=0.1, fail_fast=False)
    ended = await ends_within(3, asyncio.create_task(patient.start()))
    print(f"fail_fast=False, timeout=0.5: after 3 s the start has ended={ended}")
    return took < 2 and not ended


run(observe)
