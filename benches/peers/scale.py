"""How our time and memory grow with the data, and what more threads gain."""

import inspect
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from peers import measure, recipes
from peers.measure import Timing
from peers.workload import Workload

# One main workload for each algorithm.
NAMES = [
    "ols",
    "lasso-cv-tall",
    "lasso-path-wide",
    "logistic-l2",
    "logistic-l1",
    "cart",
    "forest",
    "boost",
    "knn",
    "auc",
]
FACTOR = 10


@dataclass(frozen=True)
class Growth:
    """A workload as it is, on one thread, and with more data. A recipe may have no columns."""

    workload: str
    usual: Timing
    one_thread: Timing
    more_rows: Timing | None
    more_columns: Timing | None


def grow(family: str, workload: Workload, cache: Path, threads: int, repeats: int) -> Growth:
    def time(what: str, inputs: Path, threads: int) -> Timing:
        with tempfile.TemporaryDirectory() as outputs:
            run = measure.request(workload, inputs, outputs, threads, repeats)
            timing = measure.time(measure.ours(family), run) or sys.exit(f"{workload.name} failed")
        megabytes = (timing.memory or 0) / 1e6
        print(
            f"{workload.name:<20}{what:<16}{timing.seconds:>10.4g} s{megabytes:>10.1f} MB",
            flush=True,
        )
        return timing

    def more(dimension: str) -> Timing | None:
        recipe = workload.data
        arguments = inspect.signature(recipe.func).bind(*recipe.args, **recipe.keywords)
        arguments.apply_defaults()
        if dimension not in arguments.arguments:
            return None
        arguments.arguments[dimension] *= FACTOR
        # These arrays run to gigabytes, so they are not kept.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            inputs = recipes.cached(partial(recipe.func, **arguments.arguments), Path(scratch))
            return time(f"{FACTOR}× {dimension}", inputs, threads)

    inputs = recipes.cached(workload.data, cache)
    usual, one_thread = time("usual", inputs, threads), time("one thread", inputs, 1)
    return Growth(workload.name, usual, one_thread, more("rows"), more("columns"))
