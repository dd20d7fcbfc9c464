"""The other libraries, each with its defaults. Each gives predictions or probabilities."""

import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from accuracy.tables import Table

THREADS = 2
AUTOGLUON_SECONDS = 60

Outputs = NDArray[np.float64]
Peer = Callable[[Table, pd.DataFrame, pd.DataFrame], Outputs]


def catboost(table: Table, train: pd.DataFrame, test: pd.DataFrame) -> Outputs:
    from catboost import CatBoostClassifier, CatBoostRegressor

    train, test = _dates_as_numbers(table, train), _dates_as_numbers(table, test)
    names = _strings(table, train)
    for rows in (train, test):
        rows[names] = rows[names].fillna("(missing)").astype(str)
    kind = CatBoostRegressor if table.task == "regression" else CatBoostClassifier
    model = kind(cat_features=names, thread_count=THREADS, verbose=0, allow_writing_files=False)
    return _fit_and_predict(model, table, train, test)


def lightgbm(table: Table, train: pd.DataFrame, test: pd.DataFrame) -> Outputs:
    from lightgbm import LGBMClassifier, LGBMRegressor

    train, test = _dates_as_numbers(table, train), _dates_as_numbers(table, test)
    for name in _strings(table, train):
        train[name] = train[name].astype("category")
        levels = train[name].cat.categories
        test[name] = pd.Categorical(test[name].where(test[name].isin(levels)), levels)
    kind = LGBMRegressor if table.task == "regression" else LGBMClassifier
    return _fit_and_predict(kind(n_jobs=THREADS, verbose=-1), table, train, test)


def skrub(table: Table, train: pd.DataFrame, test: pd.DataFrame) -> Outputs:
    from skrub import tabular_pipeline

    return _fit_and_predict(tabular_pipeline(table.task), table, train, test)


def autogluon(table: Table, train: pd.DataFrame, test: pd.DataFrame) -> Outputs:
    """Without Ray or PyTorch, so it is weaker than in its authors' tables."""
    from autogluon.tabular import TabularPredictor

    regresses = table.task == "regression"
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            table.target,
            problem_type="regression" if regresses else None,
            eval_metric="root_mean_squared_error" if regresses else "log_loss",
            path=folder,
            verbosity=0,
        ).fit(
            train,
            time_limit=AUTOGLUON_SECONDS,
            presets="best_quality_v150",
            excluded_model_types=["NN_TORCH", "FASTAI"],
            dynamic_stacking=False,
            num_cpus=THREADS,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        if regresses:
            return np.asarray(predictor.predict(test), dtype=np.float64)
        return np.asarray(predictor.predict_proba(test).sort_index(axis=1), dtype=np.float64)


PEERS: dict[str, tuple[Peer, str]] = {
    "lightgbm": (lightgbm, "lightgbm"),
    "skrub": (skrub, "skrub"),
    "catboost": (catboost, "catboost"),
    "autogluon": (autogluon, "autogluon.tabular"),
}
"""Each peer, and the package whose version is stored with its results."""


def _fit_and_predict(
    model: BaseEstimator, table: Table, train: pd.DataFrame, test: pd.DataFrame
) -> Outputs:
    model.fit(train.drop(columns=table.target), train[table.target])
    predict = model.predict if table.task == "regression" else model.predict_proba
    return np.asarray(predict(test.drop(columns=table.target)), dtype=np.float64)


def _dates_as_numbers(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: rows[name].astype("int64") for name in table.dates})


def _strings(table: Table, rows: pd.DataFrame) -> list[str]:
    features = rows.drop(columns=table.target)
    return list(features.select_dtypes(exclude=["number", "bool"]).columns)
