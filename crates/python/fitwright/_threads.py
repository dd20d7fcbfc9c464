"""Lets threadpoolctl limit our threads, and shows the progress of a fit."""

import sys
from collections.abc import Callable

import threadpoolctl

from ._fitwright import __version__

Progress = Callable[[str, int, int | None, float | None], None]
Job = tuple[int | None, Progress | None]


class _Controller(threadpoolctl.LibController):
    user_api = internal_api = "fitwright"
    filename_prefixes = ("_fitwright",)
    check_symbols = ("fitwright_get_num_threads",)

    def get_num_threads(self) -> int:
        return int(self.dynlib.fitwright_get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.fitwright_set_num_threads(num_threads)

    def get_version(self) -> str:
        return __version__


threadpoolctl.register(_Controller)


def job(n_jobs: int | None = None, verbose: bool | Progress = False) -> Job:
    """How many threads a call gets, and what is told of its progress."""
    if n_jobs is not None and (not hasattr(n_jobs, "__index__") or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, but is {n_jobs!r}")
    return n_jobs, verbose if callable(verbose) else _print_progress if verbose else None


def _print_progress(stage: str, done: int, total: int | None, loss: float | None) -> None:
    line = f"{done}{f' of {total}' if total else ''} {stage}"
    line += "" if loss is None else f", loss {loss:.5g}"
    print(line.ljust(48), end="\n" if done == total else "\r", file=sys.stderr, flush=True)
