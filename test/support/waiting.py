"""Waiting for conditions, and finding ports."""

import random
import socket
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Below the range that the kernel gives to outgoing connections, so that none of those can take a
# port between our look at it and the server's bind, or while a server restarts.
_PORTS = range(20000, 32000)
_given: set[int] = set()


def wait_until(condition: Callable[[], T | None], what: str = "the condition", timeout: float = 120) -> T:
    """Returns the condition's first true value, or fails the test at the timeout."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return value


def free_port() -> int:
    """A loopback port that nobody uses, and that this run has not handed out before."""
    while True:
        port = random.SystemRandom().choice(_PORTS)
        if port in _given:
            continue
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        _given.add(port)
        return port
