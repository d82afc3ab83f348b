"""The orders program, as an operator sees it: flags, a log, a readiness probe and signals."""

import os
import re
import subprocess
from pathlib import Path

from clients.rest import Rest
from clients.wire import PATIENCE, poll

ANY_PORT = "127.0.0.1:0"


class Service:
    def __init__(self, log_file: Path, *flags: str) -> None:
        self.log_file = log_file
        command = [os.environ["ORDERS_PROGRAM"], "--http", ANY_PORT, *flags]
        environment = {name: value for name, value in os.environ.items() if name != "RUST_LOG"}
        with log_file.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log, env=environment)

    def log(self) -> str:
        return self.log_file.read_text()

    def logged(self, pattern: str) -> re.Match[str]:
        """Waits for a whole line of the log that has the pattern."""
        return poll(f"{pattern} in the log", lambda: re.search(rf"{pattern}.*\n", self.log()))

    def address(self, protocol: str) -> str:
        return self.logged(rf"listening for {protocol} on (\S+)")[1]

    def await_readiness(self, status: int = 200) -> None:
        rest = Rest(self.address("HTTP"))
        # After a run that was killed, Kafka waits 45 s for the old member of each group.
        poll(f"readiness {status}", lambda: rest.curl("/health/ready").status == status or None, 90)

    def exit_status(self) -> int:
        return self.process.wait(PATIENCE)

    def close(self) -> None:
        try:
            self.process.terminate()
            self.exit_status()
        finally:
            self.process.kill()
            self.process.wait()
