"""Puts FastStream, over RabbitMQ, under busproof: `busproof certify -- python driver.py`."""

import os
import sys
from importlib.metadata import version

from link import Link

CAPABILITIES = [
    *("events", "commands", "requests", "peers", "queues", "broker", "replica-copies"),
    *("signals", "threads", "cooperative-cancellation", "logs"),
]

SETTINGS = {
    "ack_policy": "NACK_ON_ERROR for events and commands",
    "queue_type": "quorum; an exclusive classic queue for a copy to each replica",
    "x-delivery-limit": "attempts - 1",
    "x-dead-letter-exchange": "the default exchange, to a quorum queue for each subscription",
    "x-dead-letter-strategy": "at-least-once, with x-overflow reject-publish",
    "prefetch_count": "the lesser of concurrency and prefetch",
    "persist": "True",
    "mandatory": "False for events",
    "on_return_raises": "True",
    "graceful_timeout": "drain_timeout",
    "reconnect_interval": "recovery_interval",
    "timeout": "start_timeout to connect, send_timeout to publish, request_timeout to call",
    "readiness": "broker.running and broker.ping(readiness_timeout)",
}


def main() -> None:
    address = os.environ.get("BUSPROOF_DRIVER_ADDRESS")
    if address is None:
        sys.exit("BUSPROOF_DRIVER_ADDRESS is not set: run `busproof certify -- python driver.py`")
    link = Link(address)
    clients = {name: version(name) for name in ("aio-pika", "aiormq")}
    description = {
        "name": "faststream",
        "version": version("faststream"),
        "profiles": ["readiness", "draining", "dead-lettering", "delivery", "request-reply"],
        "capabilities": CAPABILITIES,
        "broker": "rabbitmq",
        "settings": SETTINGS | clients,
    }
    link.write({"protocol": 1, "description": description})
    if (plan := link.read()) is not None:
        # FastStream is slow to import, and the suite may have wanted only the description.
        from node import serve

        serve(link, plan)


if __name__ == "__main__":
    main()
