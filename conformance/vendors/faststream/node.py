"""One node: turns the suite's commands into calls to FastStream, and reports how they end."""

import asyncio
import os
import sys
import threading
import traceback
from collections.abc import Coroutine
from typing import NoReturn

from link import Json, Link
from puppets import Puppets
from service import Service, unsupported


def serve(link: Link, plan: Json) -> None:
    if (lacking := unsupported(plan)) is not None:
        link.write({"refused": {"unsupported": lacking}})
        return
    asyncio.run(Node(link, plan).obey())


def exit_now(status: int) -> NoReturn:
    """Ends the process without waiting for held handlers."""
    sys.stdout.flush()
    os._exit(status)


def in_full(error: BaseException) -> str:
    return "".join(traceback.format_exception(error, limit=0))


class Node:
    def __init__(self, link: Link, plan: Json) -> None:
        self._link, self._hosted = link, plan["hosted"]
        self._puppets = Puppets(link, self._send)
        self._service = Service(plan, self._puppets.handler_for)
        self._tasks: list[asyncio.Task[None]] = []
        self._sends: dict[str, asyncio.Task[None]] = {}

    async def obey(self) -> None:
        self._link.write({"launched": {"addresses": self._service.addresses}})
        loop = asyncio.get_running_loop()
        commands: asyncio.Queue[Json] = asyncio.Queue()

        def listen() -> None:
            while (command := self._link.read()) is not None:
                loop.call_soon_threadsafe(commands.put_nowait, command)
            exit_now(0)

        threading.Thread(target=listen, daemon=True).start()
        while True:
            self._begin(await commands.get())

    def _begin(self, command: Json) -> None:
        match command["command"]:
            case "start":
                self._spawn(self._host() if self._hosted else self._start())
            case "stop":
                self._spawn(self._stop())
            case "probe":
                self._spawn(self._probe())
            case "send":
                self._sends[command["token"]] = self._spawn(self._send(command))
            case "cancel":
                self._sends[command["token"]].cancel()
            case "handler_send" | "handler_end":
                self._puppets.instruct(command)
            case other:
                raise ValueError(f"`{other}` needs a capability that this driver does not declare")

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        # The event loop alone would not keep the task alive.
        self._tasks.append(asyncio.create_task(work))
        return self._tasks[-1]

    async def _start(self) -> None:
        try:
            await self._service.app.start()
        except Exception as error:
            self._link.report("started", error=in_full(error))
        else:
            self._link.report("started", error=None)

    async def _host(self) -> None:
        """What `faststream run` does: FastStream itself handles the signals."""

        @self._service.app.after_startup
        async def announce() -> None:
            self._link.report("started", error=None)

        try:
            await self._service.app.run()
        except Exception:
            traceback.print_exc()
            exit_now(1)
        exit_now(0)

    async def _stop(self) -> None:
        try:
            await self._service.app.stop()
        except (Exception, asyncio.CancelledError) as error:
            self._link.report("stopped", clean=False, problems=[in_full(error)])
        else:
            self._link.report("stopped", clean=True)

    async def _probe(self) -> None:
        # FastStream's liveness probe is any answer from the event loop.
        self._link.report("probed", live=True, ready=await self._service.is_ready())

    async def _send(self, message: Json) -> None:
        outcome: Json | str
        try:
            reply = await self._service.send(message)
            outcome = "confirmed" if reply is None else {"replied": reply.Token}
        except (Exception, asyncio.CancelledError) as error:
            kinds = {TimeoutError: "timeout", asyncio.CancelledError: "cancelled"}
            outcome = {"failed": {"kind": kinds.get(type(error), "error"), "text": in_full(error)}}
        self._link.report("sent", token=message["token"], outcome=outcome)
