"""Explanations. Each library explains its own booster, and all boosters have as many leaves."""

from functools import partial
from typing import Any

import numpy as np

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Result, Workload, agree, with_and_without_jobs

Untyped = Any  # A value from a library that has no type information.


def lightgbm(run: Run) -> Arrays:
    import lightgbm as lgb

    settings = {"objective": "binary", "num_leaves": run.settings["leaves"], "verbose": -1}
    data, x = lgb.Dataset(run.data["x"], run.data["y"]), run.data["x_test"]
    model = lgb.train(settings | {"num_threads": run.threads}, data, run.settings["rounds"])
    values = run.time(lambda: model.predict(x, pred_contrib=True, num_threads=run.threads))
    return {
        "totals": np.sum(values, axis=1),
        "raw": np.asarray(model.predict(x, raw_score=True)),
        "leaves": np.array([tree["num_leaves"] for tree in model.dump_model()["tree_info"]]),
    }


def xgboost(run: Run) -> Arrays:
    import xgboost as xgb

    settings = {
        "objective": "binary:logistic",
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": run.settings["leaves"],
        "eta": 0.1,
        "lambda": 0,
        "nthread": run.threads,
    }
    data, x = xgb.QuantileDMatrix(run.data["x"], run.data["y"]), run.data["x_test"]
    model = xgb.train(settings, data, run.settings["rounds"])
    values = run.time(lambda: model.predict(xgb.DMatrix(x), pred_contribs=True))
    return {
        "totals": values.sum(axis=1, dtype=np.float64),
        "raw": model.inplace_predict(x, predict_type="margin"),
        "leaves": np.array([tree.count("leaf=") for tree in model.get_dump()]),
    }


def fitted(run: Run) -> Untyped:
    from sklearn.ensemble import HistGradientBoostingClassifier

    booster = HistGradientBoostingClassifier(
        max_iter=run.settings["rounds"], max_leaf_nodes=run.settings["leaves"], early_stopping=False
    )
    return booster.fit(run.data["x"], run.data["y"])


def permutation(run: Run) -> Arrays:
    from sklearn.inspection import permutation_importance

    model, x, y = fitted(run), run.data["x_test"], run.data["y_test"]
    shuffled = partial(
        permutation_importance, scoring="neg_log_loss", random_state=0, n_jobs=run.n_jobs
    )
    return {"found": run.time(lambda: shuffled(model, x, y)).importances_mean}


def dependence(run: Run) -> Arrays:
    """Its quicker method gives neither probabilities nor individual curves."""
    from sklearn.inspection import partial_dependence

    model, x, column = fitted(run), run.data["x_test"], run.settings["column"]
    low, high = np.quantile(x[:, column], [0.05, 0.95])
    grid = {column: np.linspace(low, high, 30)}
    sweep = partial(partial_dependence, custom_values=grid, method="brute")
    curves = run.time(lambda: sweep(model, x, [column]))
    return {"found": curves["average"][0]}


def largest(_: Run, result: Arrays) -> float:
    return float(result["found"].max())


def against_scikit_learn(name: str, job: str, rows: int, gap: float) -> Workload:
    """The two boosters and their shuffles differ a little, and so may the results, by `gap`."""
    peers = {
        "permutation": with_and_without_jobs("scikit-learn", permutation),
        "dependence": [Peer("scikit-learn", dependence)],
    }
    return Workload(
        name=name,
        job=job,
        data=partial(recipes.trees, rows=50_000, test_rows=rows),
        settings={"rounds": 100, "leaves": 31, "column": 2},
        peers=peers[job],
        quality=Quality("largest value", largest, agree("found", absolute=gap)),
        sweep=True,
    )


def worst_gap(_: Run, result: Arrays) -> float:
    """The furthest that a row's values are from adding up to its raw prediction."""
    return float(np.abs(result["totals"] - result["raw"]).max())


def exact_and_as_large(ours: Result, peer: Result) -> bool:
    leaves = [result.arrays["leaves"].sum() for result in (ours, peer)]
    return bool(ours.quality <= 1e-12 and leaves[0] >= leaves[1])


def workload(name: str, rows: int, rounds: int, leaves: int, *, sweep: bool) -> Workload:
    return Workload(
        name=name,
        job="tree-shap",
        data=partial(recipes.trees, rows=50_000, test_rows=rows),
        settings={"rounds": rounds, "leaves": leaves},
        peers=[Peer("XGBoost", xgboost), Peer("LightGBM", lightgbm)],
        quality=Quality("worst gap in the sum", worst_gap, exact_and_as_large),
        goal=None if sweep else 5,
        sweep=sweep,
    )


WORKLOADS = [
    workload("tree-shap", rows=5_000, rounds=100, leaves=63, sweep=False),
    workload("tree-shap-100-rows", rows=100, rounds=100, leaves=63, sweep=True),
    workload("tree-shap-deep", rows=500, rounds=20, leaves=1000, sweep=True),
    against_scikit_learn("permutation", "permutation", rows=5_000, gap=0.02),
    against_scikit_learn("dependence", "dependence", rows=20_000, gap=0.03),
    against_scikit_learn("dependence-100-rows", "dependence", rows=100, gap=0.03),
]
