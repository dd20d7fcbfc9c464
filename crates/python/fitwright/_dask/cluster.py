"""The client's part in a fit: starting a task on each worker, and starting again if one is lost."""

import math
import time
import uuid
from asyncio import run_coroutine_threadsafe
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, wait
from contextlib import ExitStack
from typing import Any

import dask
import distributed

from .._threads import Job, Progress
from .member import InterruptionError, Team, progress_of, take_part

# How often the scheduler is asked who is still there.
_ASK_SECONDS = 0.5
# How long the cause of a broken connection may take to be known.
_GRACE_SECONDS = 5.0

# For each worker's address, the arguments of its work.
Shares = dict[str, tuple[Any, ...]]


def check_client(client: Any) -> None:
    if not isinstance(client, distributed.Client) or client.asynchronous:
        raise TypeError(f"client must be a Dask client that is not asynchronous, not {client!r}")
    if client.status != "running":
        raise RuntimeError(f"the Dask client is {client.status}")


def on_holders(client: Any, work: Callable[..., Any], partitions: list[list[Any]], job: Job) -> Any:
    """Calls `work(positions, partitions, job, member)` on each worker that holds partitions."""

    def share_out() -> Shares:
        return {
            address: (positions, [partitions[at] for at in positions])
            for address, positions in _place(client, partitions).items()
        }

    return _run(client, work, share_out, job)


def on_all(client: Any, work: Callable[..., Any], argument: Any, job: Job) -> Any:
    """Sends `argument` to every worker, and calls `work(argument, job, member)` on each."""
    check_client(client)
    with ExitStack() as cleanup:

        def share_out() -> Shares:
            cleanup.close()
            client.wait_for_workers(1)
            [sent] = client.scatter([argument], hash=False)
            cleanup.callback(sent.release)
            return dict.fromkeys(client.nthreads(), (sent,))

        return _run(client, work, share_out, job)


def _run(client: Any, work: Callable[..., Any], share_out: Callable[[], Shares], job: Job) -> Any:
    """What `work` gives on the first worker, once all have run it together."""
    for _ in range(1 + dask.config.get("distributed.scheduler.allowed-failures")):
        shares = share_out()
        team = Team(f"fitwright-{uuid.uuid4().hex}", tuple(shares))
        with ExitStack() as cleanup:
            outcomes = []
            for index, (address, share) in enumerate(shares.items()):
                arguments = (team, index, work, job[0], *share)
                task = client.submit(take_part, *arguments, key=(team.name, index), workers=address)
                # A traceback may keep a future alive, and only its release stops its task.
                cleanup.callback(task.release)
                outcomes.append(run_coroutine_threadsafe(_outcome(task), client.loop.asyncio_loop))
            try:
                return _watch(client, team, outcomes, job[1])
            except InterruptionError as interruption:
                cause = str(interruption)
    raise RuntimeError(
        f"every attempt lost a worker, perhaps for lack of memory; in the last, {cause}"
    )


async def _outcome(task: Any) -> Any:
    """Ends when the task does or is released. It must not be cancelled: Dask shares one fetch
    among all who wait for results, and once that is cancelled the client can fetch no more.
    """
    try:
        return await task
    except CancelledError as error:
        return InterruptionError(str(error))


def _watch(client: Any, team: Team, outcomes: list[Future[Any]], show: Progress | None) -> Any:
    """A member that fails breaks its links, so others may report that before its error comes."""
    deadline = math.inf
    while True:
        done, waiting = wait(outcomes, _ASK_SECONDS, FIRST_EXCEPTION)
        found = [outcome.result() for outcome in done]
        broken = [one for one in found if isinstance(one, InterruptionError)]
        if not waiting and not broken:
            result, progress = outcomes[0].result()
            if show and progress:
                show(*progress)
            return result
        check_client(client)
        if gone := set(team.addresses) - set(client.nthreads()):
            raise InterruptionError(f"worker {min(gone)} left the cluster")
        if broken:
            deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
            if not waiting or time.monotonic() > deadline:
                raise broken[0]
        elif show:
            _show_progress(client, team, show)


def _show_progress(client: Any, team: Team, show: Progress) -> None:
    found = client.run(progress_of, team, workers=team.addresses[:1], on_error="ignore")
    for progress in filter(None, found.values()):
        show(*progress)


def _place(client: Any, partitions: list[list[Any]]) -> dict[str, list[int]]:
    """Waits for the partitions, and gives each to a worker that holds its first part, the rows."""
    while True:
        futures = [future for parts in partitions for future in parts]
        for future in futures:
            if future.status in ("error", "cancelled"):
                future.result()
        if all(future.status == "finished" for future in futures):
            holders = client.who_has([parts[0] for parts in partitions])
            if all(holders.values()):
                break
        time.sleep(0.01)
    placed: dict[str, list[int]] = {}
    for position, parts in enumerate(partitions):
        least_busy = min(holders[parts[0].key], key=lambda address: len(placed.get(address, ())))
        placed.setdefault(least_busy, []).append(position)
    return placed
