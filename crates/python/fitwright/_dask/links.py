"""Messages between two workers, over a connection that Dask has opened.

A link is made on the worker's event loop, and then used from the thread of a fit. While it waits it
calls `check`, which raises once the fit is to stop.
"""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from contextlib import suppress
from typing import Any

from distributed.comm.tcp import TCP

POLL_SECONDS = 0.05
_SHORT_BYTES = 4096

Check = Callable[[], None]


def _check_size(size: int, due: int) -> None:
    if size != due:
        raise RuntimeError(
            "the workers are out of step; all need the same build of fitwright and the same kind "
            "of processor"
        )


class CommLink:
    """Any of Dask's connections. Each message passes through the event loop."""

    def __init__(self, comm: Any, check: Check) -> None:
        self._comm, self._check, self._loop = comm, check, asyncio.get_running_loop()

    def send(self, message: memoryview) -> None:
        self._wait_for(self._comm.write(bytes(message)))

    def receive(self, into: memoryview) -> None:
        message = self._wait_for(self._comm.read())
        _check_size(len(message), len(into))
        into[:] = message

    def _wait_for(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            while not wait([future], POLL_SECONDS).done:
                self._check()
            return future.result()
        finally:
            future.cancel()


class SocketLink:
    """A TCP or TLS connection, whose socket is taken from the event loop and used directly.

    A tree makes a dozen exchanges, and the loop would add more to each than the network does.
    """

    def __init__(self, comm: Any, check: Check) -> None:
        self._socket, self._check = comm.stream.socket, check
        comm.stream.io_loop.remove_handler(self._socket)
        self._socket.settimeout(POLL_SECONDS)
        # Linux would drop a peer that is too busy to read. The scheduler says who is dead.
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 0)

    def send(self, message: memoryview) -> None:
        # One call sends all of a short message, and a long one is not copied.
        start = len(message).to_bytes(8, "little") + message[:_SHORT_BYTES]
        self._move(self._socket.send, memoryview(start))
        self._move(self._socket.send, message[_SHORT_BYTES:])

    def receive(self, into: memoryview) -> None:
        self._move(self._socket.recv_into, size := memoryview(bytearray(8)))
        _check_size(int.from_bytes(size, "little"), len(into))
        self._move(self._socket.recv_into, into)

    def _move(self, transfer: Callable[[memoryview], int], rest: memoryview) -> None:
        while rest:
            with suppress(TimeoutError):
                if not (count := transfer(rest)):
                    raise ConnectionError("the connection was closed")
                rest = rest[count:]
                continue
            self._check()


Link = CommLink | SocketLink


def link_over(comm: Any, check: Check) -> Link:
    """Nothing may be under way on `comm`, and only the link may use it until it is closed."""
    return SocketLink(comm, check) if isinstance(comm, TCP) else CommLink(comm, check)
