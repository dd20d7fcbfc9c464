"""Python's parameters to and from the library's specs."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ._inputs import label_name, refuse_dask

# Where scikit-learn has a word for a setting, Python uses it.
_WORDS = {
    "c": "C",
    "count": "n_iter",
    "cs": "Cs",
    "folds": "cv",
    "grid": "param_grid",
    "metric": "scoring",
    "seed": "random_state",
    "space": "param_distributions",
}
# Words that hold only for one role or one name.
_OWN_WORDS = {
    "splitter": {"k": "n_splits"},
    "standard-scaler": {"center": "with_mean", "scale": "with_std"},
    "min-max-scaler": {"range": "feature_range"},
}
_KEYS = {word: key for words in (_WORDS, *_OWN_WORDS.values()) for key, word in words.items()}
del _KEYS["n_splits"]  # Some splitters have a key of that name.

# Each class that is made from the registry, by its name in a spec and its task.
CLASSES: dict[tuple[str, str], type["Configured"]] = {}


def parameter_name(key: str, entry: Mapping[str, Any] | None = None) -> str:
    """The Python name of a setting of `entry`, or of a path of them such as `estimator.c`."""
    own = _OWN_WORDS.get(entry["name"], _OWN_WORDS.get(entry["role"], {})) if entry else {}
    return "__".join(own.get(part, _WORDS.get(part, part)) for part in key.split("."))


def _key(name: str) -> str:
    return ".".join(_KEYS.get(part, part) for part in name.split("__"))


class Configured(BaseEstimator):
    """Something that the library builds from a spec."""

    _name: ClassVar[str]
    # For each parameter, its key in the spec and the kind of value that it takes.
    _settings: ClassVar[dict[str, tuple[str, dict[str, Any]]]]
    _defaults: ClassVar[dict[str, Any]] = {}

    def to_spec(self, split_on: tuple[Any, ...] | None = None) -> dict[str, Any]:
        """The name and the changed settings, as `fitwright fit --config` takes them in JSON.

        A splitter of scikit-learn's becomes the folds that it makes of `split_on`, which holds
        `X`, `y` and the groups.
        """
        spec = {"name": self._name}
        for name, (key, kind) in self._settings.items():
            value, default = getattr(self, name), self._defaults.get(name)
            if value is not None and not (type(value) is type(default) and value == default):
                spec[key] = _setting(key, value, kind, split_on)
        return spec


def _setting(key: str, value: Any, kind: dict[str, Any], split_on: tuple[Any, ...] | None) -> Any:
    kind = kind["of"] if kind["kind"] == "optional" else kind
    if key == "seed" and isinstance(value, np.random.RandomState):
        return int(value.randint(2**31))
    if key in ("grid", "space") and isinstance(value, Mapping):
        return [[_key(name), _candidates(values, split_on)] for name, values in value.items()]
    if kind["kind"] == "splitter" and not isinstance(value, Configured | str | Mapping):
        if hasattr(value, "split"):
            if split_on is None:
                return "default-folds"
            refuse_dask(X=split_on[0])
            value = value.split(*split_on)
        if isinstance(value, Iterable):
            trains, tests = zip(*value, strict=True)
            return {"name": "listed-folds", "train": plain(trains), "test": plain(tests)}
    return plain(value, split_on)


def _candidates(values: Any, split_on: tuple[Any, ...] | None) -> Any:
    """A list of values, or the range of one of SciPy's distributions."""
    if not hasattr(values, "rvs"):
        return plain(values, split_on)
    shapes = {"uniform": "uniform", "loguniform": "log_uniform", "randint": "integer"}
    if values.dist.name not in shapes:
        raise ValueError(
            f"a search draws from {', '.join(shapes)} or a list, not {values.dist.name}"
        )
    return {shapes[values.dist.name]: plain(values.support())}


def plain(value: Any, split_on: tuple[Any, ...] | None = None) -> Any:
    """A value as JSON can hold it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Configured):
        return value.to_spec(split_on)
    if isinstance(value, Pipeline):
        stages = [
            plain(stage, split_on) for _, stage in value.steps if stage not in (None, "passthrough")
        ]
        return (
            {"steps": stages[:-1], "model": stages[-1]}
            if hasattr(value, "predict")
            else {"steps": stages}
        )
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return {key: plain(item, split_on) for key, item in value.items()}
        # JSON's keys are text, which would pass a column's position off as its name.
        name = {key: label_name(key) if isinstance(key, float) else plain(key) for key in value}
        return [[name[key], plain(item, split_on)] for key, item in value.items()]
    if isinstance(value, Iterable):
        refuse_dask(setting=value)
        return [plain(item, split_on) for item in value]
    raise TypeError(
        f"{value!r} cannot be a setting: only plain values and fitwright's own objects can"
    )


def to_json(configured: Configured, split_on: tuple[Any, ...] | None = None) -> str:
    return json.dumps(configured.to_spec(split_on))


def from_spec(spec: Any, task: str) -> Any:
    """The object that a spec describes. Splitters, metrics and lists of pairs stay as data."""
    if isinstance(spec, str):
        return spec
    if "name" not in spec and not spec["steps"]:
        return from_spec(spec["model"], task)
    cls = CLASSES[spec.get("name", "pipeline"), task]
    parameters = {}
    for name, (key, kind) in cls._settings.items():
        if key not in spec:
            continue
        value = spec[key]
        if kind["kind"] == "estimator":
            value = from_spec(value, task)
        elif kind["kind"] == "list" and kind["of"]["kind"] in ("estimator", "step"):
            value = [from_spec(item, task) for item in value]
        parameters[name] = value
    return cls(**parameters)
