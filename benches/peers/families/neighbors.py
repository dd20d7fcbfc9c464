"""Nearest neighbours: building the index, searching it and voting."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

import numpy as np

from peers import recipes
from peers.families.tree import sparse_halves
from peers.real import mnist
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_higher, no_lower


def search(module: str, run: Run) -> Arrays:
    """Fits, and lists the neighbours."""
    estimator = import_module(module).KNeighborsClassifier(
        run.settings["k"], metric=run.settings["distance"], n_jobs=run.threads
    )
    read = run.sparse if run.settings.get("sparse") else run.data.__getitem__
    x, y, queries = read("x"), run.data["y"], read("x_test")
    return {"rows": run.time(lambda: estimator.fit(x, y).kneighbors(queries)[1])}


def vote(module: str, run: Run) -> Arrays:
    """Predicts from a fitted model, with votes weighted by distance."""
    is_regression, singly = run.settings["regression"], run.settings["singly"]
    kind = "KNeighborsRegressor" if is_regression else "KNeighborsClassifier"
    estimator = getattr(import_module(module), kind)(
        run.settings["k"], weights="distance", n_jobs=1 if singly else run.threads
    )
    model = estimator.fit(run.data["x"], run.data["target" if is_regression else "y"])
    batches = run.data["x_test"][:, None] if singly else [run.data["x_test"]]
    return {"predicted": np.concatenate(run.time(lambda: [model.predict(x) for x in batches]))}


ONEDAL, SCIKIT_LEARN = ("oneDAL",), ("scikit-learn",)
BOTH = ONEDAL + SCIKIT_LEARN


def peers(work: Callable[[str, Run], Arrays], names: tuple[str, ...]) -> list[Peer]:
    modules = {"oneDAL": "sklearnex.neighbors", "scikit-learn": "sklearn.neighbors"}
    return [Peer(name, partial(work, modules[name])) for name in names]


def mean_distance(run: Run, result: Arrays) -> float:
    """The true mean distance to the rows found, which only the exact neighbours make least."""
    from scipy.sparse.linalg import norm

    is_sparse = run.settings.get("sparse")
    read, size = (run.sparse, norm) if is_sparse else (run.data.__getitem__, np.linalg.norm)
    x, queries = (read(name).astype(np.float64) for name in ("x", "x_test"))
    order = 2 if run.settings["distance"] == "euclidean" else 1
    return float(np.mean([size(x[rows] - queries, order, axis=1) for rows in result["rows"].T]))


def vote_score(run: Run, result: Arrays) -> float:
    if not run.settings["regression"]:
        return float(np.mean(result["predicted"] == run.data["y_test"]))
    target = run.data["target_test"]
    return float(1 - np.mean((result["predicted"] - target) ** 2) / target.var())


def normal(rows: int, columns: int, queries: int, shape: str = "normal") -> Arrays:
    """`x` and `x_test`, with a `target` and 50 classes `y` that follow the first two columns.

    The cells are `normal` doubles, those rounded to `few values`, or `skewed` column-major floats.
    """
    random = np.random.default_rng(0)
    arrays: Arrays = {}
    for suffix, count in (("", rows), ("_test", queries)):
        x = random.standard_normal((count, columns))
        target = x[:, 0] + np.sin(3 * x[:, 1])
        if shape != "normal":
            x = x.round() if shape == "few values" else np.asfortranarray(np.exp(2 * x), np.float32)
        arrays[f"x{suffix}"], arrays[f"target{suffix}"] = x, target
        arrays[f"y{suffix}"] = np.clip(10 * target + 25, 0, 49).astype(np.int32)
    return arrays


def table(rows: int, columns: int, queries: int, shape: str = "normal") -> partial[Arrays]:
    return partial(normal, rows=rows, columns=columns, queries=queries, shape=shape)


SPARSE = partial(sparse_halves, rows=5_000, columns=50_000, per_row=40)
EXACT = Quality("mean distance", mean_distance, no_higher(relative=1e-14))


def searching(
    name: str, data: partial[Arrays], against: tuple[str, ...], **settings: object
) -> Workload:
    return Workload(
        name=name,
        job="search",
        data=data,
        settings={"k": 5, "distance": "euclidean"} | settings,
        peers=peers(search, against),
        quality=EXACT,
        sweep=True,
    )


def voting(
    name: str, data: partial[Arrays], against: tuple[str, ...], **settings: object
) -> Workload:
    return Workload(
        name=name,
        job="vote",
        data=data,
        settings={"k": 10, "regression": False, "singly": False} | settings,
        peers=peers(vote, against),
        quality=Quality("test accuracy or R²", vote_score, no_lower(absolute=1e-9)),
        sweep=True,
    )


WORKLOADS = [
    Workload(
        name="knn",
        job="search",
        data=partial(recipes.trees, rows=100_000, test_rows=10_000),
        settings={"k": 5, "distance": "euclidean"},
        peers=peers(search, BOTH),
        quality=EXACT,
    ),
    # A peer is left out where it takes over twice as long as the other, or hands the work to it.
    searching("knn-small", table(100, 4, 100), ONEDAL),
    searching("knn-narrow", table(300_000, 3, 60_000), ONEDAL),
    searching("knn-middling", table(100_000, 7, 10_000), ONEDAL),
    searching("knn-12-columns", table(50_000, 12, 2_000), ONEDAL),
    searching("knn-wide", table(2_000, 5_000, 1_000), BOTH),
    searching("knn-mnist", partial(mnist), BOTH),
    searching("knn-many", table(50_000, 28, 5_000), BOTH, k=100),
    searching("knn-manhattan", table(50_000, 28, 2_000), ONEDAL, distance="manhattan"),
    searching("knn-few-values", table(100_000, 3, 5_000, "few values"), BOTH),
    searching("knn-skewed", table(50_000, 20, 5_000, "skewed"), BOTH),
    searching("knn-sparse", SPARSE, SCIKIT_LEARN, sparse=True),
    voting("knn-regression", table(100_000, 5, 20_000), ONEDAL, regression=True),
    voting("knn-50-classes", table(20_000, 20, 10_000), BOTH),
    voting("knn-one-row", table(20_000, 20, 100), BOTH, singly=True),
]
