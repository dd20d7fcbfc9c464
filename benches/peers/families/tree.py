"""Decision trees and forests."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peers import recipes
from peers.real import flights, mnist
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, no_lower

TEST_ROWS = 50_000
# The rows that are predicted one at a time.
SINGLE_ROWS = 100


def estimator(run: Run, library: str) -> Any:  # noqa: ANN401 (the peers have no type information)
    """The workload's model from `sklearn` or `sklearnex`, with default settings."""
    from importlib import import_module

    model = run.settings["model"]
    task = "Regressor" if run.settings.get("regression") else "Classifier"
    if model == "tree":
        tree = getattr(import_module("sklearn.tree"), f"DecisionTree{task}")(random_state=0)
        return tree.set_params(criterion=run.settings.get("criterion", tree.criterion))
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
        y, weights = run.data["target" if is_regression else "y"], run.data.get("weights")
        fit = partial(model.fit, x, y, sample_weight=weights)
        predict = partial(model.predict if is_regression else model.predict_proba, x_test)
        match run.settings.get("time"):
            case "predict":
                fit()
                run.time(predict)
            case "predict_one":
                fit()
                run.time(lambda: [model.predict(x_test[[row]]) for row in range(SINGLE_ROWS)])
            case _:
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


def reshaped(rows: int, shape: str) -> Arrays:
    """The usual table with `few values` in each column, `skewed` columns, or `weights`."""
    arrays = recipes.trees(rows, test_rows=TEST_ROWS)
    if shape == "weights":
        return arrays | {"weights": np.random.default_rng(1).exponential(size=rows)}
    tables = {name: arrays[name] for name in ("x", "x_test")}
    return arrays | {
        n: np.exp(3 * x) if shape == "skewed" else x.round() for n, x in tables.items()
    }


def categories(rows: int, columns: int, levels: int) -> Arrays:
    """Codes as frequent as 1/(rank + 10), and two classes from the effects of their levels."""
    random = np.random.default_rng(0)
    frequency = 1 / (random.permutation(levels) + 10)
    x = random.choice(levels, size=(2 * rows, columns), p=frequency / frequency.sum())
    effects = random.standard_normal((levels, columns))
    score = np.take_along_axis(effects, x, axis=0).sum(axis=1) + random.logistic(size=2 * rows)
    x, y = x.astype(np.float32), (score > 0).astype(np.int32)
    return {"x": x[:rows], "y": y[:rows], "x_test": x[rows:], "y_test": y[rows:]}


def delays() -> Arrays:
    return {name.replace("y", "target"): array for name, array in flights().items()}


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
MANY_CLASSES = partial(many_classes, rows=20_000, columns=40, classes=50)
SPARSE = partial(sparse_halves, rows=10_000, columns=20_000, per_row=40)
WIDE = partial(recipes.trees, rows=2_000, columns=5_000, test_rows=5_000)
LEVELS = partial(categories, rows=40_000, columns=8, levels=1_000)
FEW_VALUES, SKEWED, WEIGHTED = (
    partial(reshaped, rows=30_000, shape=shape) for shape in ("few values", "skewed", "weights")
)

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
        must=3,
        goal=5,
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
    sweep("cart-100-rows", normal(100), NOISY_AUC, model="tree"),
    sweep("cart-regression", normal(30_000, "float64", "F"), R2, model="tree", regression=True),
    sweep("cart-50-classes", MANY_CLASSES, ACCURACY, model="tree"),
    sweep("cart-entropy-weights", WEIGHTED, NOISY_AUC, model="tree", criterion="entropy"),
    sweep("cart-sparse", SPARSE, NOISY_AUC, model="tree", sparse=True),
    sweep("cart-predict", normal(10_000), NOISY_AUC, model="tree", time="predict"),
    sweep("cart-one-row", normal(10_000), NOISY_AUC, model="tree", time="predict_one"),
    sweep("forest-100-rows", normal(100), NOISY_AUC, model="forest"),
    sweep("forest-8000-rows", normal(8_000), AUC, model="forest"),
    sweep("forest-tall", normal(300_000), AUC, model="forest", trees=12),
    sweep("forest-wide", WIDE, NOISY_AUC, model="forest"),
    sweep("forest-regression", normal(15_000), R2, model="forest", trees=30, regression=True),
    sweep("forest-classes", CLASSES, ACCURACY, model="forest", trees=30),
    sweep("forest-50-classes", MANY_CLASSES, ACCURACY, model="forest", trees=20),
    sweep("forest-categories", LEVELS, AUC, model="forest", trees=40, categories=True),
    sweep("forest-few-values", FEW_VALUES, AUC, model="forest", trees=60),
    sweep("forest-skewed", SKEWED, AUC, model="forest", trees=60),
    sweep("forest-mnist", partial(mnist), ACCURACY, model="forest"),
    sweep("forest-flights", partial(delays), R2, model="forest", trees=6, regression=True),
    sweep("forest-sparse", SPARSE, NOISY_AUC, model="forest", trees=20, sparse=True),
    sweep(
        "forest-sparse-predict",
        SPARSE,
        NOISY_AUC,
        model="forest",
        trees=20,
        sparse=True,
        time="predict",
    ),
    sweep("forest-one-row", normal(8_000), AUC, model="forest", time="predict_one"),
    sweep("extra-trees", normal(15_000), AUC, model="extra"),
    sweep("forest-weights", WEIGHTED, AUC, model="forest", trees=30),
    sweep("extra-trees-weights", WEIGHTED, AUC, model="extra", trees=30),
]
