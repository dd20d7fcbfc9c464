"""How a family describes its workloads."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from peers.run import Arrays, Run


@dataclass(frozen=True)
class Peer:
    """A library to compare with. `work` imports it, calls `Run.time` once and gives its arrays."""

    name: str
    work: Callable[[Run], Arrays]
    environment: Literal["current", "legacy", "compilers"] = "current"


@dataclass(frozen=True)
class Result:
    """The arrays that one library wrote, and their measured quality."""

    arrays: Arrays
    quality: float


Condition = Callable[[Result, Result], bool]


@dataclass(frozen=True)
class Quality:
    """One measure for every library, and the condition that `(ours, peer)` must meet."""

    name: str
    measure: Callable[[Run, Arrays], float]
    holds: Condition


@dataclass(frozen=True, kw_only=True)
class Workload:
    """A piece of work, the peers that also do it, and what counts as doing it as well."""

    name: str
    data: partial[Arrays]
    peers: list[Peer]
    quality: Quality
    # Passed to both sides, as JSON.
    settings: dict[str, Any] = field(default_factory=dict)
    # The runner's job, if it is not named as the workload is.
    job: str | None = None
    # The ratios to the fastest peer that must be reached, and that are aimed for.
    must: float = 2
    goal: float | None = None
    # A higher floor for processors that have AVX-512.
    must_with_avx512: float | None = None
    # Whether the work is one read and one write of its input. Our runner then also times a plain
    # copy, given the setting `copy`, and to be near that counts as reaching the floor.
    bandwidth_bound: bool = False
    # The most bytes that ours may use beyond the input.
    memory_bound: float | None = None
    # Whether our runner can also do the same steps without the wrapper, given the setting
    # `by_hand`. The wrapper may then cost a tenth more.
    by_hand: bool = False
    # Whether it belongs to `--sweep` instead of the main table.
    sweep: bool = False

    @property
    def times_calls(self) -> bool:
        """Whether the data is so small that the peers' time is mostly Python's cost for a call."""
        return self.name.endswith(("-small", "-100-rows", "-one-row", "-predict-one"))


def with_and_without_jobs(name: str, work: Callable[[Run], Arrays]) -> list[Peer]:
    """A scikit-learn tool that takes `n_jobs=run.n_jobs`. Either way may be the faster."""

    def in_processes(run: Run) -> Arrays:
        return work(replace(run, n_jobs=run.threads))

    return [Peer(name, work), Peer(f"{name}, n_jobs", in_processes)]


def no_higher(*, relative: float = 0.0, absolute: float = 0.0) -> Condition:
    """Our measure is at most the peer's, give or take this much."""
    return lambda ours, peer: ours.quality - peer.quality <= absolute + relative * abs(peer.quality)


def no_lower(*, relative: float = 0.0, absolute: float = 0.0) -> Condition:
    """Our measure is at least the peer's, give or take this much."""
    return lambda ours, peer: no_higher(relative=relative, absolute=absolute)(peer, ours)


def agree(*names: str, relative: float = 0.0, absolute: float = 0.0) -> Condition:
    """These arrays have the same shape and values, give or take this much."""
    return lambda ours, peer: all(
        ours.arrays[name].shape == peer.arrays[name].shape
        and np.allclose(ours.arrays[name], peer.arrays[name], rtol=relative, atol=absolute)
        for name in names
    )
