"""Handlers that do nothing until the suite says what."""

import asyncio
import itertools
import threading
from collections.abc import Awaitable, Callable

import anyio.to_thread
from faststream.rabbit.annotations import RabbitMessage

from link import Json, Link
from service import Handler, Payload


class Puppets:
    def __init__(self, link: Link, send: Callable[[Json], Awaitable[None]]) -> None:
        self._link, self._send = link, send
        self._numbers = itertools.count(1)
        self._held: dict[int, asyncio.Queue[Json]] = {}

    def instruct(self, command: Json) -> None:
        if (commands := self._held.get(command["invocation"])) is not None:
            commands.put_nowait(command)

    def handler_for(self, channel: str) -> Handler:
        async def puppet(body: Payload, message: RabbitMessage) -> Payload:
            invocation = next(self._numbers)
            self._held[invocation] = asyncio.Queue()
            self._link.report(
                "entered",
                invocation=invocation,
                channel=channel,
                token=body.Token,
                padding=len(body.Padding),
                headers={name.lower(): str(value) for name, value in message.headers.items()},
            )
            try:
                return await self._follow(invocation, body.Token)
            finally:
                del self._held[invocation]
                self._link.report("left", invocation=invocation)

        return puppet

    async def _follow(self, invocation: int, token: str) -> Payload:
        while True:
            try:
                command = await self._held[invocation].get()
                if command["command"] == "handler_send":
                    await self._send(command["message"])
                    continue
            except asyncio.CancelledError:
                # The suite decides whether the handler gives up or carries on.
                self._link.report("cancelled", invocation=invocation)
                continue
            return await end(command, token)


async def end(command: Json, token: str) -> Payload:
    padding = "x" * command["padding"]
    match command["then"]:
        case "succeed":
            return Payload(Token=token, Padding=padding)
        case "give-up":
            raise asyncio.CancelledError
        case "block":
            # This is how FastStream runs a handler that is not a coroutine.
            await anyio.to_thread.run_sync(threading.Event().wait)
        case "panic":
            raise AssertionError(command["text"] + padding)
    raise RuntimeError(command["text"] + padding)
