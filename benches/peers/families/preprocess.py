"""Preprocessing: fitting a step and transforming the training rows."""

from functools import partial
from typing import Any

import numpy as np

from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree


def table(rows: int, columns: int, levels: int = 0, missing: float = 0, order: str = "C") -> Arrays:
    """Normal columns `x` with some cells missing, or codes of this many levels; a target `y`."""
    random = np.random.default_rng(0)
    shape = (rows, columns)
    x = random.integers(levels, size=shape).astype(float) if levels else random.normal(3, 2, shape)
    x[random.uniform(size=shape) < missing] = np.nan
    return {"x": np.asfortranarray(x) if order == "F" else x, "y": random.standard_normal(rows)}


def scikit_learn(run: Run) -> Arrays:
    from sklearn import preprocessing as p
    from sklearn.impute import SimpleImputer

    steps: dict[str, Any] = {
        "standard": p.StandardScaler(),
        "min_max": p.MinMaxScaler(),
        "max_abs": p.MaxAbsScaler(),
        "robust": p.RobustScaler(),
        "mean": SimpleImputer(),
        "median": SimpleImputer(strategy="median"),
        "polynomial": p.PolynomialFeatures(2, include_bias=False),
        "log1p": p.FunctionTransformer(np.log1p),
        "one_hot": p.OneHotEncoder(),
        "ordinal": p.OrdinalEncoder(),
        "target": p.TargetEncoder(smooth=10.0, target_type="continuous"),
    }
    step, x, y = steps[run.settings["step"]], run.data["x"], run.data["y"]
    run.time(lambda: step.fit_transform(x, y))
    first = step.transform(x[:100])
    return {"first": first if isinstance(first, np.ndarray) else first.toarray()}


NUMBERS = partial(table, rows=500_000, columns=40)
HOLED = partial(table, rows=500_000, columns=40, missing=0.05)
CODES = partial(table, rows=500_000, columns=8, levels=200)
CASES = {
    "standard-scaler": ("standard", NUMBERS),
    "standard-scaler-by-column": ("standard", partial(NUMBERS, order="F")),
    "standard-scaler-wide": ("standard", partial(table, rows=500, columns=20_000)),
    "standard-scaler-small": ("standard", partial(table, rows=100, columns=10)),
    "min-max-scaler": ("min_max", NUMBERS),
    "max-abs-scaler": ("max_abs", NUMBERS),
    "robust-scaler": ("robust", NUMBERS),
    "mean-imputer": ("mean", HOLED),
    "median-imputer": ("median", HOLED),
    "polynomial": ("polynomial", partial(table, rows=100_000, columns=20)),
    "log1p": ("log1p", CODES),
    "one-hot": ("one_hot", CODES),
    "ordinal": ("ordinal", CODES),
    "target-encoder": ("target", CODES),
}

WORKLOADS = [
    Workload(
        name=name,
        job="step",
        data=data,
        settings={"step": step},
        peers=[Peer("scikit-learn", scikit_learn)],
        quality=Quality(
            "mean cell", lambda _, out: float(out["first"].mean()), agree("first", absolute=1e-10)
        ),
        must=2,
        sweep=True,
    )
    for name, (step, data) in CASES.items()
]
