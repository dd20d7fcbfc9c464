"""Makes a function of each metric in the registry."""

import inspect
import json
from collections.abc import Callable
from inspect import Parameter
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from . import _fitwright
from ._generate import Entry, docstring, entries, parameters
from ._inputs import Array, encode, floats, label_name, refuse_dask
from ._specs import plain
from ._threads import job

_PREDICTED = {
    "values": "The predicted numbers.",
    "labels": "The predicted classes.",
    "scores": "A column of scores for each class in ascending order, or for two the second's.",
    "probabilities": "A column for each class in ascending order, or for two the second's.",
}


def _arrays(
    kind: str, truth: Any, predicted: Any, labels: Any
) -> tuple[tuple[Array, Array], list[str]]:
    truth = column_or_1d(truth)
    if kind == "values":
        return (floats(truth), floats(column_or_1d(predicted))), []
    others = (
        column_or_1d(predicted) if kind == "labels" else truth[:0] if labels is None else labels
    )
    classes, codes = encode(np.concatenate([truth, others]) if len(others) else truth)
    names = [label_name(label) for label in classes]
    if kind == "labels":
        return (codes[: len(truth)], codes[len(truth) :]), names
    by_class = floats(predicted)
    if by_class.ndim == 1:
        by_class = np.stack([-by_class if kind == "scores" else 1 - by_class, by_class]).T
    return (codes[: len(truth)], by_class), names


def _function(entry: Entry) -> Callable[..., float]:
    kind = entry["input"]

    def parameter(name: str, **details: Any) -> Parameter:
        return Parameter(
            name,
            Parameter.KEYWORD_ONLY if details else Parameter.POSITIONAL_OR_KEYWORD,
            annotation="Any",
            **details,
        )

    listed = [
        (parameter("y_true"), "The truth."),
        (parameter("y_pred"), _PREDICTED[kind]),
        *((p.replace(kind=Parameter.KEYWORD_ONLY), doc) for p, doc in parameters(entry)),
        (parameter("sample_weight", default=None), "The weight of each row."),
    ]
    if kind in ("scores", "probabilities"):
        listed.append(
            (parameter("labels", default=None), "All the classes, if the truth lacks some.")
        )
    signature = inspect.Signature([p for p, _ in listed], return_annotation="float")

    def measure(*args: Any, **kwargs: Any) -> float:
        given = signature.bind(*args, **kwargs).arguments
        refuse_dask(**given)
        arrays, classes = _arrays(
            kind, given.pop("y_true"), given.pop("y_pred"), given.pop("labels", None)
        )
        weights = given.pop("sample_weight", None)
        spec = json.dumps({"name": entry["name"], **plain(given)})
        return _fitwright.measure(
            spec,
            kind,
            arrays,
            classes,
            None if weights is None else floats(column_or_1d(weights)),
            job(),
        )

    measure.__name__ = measure.__qualname__ = entry["name"].replace("-", "_")
    measure.__module__, measure.__doc__ = "fitwright.metrics", docstring(entry["about"], listed)
    measure.__signature__ = signature  # type: ignore[attr-defined]
    return measure


def make_functions() -> dict[str, Callable[..., float]]:
    functions = (_function(entry) for entry in entries() if entry["role"] == "metric")
    return {function.__name__: function for function in functions}
