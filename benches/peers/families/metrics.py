"""Metrics."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

import numpy as np

from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree


def scored(rows: int) -> Arrays:
    """Two classes `y` drawn from the probabilities `p`, other numbers `truth`, and `weights`."""
    random = np.random.default_rng(0)
    p = 1 / (1 + np.exp(-2 * random.standard_normal(rows)))
    return {
        "y": (random.uniform(size=rows) < p).astype(np.int32),
        "p": p,
        "labels": (p > 0.5).astype(np.int32),
        "truth": p + random.standard_normal(rows),
        "weights": random.uniform(0.5, 2, rows),
    }


def peer(module: str, function: str, truth: str, predicted: str) -> Callable[[Run], Arrays]:
    def work(run: Run) -> Arrays:
        metric, data = getattr(import_module(module), function), run.data
        options = {"sample_weight": data["weights"]} if run.settings["weighted"] else {}
        score = run.time(lambda: metric(data[truth], data[predicted], **options))
        return {"score": np.array([score])}

    return work


QUALITY = Quality("score", lambda _, out: float(out["score"][0]), agree("score", absolute=1e-12))
# Our name for each metric, then scikit-learn's and the two inputs.
METRICS = {
    "roc_auc": ("roc_auc_score", "y", "p"),
    "average_precision": ("average_precision_score", "y", "p"),
    "log_loss": ("log_loss", "y", "p"),
    "accuracy": ("accuracy_score", "y", "labels"),
    "f1": ("f1_score", "y", "labels"),
    "rmse": ("root_mean_squared_error", "truth", "p"),
    "r2": ("r2_score", "truth", "p"),
    "median_absolute_error": ("median_absolute_error", "truth", "p"),
}

WORKLOADS = [
    Workload(
        name="auc",
        job="metric",
        data=partial(scored, rows=10_000_000),
        settings={"metric": "roc_auc", "weighted": False},
        peers=[
            Peer("oneDAL", peer("sklearnex.metrics", *METRICS["roc_auc"])),
            Peer("scikit-learn", peer("sklearn.metrics", *METRICS["roc_auc"])),
        ],
        quality=QUALITY,
        must=5,
        goal=10,
    ),
    *(
        Workload(
            name=name.replace("_", "-") + ("-weighted" if weighted else ""),
            job="metric",
            data=partial(scored, rows=2_000_000),
            settings={"metric": name, "weighted": weighted},
            peers=[Peer("scikit-learn", peer("sklearn.metrics", *call))],
            quality=QUALITY,
            must=2,
            sweep=True,
        )
        for name, call in METRICS.items()
        for weighted in (False, True)
    ),
]
