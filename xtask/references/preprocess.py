"""Stores what scikit-learn's transformers make of a small table.

Most of them take no weights, so the weighted values come from fitting on repeated rows.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import preprocessing as p
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit

Array = NDArray[Any]
ROWS = 18
random = np.random.default_rng(0)
complete = np.c_[
    random.normal(50, 9, ROWS).round(1),
    random.poisson(1.5, ROWS),
    random.lognormal(0, 1, ROWS).round(2) * (random.uniform(size=ROWS) < 0.6),
]
holed = np.where(
    (random.uniform(size=complete.shape) < 0.2) & [True, True, False], np.nan, complete
)
codes = np.c_[random.choice(4, ROWS, p=[0.5, 0.3, 0.1, 0.1]), random.choice(2, ROWS)]
targets = {"values": random.normal(size=ROWS).round(2), "two": np.arange(ROWS) // 2 % 2}
targets["three"] = random.choice(3, ROWS)
weights = random.integers(1, 4, ROWS)
folds = np.arange(ROWS) % 3

STEPS: dict[str, tuple[Any, Array]] = {
    "standard": (p.StandardScaler(), holed),
    "uncentred": (p.StandardScaler(with_mean=False), holed),
    "centred": (p.StandardScaler(with_std=False), holed),
    "min_max": (p.MinMaxScaler((-1, 3)), holed),
    "max_abs": (p.MaxAbsScaler(), holed),
    "robust": (p.RobustScaler(), holed),
    "robust_uncentred": (p.RobustScaler(with_centering=False, quantile_range=(10, 80)), holed),
    "mean": (SimpleImputer(add_indicator=True), holed),
    "median": (SimpleImputer(strategy="median"), holed),
    "most_frequent": (SimpleImputer(strategy="most_frequent"), holed),
    "constant": (SimpleImputer(strategy="constant", fill_value=-1), holed),
    "cubic": (p.PolynomialFeatures(3, include_bias=False), complete),
    "interactions": (p.PolynomialFeatures(3, interaction_only=True, include_bias=False), complete),
    "log1p": (p.FunctionTransformer(np.log1p), holed),
    "one_hot": (p.OneHotEncoder(sparse_output=False), codes),
    "drop_first": (p.OneHotEncoder(sparse_output=False, drop="first"), codes),
    "rare": (p.OneHotEncoder(sparse_output=False, min_frequency=5), codes),
    "ordinal": (p.OrdinalEncoder(), codes),
}


def outputs(copies: Array) -> dict[str, Array]:
    rows = np.repeat(np.arange(ROWS), copies)
    made = {name: step.fit(x[rows]).transform(x) for name, (step, x) in STEPS.items()}
    for name, y in targets.items():
        encoder = p.TargetEncoder(smooth=10.0, cv=PredefinedSplit(folds[rows]))
        crossed = encoder.fit_transform(codes[rows], y[rows])
        made[f"crossed_{name}"] = crossed[np.cumsum(copies) - 1]
        made[f"target_{name}"] = encoder.transform(codes)
    return made


def listed(array: Array) -> Any:  # noqa: ANN401 (nested lists, with None for NaN)
    return np.where(np.isnan(array), np.array(None), array).tolist()


stored = {"complete": complete, "holed": holed, "codes": codes, "folds": folds, **targets}
cases = [
    {"weights": None, "outputs": outputs(np.ones(ROWS, int))},
    {"weights": weights, "outputs": outputs(weights)},
]
Path("crates/preprocess/tests/data/scikit_learn.json").write_text(
    json.dumps({**stored, "cases": cases}, default=listed) + "\n"
)
