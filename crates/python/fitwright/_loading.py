"""Saved models as fitted estimators."""

import json
from typing import Any, Self

import numpy as np

from . import _classes  # noqa: F401
from ._estimators import Classifier, Estimator, Path, Regressor
from ._fitwright import Model
from ._inputs import Array, label_name
from ._specs import from_spec
from ._threads import job


def load(path: Path) -> Estimator:
    """Reads a model file, whether Python, Rust or the command wrote it.

    The result is a fitted estimator with the settings that the model was made with.
    """
    return fitted(Model.load(path, job()))


def fitted(model: Model) -> Estimator:
    info = json.loads(model.info())
    spec, estimator = info["spec"], None
    if spec is not None:
        inner = spec["model"]
        # `fit` puts this around the estimator for a table, and would do so again.
        is_added = not spec["steps"] and inner["name"] == "prepared" and not inner["scale"]
        estimator = from_spec(inner["estimator"] if is_added else spec, info["task"])
    if estimator is None:
        estimator = _LoadedClassifier() if info["classes"] else _LoadedRegressor()
    classes = _labels(info["classes"], model.classes_are_text()) if info["classes"] else None
    return estimator._holding(model, classes)


def _labels(names: list[str], are_text: bool) -> Array:
    """Classes are saved by name. Those that spell numbers or truth values become them again."""
    try:
        values = [json.loads(name) for name in names]
    except ValueError:
        values = []
    is_plain = {type(value) for value in values} in ({bool}, {int})
    if is_plain and not are_text and [label_name(value) for value in values] == names:
        return np.array(values)
    return np.array(names, dtype=object)


class _Loaded(Estimator):
    """A model that has no spec to be fitted from again."""

    _name = "loaded"
    _settings = {}  # noqa: RUF012

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **_: Any) -> Self:
        raise ValueError("this model's file does not say how it was made, so it cannot be refitted")


class _LoadedRegressor(_Loaded, Regressor):
    pass


class _LoadedClassifier(_Loaded, Classifier):
    pass
