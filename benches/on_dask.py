"""Times boosting on two local Dask workers of one thread, beside lightgbm.dask and xgboost.dask.

LightGBM and XGBoost listen on every interface, so README.md runs this where there is only loopback.
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from sklearn.metrics import log_loss

import fitwright as fw
from peers import recipes

Untyped = Any  # A value from a library that has no type information.
# Fits rows and their classes, and gives what finds the probability of the second class.
Fit = Callable[[Untyped, Untyped], Callable[[Untyped], Untyped]]

ROUNDS, LEAVES, RATE, PARTITIONS = 100, 63, 0.1, 8
OURS, THREADS = "fitwright", "fitwright, 2 threads"
QUANTIZED = "LightGBM quantized, 2 threads"
# These do without Dask. Quantized gradients stop lightgbm.dask 4.7 with a failed check.
IN_MEMORY = {THREADS, QUANTIZED}
LEAST_RATIO, LOSS_TOLERANCE = 2.0, 0.003


def ours(x: Untyped, y: Untyped, n_jobs: int | None = None) -> Callable[[Untyped], Untyped]:
    like_peers = {"max_leaves": LEAVES, "learning_rate": RATE, "l2": 0, "min_samples_leaf": 20}
    booster = fw.BoostClassifier(ROUNDS, n_jobs=n_jobs).set_params(**like_peers)
    model = booster.fit(x, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def lightgbm(x: Untyped, y: Untyped, **mode: Untyped) -> Untyped:
    from lightgbm import DaskLGBMClassifier, LGBMClassifier

    booster = (DaskLGBMClassifier if isinstance(x, da.Array) else LGBMClassifier)(
        n_estimators=ROUNDS, num_leaves=LEAVES, learning_rate=RATE, verbose=-1, **mode
    )
    return booster.fit(x, y).booster_.predict


def xgboost(x: Untyped, y: Untyped, **shape: Untyped) -> Untyped:
    from xgboost import collective, dask

    client, settings = Client.current(), {"objective": "binary:logistic", "eta": RATE, "lambda": 0}
    tracker = collective.Config(tracker_host_ip="127.0.0.1")
    rows = dask.DaskQuantileDMatrix(client, x, y)
    fitted = dask.train(client, settings | shape, rows, ROUNDS, coll_cfg=tracker)
    return fitted["booster"].inplace_predict


FITS: dict[str, Fit] = {
    OURS: ours,
    THREADS: partial(ours, n_jobs=2),
    "LightGBM": partial(lightgbm, force_row_wise=True),
    QUANTIZED: partial(lightgbm, force_row_wise=True, use_quantized_grad=True, n_jobs=2),
    "XGBoost": partial(xgboost, grow_policy="lossguide", max_depth=0, max_leaves=LEAVES),
    "XGBoost by depth": partial(xgboost, max_depth=6),
}


def dealt(client: Untyped, values: Untyped) -> Untyped:
    """A Dask array whose equal chunks lie on the workers in turn."""
    workers, chunks = sorted(client.nthreads()), []
    for at, part in enumerate(np.array_split(values, PARTITIONS)):
        future = client.scatter(part, workers[at % len(workers)], direct=True, hash=False)
        chunks.append(da.from_delayed(future, part.shape, part.dtype))
    return da.concatenate(chunks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", action="append", choices=list(FITS))
    options = parser.parse_args()
    data, seconds, losses = recipes.trees(options.rows), {}, {}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        in_memory = data["x"], data["y"]
        on_workers = [dealt(client, values) for values in in_memory]
        # No time is to be that of an import.
        for module in ("fitwright._dask.partitions", "lightgbm.dask", "xgboost.dask"):
            importlib.import_module(module)
            client.run(lambda name: importlib.import_module(name).__name__, module)
        for name in options.only or FITS:
            times = []
            for _ in range(options.repeats):
                start = time.perf_counter()
                predict = FITS[name](*(in_memory if name in IN_MEMORY else on_workers))
                times.append(time.perf_counter() - start)
            seconds[name] = statistics.median(times)
            losses[name] = log_loss(data["y_test"], predict(data["x_test"]))
            print(
                f"{name:<30}{seconds[name]:7.2f} s   test log loss {losses[name]:.5f}", flush=True
            )
    if OURS in seconds and (peers := set(seconds) - {OURS} - IN_MEMORY):
        ratio = min(seconds[peer] for peer in peers) / seconds[OURS]
        excess = losses[OURS] / min(losses[peer] for peer in peers) - 1
        print(f"{ratio:.1f} times the fastest peer, with {excess:+.2%} of the best peer's loss")
        sys.exit(ratio < LEAST_RATIO or excess > LOSS_TOLERANCE)


if __name__ == "__main__":
    main()
