"""A worker's part in a fit: one task, which adds up integers with the tasks of the other workers.

The members of a team form a binary tree. Sums pass up to member 0, and its totals pass back down.
Each child dials its parent's own Dask port, so no port is opened and the cluster's TLS applies.
"""

import asyncio
import pickle
import queue
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import distributed
import numpy as np
from distributed.core import Status, connect, send_recv

from .._inputs import Array
from .._threads import job
from .blocks import panics_as_errors
from .links import POLL_SECONDS, Link, link_over

_OPERATION = "fitwright-join"
# The members in this process, by their team's name and their worker's address.
_MEMBERS: dict[tuple[str, str], "Member"] = {}


@dataclass(frozen=True)
class Team:
    """The workers of one attempt at a fit."""

    name: str
    addresses: tuple[str, ...]


class InterruptionError(Exception):
    """A member stopped through no fault of its own. It is returned, to keep it out of the logs."""


class Member:
    """One worker of a team, as the extension module sees it."""

    def __init__(self, team: Team, index: int) -> None:
        self.index, self.count = index, len(team.addresses)
        self.progress: tuple[Any, ...] | None = None
        self._team, self._worker = team, distributed.get_worker()
        self._task = self._worker.get_current_task()
        self._parent = (index - 1) // 2 if index else None
        self._children = range(2 * index + 1, min(2 * index + 3, self.count))
        self._links: dict[int, Link] = {}
        self._arrivals: queue.SimpleQueue[tuple[int, Link]] = queue.SimpleQueue()
        self._ended = asyncio.Event()
        self._room: Array = np.empty((2, 0), np.uint8)

    def check(self) -> None:
        """Raises once nobody waits for the result: after Ctrl-C, or the client's death."""
        state = getattr(self._worker.state.tasks.get(self._task), "state", None)
        is_closing = self._worker.status in (Status.closing, Status.closed, Status.failed)
        if is_closing or state not in ("executing", "long-running"):
            raise InterruptionError(f"worker {self._worker.address} was told to stop")

    def room_for(self, n_bytes: int) -> Array:
        """Where to put the integers for `all_reduce`.

        It is used again and again, since Dask has freed memory go straight back to the system.
        """
        if n_bytes > self._room.shape[1]:
            self._room = np.empty((2, n_bytes), np.uint8)
        return self._room[0, :n_bytes]

    def all_reduce(self, words: Array) -> None:
        """Replaces little-endian 64-bit integers by their wrapping sums over the team."""
        own, theirs = words.data, self._room[1, : len(words)]
        try:
            for peer in self._children:
                self._links[peer].receive(theirs.data)
                np.add(words.view("<u8"), theirs.view("<u8"), out=words.view("<u8"))
            if self._parent is not None:
                self._links[peer := self._parent].send(own)
                self._links[peer].receive(own)
            for peer in self._children:
                self._links[peer].send(own)
        except OSError as error:
            raise InterruptionError(f"lost worker {self._team.addresses[peer]}: {error}") from None

    def run(self, work: Callable[..., Any], n_jobs: int | None, *arguments: Any) -> Any:
        """Calls `work(*arguments, job, member)`, linked to the parent and the children."""
        loop = self._worker.loop.asyncio_loop
        holding = asyncio.run_coroutine_threadsafe(self._hold_links(), loop)
        try:
            self._meet(holding)
            threads = job(n_jobs or self._worker.state.nthreads, self._note)
            return work(*arguments, threads, self)
        finally:
            holding.cancel()

    def _note(self, *progress: Any) -> None:
        self.progress = progress

    def _meet(self, holding: Any) -> None:
        """A child says nothing until its parent greets it, by when Dask has stopped reading."""
        nothing = memoryview(bytearray())
        try:
            while len(self._links) < len(self._children) + (self._parent is not None):
                self.check()
                if holding.done():
                    holding.result()
                with suppress(queue.Empty):
                    self._links.update([self._arrivals.get(timeout=POLL_SECONDS)])
            for child in self._children:
                self._links[child].send(nothing)
            if self._parent is not None:
                self._links[self._parent].receive(nothing)
        except OSError as error:
            raise InterruptionError(f"the workers could not connect: {error}") from None

    async def _hold_links(self) -> None:
        """Lets the children in and dials the parent. Cancelling it undoes all of that."""
        key, comm = (self._team.name, self._team.addresses[self.index]), None
        _MEMBERS[key], self._worker.handlers[_OPERATION] = self, _admit
        try:
            if self._parent is not None:
                parent = self._team.name, self._team.addresses[self._parent]
                comm = await connect(parent[1], **self._worker.connection_args)
                ask = {"function": pickle.dumps(_has_started), "args": pickle.dumps((parent,))}
                while not (await send_recv(comm, op="run", **ask))["result"]:
                    pass
                await comm.write({"op": _OPERATION, "parent": parent, "child": self.index})
                self._arrivals.put((self._parent, link_over(comm, self.check)))
            await self._ended.wait()
        finally:
            self._ended.set()
            del _MEMBERS[key]
            if not any(other._worker is self._worker for other in list(_MEMBERS.values())):
                del self._worker.handlers[_OPERATION]
            if comm is not None:
                await comm.close()


async def _has_started(key: tuple[str, str]) -> bool:
    """Waits up to about a second for a member's task to start."""
    for _ in range(500):
        if key in _MEMBERS:
            return True
        await asyncio.sleep(0.002)
    return False


async def _admit(comm: Any, parent: tuple[str, str], child: int) -> Any:
    """Dask's handler for a child's connection, which it leaves alone until this returns."""
    if member := _MEMBERS.get(parent):
        member._arrivals.put((child, link_over(comm, member.check)))
        await member._ended.wait()
    await comm.close()
    return Status.dont_reply


def progress_of(team: Team) -> tuple[Any, ...] | None:
    """The latest progress of member 0, on whose worker it is called."""
    return getattr(_MEMBERS.get((team.name, team.addresses[0])), "progress", None)


def take_part(team: Team, index: int, work: Callable[..., Any], *arguments: Any) -> Any:
    """The task. Member 0 gives the result and its last progress."""
    # Two fits that each held a worker's only slot would wait for each other for ever.
    distributed.secede()
    member = Member(team, index)
    try:
        with panics_as_errors():
            result = member.run(work, *arguments)
    except InterruptionError as interruption:
        return interruption.with_traceback(None)
    return None if index else (result, member.progress)
