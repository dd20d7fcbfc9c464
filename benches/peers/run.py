"""What a peer is given. `Run` in benches/src/runner.rs is our side of it."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    """One workload's inputs and settings, its clock, and the place for its results."""

    job: str
    inputs: str
    outputs: str
    settings: dict[str, Any]
    threads: int
    repeats: int
    least_seconds: float
    most_seconds: float
    # For scikit-learn's tools that share their work among processes.
    n_jobs: int | None = None

    @cached_property
    def data(self) -> Arrays:
        """The arrays that the recipe made."""
        return load(Path(self.inputs))

    def sparse(self, name: str) -> Any:  # noqa: ANN401 (SciPy has no type information)
        """An input that the recipe stored with `pack_sparse`, as a SciPy CSR matrix."""
        from scipy.sparse import csr_matrix

        parts = tuple(self.data[f"{name}_{part}"] for part in ("values", "columns", "offsets"))
        return csr_matrix(parts, shape=tuple(self.data[f"{name}_shape"]))

    def time(self, work: Callable[[], Result]) -> Result:
        """Times `work` repeatedly and gives its last result. Memory is that of the first call."""
        _ = self.data  # loaded before the clock starts
        if self.n_jobs:
            work()  # which starts the processes
        before = _reset_peak_bytes()
        seconds: list[float] = []
        memory = None
        until = time.perf_counter() + self.least_seconds
        while True:
            start = time.perf_counter()
            result = work()
            seconds.append(time.perf_counter() - start)
            if len(seconds) == 1 and before is not None:
                memory = max(_peak_bytes() - before, 0)
            enough = len(seconds) >= self.repeats and time.perf_counter() >= until
            if enough or sum(seconds) >= self.most_seconds:
                self.record(seconds, memory)
                return result
            del result

    def record(self, seconds: list[float], memory: int | None = None) -> None:
        """Reports times. A peer that takes its own, outside Python, calls this and not `time`."""
        timing = {"seconds": seconds, "memory": memory}
        Path(self.outputs, "timing.json").write_text(json.dumps(timing))


def load(folder: Path) -> Arrays:
    return {path.stem: np.load(path) for path in folder.glob("*.npy")}


def save(folder: Path, arrays: Arrays) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)


def _reset_peak_bytes() -> int | None:
    """Sets Linux's high-water mark back to the present size, and gives that."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return _peak_bytes()


def _peak_bytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
