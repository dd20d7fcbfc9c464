"""Decision trees and forests."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_lower

TEST_ROWS = 50_000


def estimator(run: Run, library: str) -> Any:  # noqa: ANN401 (the peers have no type information)
    """The workload's model from `sklearn` or `sklearnex`, with default settings."""
    from importlib import import_module

    model = run.settings["model"]
    task = "Regressor" if run.settings.get("regression") else "Classifier"
    if model == "tree":
        return getattr(import_module("sklearn.tree"), f"DecisionTree{task}")(random_state=0)
    name = {"forest": "RandomForest", "extra": "ExtraTrees"}[model] + task
    forest = getattr(import_module(f"{library}.ensemble"), name)
    return forest(run.settings.get("trees", 100), n_jobs=run.threads, random_state=0)


def peer(library: str) -> Callable[[Run], Arrays]:
    def work(run: Run) -> Arrays:
        model, is_regression = estimator(run, library), run.settings.get("regression")
        if run.settings.get("sparse"):
            x, x_test = run.sparse("x"), run.sparse("x_test")
        else:
            x, x_test = run.data["x"], run.data["x_test"]
        fit = partial(model.fit, x, run.data["target" if is_regression else "y"])
        predict = partial(model.predict if is_regression else model.predict_proba, x_test)
        if run.settings.get("time") == "predict":
            fit()
            return {"predicted": run.time(predict)}
        run.time(fit)
        return {"predicted": predict()}

    return work


def auc(run: Run, result: Arrays) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(run.data["y_test"], result["predicted"][:, 1]))


def accuracy(run: Run, result: Arrays) -> float:
    return float(np.mean(result["predicted"].argmax(axis=1) == run.data["y_test"]))


def r2(run: Run, result: Arrays) -> float:
    target = run.data["target_test"]
    return float(1 - np.mean((result["predicted"].ravel() - target) ** 2) / target.var())


def many_classes(rows: int, columns: int, classes: int) -> Arrays:
    both = recipes.logistic(2 * rows, columns, classes)
    x, y = both["x"], both["y"]
    return {"x": x[:rows], "y": y[:rows], "x_test": x[rows:], "y_test": y[rows:]}


def sparse_halves(rows: int, columns: int, per_row: int) -> Arrays:
    from scipy.sparse import csr_matrix

    both = recipes.sparse(2 * rows, columns, per_row)
    parts = tuple(both[f"x_{part}"] for part in ("values", "columns", "offsets"))
    x, y = csr_matrix(parts, shape=tuple(both["x_shape"])), both["y"]
    halves = recipes.pack_sparse("x", x[:rows]) | recipes.pack_sparse("x_test", x[rows:])
    return halves | {"y": y[:rows], "y_test": y[rows:]}


def normal(rows: int, dtype: str = "float32", order: str = "C") -> partial[Arrays]:
    return partial(recipes.trees, rows=rows, test_rows=TEST_ROWS, dtype=dtype, order=order)


SCIKIT_LEARN = Peer("scikit-learn", peer("sklearn"))
ONEDAL = Peer("oneDAL", peer("sklearnex"))
AUC = Quality("test AUC", auc, no_lower(absolute=0.002))
NOISY_AUC = Quality("test AUC", auc, no_lower(absolute=0.01))
R2 = Quality("test R²", r2, no_lower(absolute=0.005))
ACCURACY = Quality("test accuracy", accuracy, no_lower(absolute=0.01))


def sweep(name: str, data: partial[Arrays], quality: Quality, **settings: object) -> Workload:
    # oneDAL has no single tree, and hands sparse data to scikit-learn.
    alone = settings["model"] == "tree" or settings.get("sparse")
    peers = [SCIKIT_LEARN if alone else ONEDAL]
    return Workload(
        name=name,
        job="tree",
        data=data,
        settings=settings,
        peers=peers,
        quality=quality,
        sweep=True,
    )


CLASSES = partial(many_classes, rows=20_000, columns=100, classes=10)
SPARSE = partial(sparse_halves, rows=10_000, columns=20_000, per_row=40)

WORKLOADS = [
    Workload(
        name="cart",
        job="tree",
        data=normal(100_000),
        settings={"model": "tree"},
        peers=[SCIKIT_LEARN],
        quality=NOISY_AUC,
        must=6,
        goal=12,
    ),
    Workload(
        name="forest",
        job="tree",
        data=normal(100_000),
        settings={"model": "forest"},
        peers=[ONEDAL, SCIKIT_LEARN],
        quality=AUC,
        must=2,
        goal=3,
    ),
    Workload(
        name="forest-predict",
        job="tree",
        data=normal(100_000),
        settings={"model": "forest", "time": "predict"},
        peers=[ONEDAL],
        quality=AUC,
        must=2,
    ),
    sweep("cart-regression", normal(50_000, "float64", "F"), R2, model="tree", regression=True),
    sweep("cart-classes", CLASSES, ACCURACY, model="tree"),
    sweep("cart-sparse", SPARSE, NOISY_AUC, model="tree", sparse=True),
    sweep("forest-100-rows", normal(100), NOISY_AUC, model="forest"),
    sweep("forest-8000-rows", normal(8_000), AUC, model="forest"),
    sweep("forest-tall", normal(1_000_000), AUC, model="forest", trees=8),
    sweep("forest-regression", normal(30_000), R2, model="forest", trees=40, regression=True),
    sweep("forest-classes", CLASSES, ACCURACY, model="forest", trees=50),
    sweep("forest-sparse", SPARSE, NOISY_AUC, model="forest", sparse=True),
    sweep("forest-sparse-predict", SPARSE, NOISY_AUC, model="forest", sparse=True, time="predict"),
    sweep("extra-trees", normal(50_000), AUC, model="extra"),
]
