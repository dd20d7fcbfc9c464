"""Times fitwright beside its peers, each in its own process, on the same bytes and threads."""

import argparse
import json
import os
import sys
import tempfile
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from peers import measure, recipes, report, scale
from peers.families import discover
from peers.measure import TARGET, Measurement
from peers.report import BY_HAND, OURS
from peers.workload import Workload

CACHE = Path(os.environ.get("FITWRIGHT_BENCH_DATA", TARGET / "peers" / "data"))
TWIN_TURNS = 5


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask peers", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a workload or a family (default: all)")
    mode = partial(parser.add_mutually_exclusive_group().add_argument, action="store_true")
    mode("--sweep", help="the sweep instead of the main table")
    mode("--scale", help="ours alone: on one thread, and on ten times the rows and the columns")
    add("--list", action="store_true", help="name the workloads and their peers, and stop")
    add("--only", type=lambda names: names.split(","), metavar="A,B", help="`ours`, or peers")
    add("--repeats", type=int, default=3, help="the fewest timed runs of each (default: 3)")
    add("--threads", type=int, default=os.cpu_count(), help="for every library (default: all)")
    add("--avx2", action="store_true", help="keep our code from using AVX-512")
    add("--prepare", action="store_true", help="build and make the data, but time nothing")
    add("--no-build", action="store_true", help="use the runners that are already built")
    add("--json", type=Path, metavar="FILE", help="where the results go")
    return parser.parse_args()


def choose(options: argparse.Namespace) -> list[tuple[str, Workload]]:
    everything = discover()
    known = {name for family, workload in everything for name in (family, workload.name)}
    if unknown := set(options.names) - known:
        sys.exit(f"unknown: {', '.join(unknown)}; the names are {', '.join(sorted(known))}")
    chosen = [
        (family, workload)
        for family, workload in everything
        if workload.name in options.names
        or (workload.sweep == options.sweep and (not options.names or family in options.names))
    ]
    if options.scale:
        chosen = [(family, workload) for family, workload in chosen if workload.name in scale.NAMES]
    if not chosen:
        sys.exit("no workload matches; `--sweep` switches between the sweep and the main table")
    libraries = {OURS, BY_HAND} | {peer.name for _, workload in chosen for peer in workload.peers}
    if unknown := set(options.only or []) - libraries:
        sys.exit(f"unknown: {', '.join(unknown)}; --only takes {', '.join(sorted(libraries))}")
    return chosen


def race(
    family: str, workload: Workload, options: argparse.Namespace
) -> dict[str, Measurement | None]:
    commands = dict.fromkeys([OURS, BY_HAND] if workload.by_hand else [OURS], measure.ours(family))
    commands |= {peer.name: measure.theirs(workload, peer) for peer in workload.peers}
    # A tenth is less than one process differs from the next, so twins take turns.
    turns = [OURS, BY_HAND] * (TWIN_TURNS - 1) * workload.by_hand + list(commands)
    measured: dict[str, list[Measurement | None]] = {}
    for library in turns:
        if options.only and library not in options.only:
            continue
        with tempfile.TemporaryDirectory() as outputs:
            inputs = recipes.cached(workload.data, CACHE)
            run = measure.request(workload, inputs, outputs, options.threads, options.repeats)
            run = replace(run, settings=run.settings | {"by_hand": library == BY_HAND})
            one = measure.measure(commands[library], workload, run)
            measured.setdefault(library, []).append(one)
    return {library: measure.middle(turns) for library, turns in measured.items()}


def copy_seconds(family: str, workload: Workload, options: argparse.Namespace) -> float | None:
    """The time of a plain copy of the input, where the work is bound by memory."""
    if not workload.bandwidth_bound or OURS not in (options.only or [OURS]):
        return None
    with tempfile.TemporaryDirectory() as outputs:
        inputs = recipes.cached(workload.data, CACHE)
        run = measure.request(workload, inputs, outputs, options.threads, options.repeats)
        run = replace(run, settings=run.settings | {"copy": True})
        timing = measure.time(measure.ours(family), run)
    return timing.seconds if timing else None


def write(results: dict[str, object], name: str, options: argparse.Namespace) -> None:
    path = options.json or TARGET / "peers" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=2) + "\n")


def main() -> None:
    options = parse()
    chosen = choose(options)
    if options.list:
        for family, workload in chosen:
            print(f"{workload.name} ({family}): {', '.join(p.name for p in workload.peers)}")
        return
    if not options.no_build and OURS in (options.only or [OURS]):
        measure.build({family for family, _ in chosen})
    for _, workload in chosen:
        recipes.cached(workload.data, CACHE)
    if options.prepare:
        return

    measure.confine(options.threads)
    if options.avx2:
        os.environ[measure.NO_AVX512] = "1"
    results: dict[str, object] = {"machine": report.machine(), "threads": options.threads}
    if options.scale:
        growth = [scale.grow(*one, CACHE, options.threads, options.repeats) for one in chosen]
        return write(results | {"workloads": [asdict(one) for one in growth]}, "scale", options)
    comparisons = []
    packages: dict[str, dict[str, str]] = {}
    for family, workload in chosen:
        measured = race(family, workload, options)
        comparisons.append(
            report.compare(workload, measured, copy_seconds(family, workload, options))
        )
        print(report.table(comparisons[-1]), flush=True)
        for peer in workload.peers:
            if one := measured.get(peer.name):
                packages.setdefault(peer.environment, {}).update(one.packages)
    results |= {"packages": packages, "workloads": [asdict(one) for one in comparisons]}
    write(results, "avx2" if options.avx2 else "sweep" if options.sweep else "main", options)
    if short := [comparison.workload for comparison in comparisons if comparison.faults]:
        sys.exit(f"short of the mark: {', '.join(short)}")


if __name__ == "__main__":
    main()
