"""Nearest neighbours: building the index and searching it."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

import numpy as np

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_higher


def peer(module: str) -> Callable[[Run], Arrays]:
    def work(run: Run) -> Arrays:
        estimator = import_module(module).KNeighborsClassifier(
            run.settings["k"], metric=run.settings["distance"], n_jobs=run.threads
        )
        x, y, queries = run.data["x"], run.data["y"], run.data["x_test"]
        return {"rows": run.time(lambda: estimator.fit(x, y).kneighbors(queries)[1])}

    return work


def mean_distance(run: Run, result: Arrays) -> float:
    """The true mean distance to the rows found, which only the exact neighbours make least."""
    x, queries = (run.data[name].astype(np.float64) for name in ("x", "x_test"))
    order = 2 if run.settings["distance"] == "euclidean" else 1
    by_rank = [np.linalg.norm(x[rows] - queries, order, axis=1) for rows in result["rows"].T]
    return float(np.mean(by_rank))


def normal(rows: int, columns: int, queries: int) -> Arrays:
    """Standard normal `x` and `x_test` in double precision, and two classes `y`."""
    random = np.random.default_rng(0)
    x, x_test = (random.standard_normal((count, columns)) for count in (rows, queries))
    return {"x": x, "x_test": x_test, "y": (x[:, 0] > 0).astype(np.int32)}


PEERS = [
    Peer("oneDAL", peer("sklearnex.neighbors")),
    Peer("scikit-learn", peer("sklearn.neighbors")),
]
QUALITY = Quality("mean distance", mean_distance, no_higher(relative=1e-14))
# Rows, columns, queries, neighbours and distance.
SHAPES = {
    "knn-small": (100, 4, 100, 5, "euclidean"),
    "knn-narrow": (500_000, 3, 100_000, 5, "euclidean"),
    "knn-middling": (100_000, 7, 10_000, 5, "euclidean"),
    "knn-wide": (10_000, 784, 2_000, 5, "euclidean"),
    "knn-many": (50_000, 28, 5_000, 100, "euclidean"),
    "knn-manhattan": (50_000, 28, 2_000, 5, "manhattan"),
}

WORKLOADS = [
    Workload(
        name="knn",
        data=partial(recipes.trees, rows=100_000, test_rows=10_000),
        settings={"k": 5, "distance": "euclidean", "single": True},
        peers=PEERS,
        quality=QUALITY,
        must=1.2,
        goal=2,
    ),
    *(
        Workload(
            name=name,
            job="knn",
            data=partial(normal, rows=rows, columns=columns, queries=queries),
            settings={"k": k, "distance": distance, "single": False},
            peers=PEERS,
            quality=QUALITY,
            sweep=True,
        )
        for name, (rows, columns, queries, k, distance) in SHAPES.items()
    ),
]
