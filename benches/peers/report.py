"""Compares the measurements of a workload, for people and as JSON."""

import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from peers.measure import NO_AVX512, Measurement
from peers.workload import Workload

OURS = "ours"
BY_HAND = "ours by hand"
MOST_OVERHEAD = 0.1
# Work that is bound by memory reaches its floor if it takes at most so many plain copies.
MOST_COPIES = 1.3
VECTORS = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}


@dataclass(frozen=True)
class Row:
    """One library's figures. A peer's also say how ours compares with it."""

    library: str
    seconds: float
    memory: int | None
    quality: float
    ratio: float | None
    quality_holds: bool | None


@dataclass(frozen=True)
class Comparison:
    """A workload's rows. `ratio` is to the fastest peer, and is absent unless it counts."""

    workload: str
    quality: str
    rows: list[Row]
    ratio: float | None
    must: float
    goal: float | None
    times_calls: bool
    # Our time over that of a plain copy of the input, where the work is bound by memory.
    copies: float | None
    # How much longer ours takes than the same steps called by hand, as a share of those.
    overhead: float | None
    faults: list[str]


def compare(
    workload: Workload, measured: dict[str, Measurement | None], copy_seconds: float | None
) -> Comparison:
    ours = measured.get(OURS)
    rows = []
    for library, one in measured.items():
        if one is None:
            continue
        ratio, holds = None, None
        if ours is not None and library != OURS:
            ratio = one.seconds / ours.seconds
            holds = bool(workload.quality.holds(ours.result, one.result))
        rows.append(Row(library, one.seconds, one.memory, one.result.quality, ratio, holds))

    faults = [f"{library} failed" for library, one in measured.items() if one is None]
    faults += [f"quality is short of {row.library}" for row in rows if row.quality_holds is False]
    ratios = {row.library: row.ratio for row in rows if row.ratio and not faults}
    overhead = 1 / ratios.pop(BY_HAND) - 1 if BY_HAND in ratios else None
    ratio = min(ratios.values(), default=None)
    if overhead and overhead > MOST_OVERHEAD:
        faults.append(f"the wrapper costs over {MOST_OVERHEAD:.0%}")
    must = (vectors() == "AVX-512" and workload.must_with_avx512) or workload.must
    copies = ours.seconds / copy_seconds if ours and copy_seconds else None
    if ratio and ratio < must and not (copies and copies <= MOST_COPIES):
        faults.append("under its floor")
    if ours and ours.memory and workload.memory_bound and ours.memory > workload.memory_bound:
        faults.append(f"memory is over {_megabytes(workload.memory_bound)}")
    return Comparison(
        workload=workload.name,
        quality=workload.quality.name,
        rows=rows,
        ratio=ratio,
        must=must,
        goal=workload.goal,
        times_calls=workload.times_calls,
        copies=copies,
        overhead=overhead,
        faults=faults,
    )


def table(comparison: Comparison) -> str:
    lines = [f"{comparison.workload:<32}{'seconds':>10}{'memory':>12}  {comparison.quality}"]
    for row in comparison.rows:
        ratio = f"{row.ratio:.2f}×" if row.ratio else ""
        figures = f"{row.seconds:>10.4g}{_megabytes(row.memory):>12}  {row.quality:<22.13g}"
        lines.append(f"  {row.library:<30}{figures}{ratio}".rstrip())
    ratios = {"ratio": comparison.ratio, "floor": comparison.must, "goal": comparison.goal}
    verdict = [f"{name} {ratio:.3g}×" for name, ratio in ratios.items() if ratio]
    if comparison.copies:
        verdict.append(f"{comparison.copies:.2f}× a plain copy")
    if comparison.overhead is not None:
        verdict.append(f"overhead {comparison.overhead:+.0%}")
    return "\n".join([*lines, "  " + "; ".join(verdict + comparison.faults), ""])


def vectors() -> str:
    """The widest vectors that our code uses."""
    flags = set(_cpuinfo().split()) - ({"avx512f"} if NO_AVX512 in os.environ else set())
    return next((name for flag, name in VECTORS.items() if flag in flags), "vectors unknown")


def machine() -> dict[str, object]:
    """The hardware, and the versions of everything but the peers."""
    # A virtual machine gives many generations of a processor one name; the family tells them apart.
    models = re.findall(r"cpu family\s*: (.*)\n.*\nmodel name\s*: (.*)", _cpuinfo())
    return {
        "processor": "{1}, family {0}".format(*models[0]) if models else platform.processor(),
        "vectors": vectors(),
        "processors": os.cpu_count(),
        "system": platform.platform(),
        "python": platform.python_version(),
        "rustc": _output("rustc", "--version"),
        "commit": _output("git", "describe", "--always", "--dirty"),
    }


def _cpuinfo() -> str:
    path = Path("/proc/cpuinfo")
    return path.read_text() if path.exists() else ""


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _megabytes(size: float | None) -> str:
    return "?" if size is None else f"{size / 1e6:.1f} MB"
