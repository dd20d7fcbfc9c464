"""Builds our runners, and runs each library in a process of its own."""

import json
import os
import statistics
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from peers.run import Run, load
from peers.workload import Peer, Result, Workload

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", "target"))
THREAD_VARIABLES = [f"{pool}_NUM_THREADS" for pool in ("MKL", "OMP", "OPENBLAS", "RAYON")]
# These would hold a peer's BLAS to kernels for another processor.
HANDICAPS = ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
NO_AVX512 = "FITWRIGHT_NO_AVX512"


@dataclass(frozen=True)
class Timing:
    """The median time of some work, and the bytes that it took beyond its input."""

    seconds: float
    memory: int | None


@dataclass(frozen=True)
class Measurement(Timing):
    """What one library did on one workload."""

    result: Result
    packages: dict[str, str]


def build(families: set[str]) -> None:
    runners = [f"--bin={family}" for family in sorted(families)]
    features = "--features=" + ",".join(f"fitwright-benches/{name}" for name in sorted(families))
    cargo = ["cargo", "build", "--release"]
    if "wrappers" in families:
        cargo += ["--package=fitwright-cli", "--bin=fitwright"]
    subprocess.run([*cargo, "--package=fitwright-benches", features, *runners], check=True)


def request(workload: Workload, inputs: Path, outputs: str, threads: int, repeats: int) -> Run:
    """What each library is told. Quick work is repeated so that its median means something."""
    return Run(
        job=workload.job or workload.name,
        inputs=str(inputs),
        outputs=outputs,
        settings=workload.settings,
        threads=threads,
        repeats=repeats,
        least_seconds=1.0 if workload.by_hand else 0.2,
        most_seconds=2.0 if workload.sweep else 20.0,
    )


def ours(family: str) -> list[str]:
    """The command that starts our runner."""
    return [str(TARGET / "release" / family)]


def theirs(workload: Workload, peer: Peer) -> list[str]:
    """The command that starts a peer."""
    python = [os.environ["XTASK"], "python", f"--environment={peer.environment}"]
    return [*python, "-m", "peers.child", workload.name, peer.name]


def time(command: list[str], run: Run) -> Timing | None:
    """Runs a library. If it fails, it has said why on standard error."""
    environment = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    environment |= dict.fromkeys(THREAD_VARIABLES, str(run.threads))
    if subprocess.run([*command, json.dumps(asdict(run))], env=environment).returncode != 0:
        return None
    timing = json.loads(Path(run.outputs, "timing.json").read_text())
    return Timing(statistics.median(timing["seconds"]), timing["memory"])


def measure(command: list[str], workload: Workload, run: Run) -> Measurement | None:
    """Runs a library and judges what it wrote."""
    if (timing := time(command, run)) is None:
        return None
    outputs = Path(run.outputs)
    versions = outputs / "versions.json"
    arrays = load(outputs)
    return Measurement(
        seconds=timing.seconds,
        memory=timing.memory,
        result=Result(arrays, float(workload.quality.measure(run, arrays))),
        packages=json.loads(versions.read_text()) if versions.exists() else {},
    )


def middle(turns: list[Measurement | None]) -> Measurement | None:
    """The turn that took the median time, unless any failed."""
    done = sorted((one for one in turns if one), key=lambda one: one.seconds)
    return done[len(done) // 2] if len(done) == len(turns) else None


def confine(threads: int) -> None:
    """Keeps this process and its children to so many processors, whatever pools they start."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
