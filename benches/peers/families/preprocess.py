"""Preprocessing: fitting a step and transforming the training rows, or transforming one new row.

A function in scikit-learn is one NumPy call. Ours also checks that each value is in its domain.
"""

from functools import partial
from typing import Any

import numpy as np

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree


def table(
    rows: int,
    columns: int,
    levels: int = 0,
    missing: float = 0,
    order: str = "C",
    dtype: str = "float64",
) -> Arrays:
    """Normal columns `x`, or codes from 1 to `levels`, with some missing; `y` and `weights`."""
    random = np.random.default_rng(0)
    shape = (rows, columns)
    x = 1.0 + random.integers(levels, size=shape) if levels else random.normal(3, 2, shape)
    x[random.uniform(size=shape) < missing] = np.nan
    return {
        "x": np.asfortranarray(x, dtype) if order == "F" else x.astype(dtype),
        "y": random.standard_normal(rows),
        "weights": random.uniform(0.5, 2, rows),
    }


def scikit_learn(run: Run) -> Arrays:
    from sklearn import preprocessing as p
    from sklearn.impute import SimpleImputer

    form = run.settings["form"]
    steps: dict[str, Any] = {
        "standard": p.StandardScaler(with_mean=form != "sparse"),
        "min_max": p.MinMaxScaler(),
        "max_abs": p.MaxAbsScaler(),
        "robust": p.RobustScaler(),
        "mean": SimpleImputer(),
        "median": SimpleImputer(strategy="median"),
        "most_frequent": SimpleImputer(strategy="most_frequent"),
        "polynomial": p.PolynomialFeatures(2, include_bias=False),
        "log": p.FunctionTransformer(np.log),
        "log10": p.FunctionTransformer(np.log10),
        "log1p": p.FunctionTransformer(np.log1p),
        "sqrt": p.FunctionTransformer(np.sqrt),
        "asinh": p.FunctionTransformer(np.arcsinh),
        "one_hot": p.OneHotEncoder(),
        "ordinal": p.OrdinalEncoder(),
        "target": p.TargetEncoder(smooth=10.0, target_type="continuous"),
    }
    step = steps[run.settings["step"]]
    x, y = (run.sparse("x"), None) if form == "sparse" else (run.data["x"], run.data["y"])
    if form == "one-row":
        step.fit(x, y)
        run.time(lambda: step.transform(x[:1]))
    else:
        options = {"sample_weight": run.data["weights"]} if form == "weighted" else {}
        run.time(lambda: step.fit_transform(x, y, **options))
    first = step.transform(x[:10])
    return {"first": (first if isinstance(first, np.ndarray) else first.toarray()).astype(float)}


NUMBERS = partial(table, rows=250_000, columns=40)
SINGLE = partial(NUMBERS, dtype="float32")
HOLED = partial(NUMBERS, missing=0.05)
CODES = partial(table, rows=500_000, columns=8, levels=200)
KEYS = partial(table, rows=200_000, columns=4, levels=50_000)
SMALL = partial(table, rows=100, columns=10, levels=5)
SPARSE = partial(recipes.sparse, rows=100_000, columns=50_000, per_row=40)
# Each workload's step, its data, and how it is called.
CASES = {
    "standard-scaler": ("standard", NUMBERS, "dense"),
    "standard-scaler-by-column": ("standard", partial(NUMBERS, order="F"), "dense"),
    "standard-scaler-wide": ("standard", partial(table, rows=500, columns=20_000), "dense"),
    "standard-scaler-f32": ("standard", SINGLE, "f32"),
    "standard-scaler-weighted": ("standard", NUMBERS, "weighted"),
    "standard-scaler-sparse": ("standard", SPARSE, "sparse"),
    "standard-scaler-small": ("standard", SMALL, "dense"),
    "standard-scaler-one-row": ("standard", SMALL, "one-row"),
    "min-max-scaler": ("min_max", NUMBERS, "dense"),
    "min-max-scaler-f32": ("min_max", SINGLE, "f32"),
    "max-abs-scaler": ("max_abs", NUMBERS, "dense"),
    "max-abs-scaler-sparse": ("max_abs", SPARSE, "sparse"),
    "robust-scaler": ("robust", NUMBERS, "dense"),
    "mean-imputer": ("mean", HOLED, "dense"),
    "median-imputer": ("median", partial(HOLED, rows=100_000), "dense"),
    "most-frequent-imputer": ("most_frequent", partial(CODES, missing=0.05), "dense"),
    "polynomial": ("polynomial", partial(table, rows=100_000, columns=20), "dense"),
    "polynomial-sparse": ("polynomial", partial(SPARSE, columns=500, per_row=10), "sparse"),
    "log": ("log", CODES, "dense"),
    "log10": ("log10", CODES, "dense"),
    "log1p": ("log1p", CODES, "dense"),
    "log1p-f32": ("log1p", partial(CODES, dtype="float32"), "f32"),
    "log1p-sparse": ("log1p", SPARSE, "sparse"),
    "sqrt": ("sqrt", CODES, "dense"),
    "asinh": ("asinh", CODES, "dense"),
    "one-hot": ("one_hot", CODES, "dense"),
    "one-hot-many-levels": ("one_hot", KEYS, "dense"),
    "one-hot-one-row": ("one_hot", SMALL, "one-row"),
    "ordinal": ("ordinal", CODES, "dense"),
    "target-encoder": ("target", CODES, "dense"),
    "target-encoder-many-levels": ("target", KEYS, "dense"),
}
FUNCTIONS = {"log", "log10", "log1p", "sqrt", "asinh"}

WORKLOADS = [
    Workload(
        name=name,
        job="step",
        data=data,
        settings={"step": step, "form": form},
        peers=[Peer("scikit-learn", scikit_learn)],
        quality=Quality(
            "mean cell",
            lambda _, out: float(out["first"].mean()),
            agree("first", absolute=2e-6 if form == "f32" else 1e-10),
        ),
        bandwidth_bound=step in FUNCTIONS and form != "sparse",
        sweep=True,
    )
    for name, (step, data, form) in CASES.items()
]
