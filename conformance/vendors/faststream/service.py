"""The FastStream application that a plan describes. Every choice of setting is made here."""

from collections.abc import Awaitable, Callable
from uuid import uuid4

from faststream import AckPolicy, FastStream
from faststream.rabbit import Channel, QueueType, RabbitBroker, RabbitExchange, RabbitQueue
from faststream.rabbit.schemas.queue import QuorumQueueArgs
from pydantic import BaseModel

from link import Json

# What the suite sets where a scenario does not care about the pause between attempts.
INCIDENTAL_BACKOFF_MS = 10
RABBITMQ_MAX_BODY_BYTES = 16 * 1024 * 1024


class Payload(BaseModel):
    Token: str
    Padding: str


Handler = Callable[..., Awaitable[Payload]]


def unsupported(plan: Json) -> str | None:
    """What the plan depends on that FastStream has no setting for."""
    settings = plan["settings"]
    if (settings.get("backoff") or 0) > INCIDENTAL_BACKOFF_MS:
        return "a pause between attempts"
    if (settings.get("max_body_bytes") or RABBITMQ_MAX_BODY_BYTES) < RABBITMQ_MAX_BODY_BYTES:
        return "a limit on the size of a body"
    if settings.get("attempts") is None:
        return "a default number of attempts"
    return None


class Service:
    def __init__(self, plan: Json, handler_for: Callable[[str], Handler]) -> None:
        self._plan, self._settings = plan, plan["settings"]
        self._kinds = {port["channel"]: port["kind"] for port in plan["outputs"]}
        self._exchange = RabbitExchange(plan["namespace"], durable=True)
        self._dead_letter_queues: list[RabbitQueue] = []
        # Every delivery gets a handler at once, so this one number is both limits.
        window = min(self._settings["concurrency"], self._settings["prefetch"])
        self._broker = RabbitBroker(
            plan["broker"],
            timeout=self._seconds("start_timeout"),
            reconnect_interval=self._seconds("recovery_interval"),
            graceful_timeout=self._seconds("drain_timeout"),
            default_channel=Channel(prefetch_count=window, on_return_raises=True),
        )
        self.app = FastStream(self._broker, on_startup=[self._declare])
        inputs = {
            port["channel"]: self._subscribe(port, handler_for(port["channel"]))
            for port in plan["inputs"]
        }
        self.addresses = {"inputs": inputs, "exchanges": [self._exchange.name]}

    def _seconds(self, setting: str) -> float:
        return float(self._settings[setting]) / 1000

    def _subscribe(self, port: Json, handler: Handler) -> Json:
        channel, is_request = port["channel"], port["kind"] == "request"
        name = f"{self._exchange.name}.{channel}"
        if port["kind"] == "event":
            name += "." + (uuid4().hex if port["per_replica"] else self._plan["group"])
        dead_letters = f"{name}.dead"
        arguments: QuorumQueueArgs = {}
        if port["per_replica"]:
            queue = RabbitQueue(name, durable=False, exclusive=True, routing_key=channel)
        else:
            if self._settings.get("dead_letters") is False:
                # Without this, RabbitMQ drops a message after 20 redeliveries.
                arguments = {"x-delivery-limit": -1}
            elif not is_request:
                self._dead_letter_queues.append(RabbitQueue(dead_letters, QueueType.QUORUM, True))
                arguments = {
                    "x-delivery-limit": self._settings["attempts"] - 1,
                    "x-dead-letter-exchange": "",
                    "x-dead-letter-routing-key": dead_letters,
                    "x-dead-letter-strategy": "at-least-once",
                    "x-overflow": "reject-publish",
                }
            queue = RabbitQueue(
                name, QueueType.QUORUM, True, arguments=arguments, routing_key=channel
            )
        self._broker.subscriber(
            queue,
            self._exchange,
            ack_policy=AckPolicy.REJECT_ON_ERROR if is_request else AckPolicy.NACK_ON_ERROR,
        )(handler)
        queues = {"source": {"name": name}, "dead_letters": {"name": dead_letters}}
        return {"queue": {**queues, "exchange": self._exchange.name}}

    async def _declare(self) -> None:
        await self._broker.connect()
        await self._broker.declare_exchange(self._exchange)
        for queue in self._dead_letter_queues:
            await self._broker.declare_queue(queue)

    async def is_ready(self) -> bool:
        return self._broker.running and await self._broker.ping(self._seconds("readiness_timeout"))

    async def send(self, message: Json) -> Payload | None:
        """Returns once the broker has confirmed the message, or with the reply to a request."""
        channel, kind = message["channel"], self._kinds[message["channel"]]
        payload = Payload(Token=message["token"], Padding="x" * message["padding"])
        headers = dict(message["headers"])
        if message.get("credential") is not None:
            headers["authorization"] = message["credential"]
        if kind == "request":
            timeout_ms = message.get("timeout_ms") or self._settings["request_timeout"]
            reply = await self._broker.request(
                payload,
                channel,
                self._exchange,
                headers=headers,
                persist=True,
                timeout=timeout_ms / 1000,
            )
            return Payload.model_validate(await reply.decode())
        await self._broker.publish(
            payload,
            channel,
            self._exchange,
            headers=headers,
            persist=True,
            mandatory=kind != "event",
            timeout=self._seconds("send_timeout"),
        )
        return None
