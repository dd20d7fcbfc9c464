"""What every estimator can do. `_classes` gives each its own parameters."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from . import _fitwright, _inputs
from ._inputs import Array, Data, Rows, is_dask
from ._results import results
from ._specs import Configured, to_json
from ._threads import Job, Progress, job

Path = str | os.PathLike[str]


class Learner(Configured):
    """An estimator or a step: something that is fitted to rows."""

    n_jobs: int | None = None
    n_features_in_: int
    # Whether it is the copy that is given the partitions of a Dask collection.
    _reads_partitions_ = False

    def _job(self) -> Job:
        return job(self.n_jobs)

    def _needs(self) -> tuple[bool, bool]:
        """Whether it takes missing values, and whether it reads the targets."""
        try:
            return _fitwright.needs(to_json(self))
        except (TypeError, ValueError):
            return False, False

    def _forget(self) -> None:
        for name in [
            name for name in vars(self) if name.endswith("_") and not name.startswith("__")
        ]:
            delattr(self, name)

    def _remember_inputs(self, names: list[str] | None, count: int) -> None:
        self.n_features_in_ = count
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _rows(self, x: Any, bare_numbers: bool) -> Rows:
        self._check_fitted()
        rows = (_inputs.partition_rows if self._reads_partitions_ else _inputs.rows)(
            x, bare_numbers
        )
        if (width := _inputs.width(rows)) not in (None, self.n_features_in_):
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows

    def _lazily(self, method: str, x: Any, labels: Any = (), **columns: Any) -> Any:
        from ._dask.lazy import by_partition

        self._check_fitted()
        return by_partition(self, method, x, labels, **columns)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call `fit` first.")

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan, tags.target_tags.required = self._needs()
        return tags


def _classifies(estimator: "Estimator") -> bool:
    return estimator._classifies()


def _has_log_odds(estimator: "Estimator") -> bool:
    return estimator.__sklearn_is_fitted__() and estimator._model_.has_log_odds()


@dataclass
class _Training:
    """The arguments of `fit` as they were given, in which form they can be sent to a worker."""

    classifies: bool
    x: Any
    columns: dict[str, Any]
    validation: tuple[Any, Any, Any]

    def read(self) -> tuple[Data, Data | None, Array | None]:
        """The training rows, any validation rows, and a classifier's classes."""
        data, classes = _inputs.labelled(_inputs.rows(self.x), self.classifies, **self.columns)
        x, y, weights = self.validation
        if x is None:
            return data, None, classes
        return data, _inputs.labelled(_inputs.rows(x), self.classifies, y, weights)[0], classes


def _fit_spread(spec: str, training: _Training, threads: Job, member: Any) -> _fitwright.Model:
    data, held_out, _ = training.read()
    return _fitwright.fit(spec, data, held_out, threads, member)


class Estimator(Learner):
    """A regressor, a classifier, or a wrapper that is whichever its estimator is."""

    _tasks: ClassVar[tuple[str, ...]]
    verbose: bool | Progress = False
    classes_: Array

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        times: Any = None,
        offset: Any = None,
        exposure: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        client: Any = None,
    ) -> Self:
        """Fits the model.

        Parameters
        ----------
        X : array, sparse matrix, pandas, Polars or Arrow table, or Dask array or data frame
            A table's categories, text, dates and missing values are prepared as the model needs.
        y : array
            The targets.
        sample_weight : array, optional
            0 means that a row is absent, and k that it stands for k copies.
        groups : array, optional
            Rows with the same value stay on one side of every split that the model makes.
        times : array, optional
            Numbers or dates. The model's splits then hold out the latest rows.
        offset, exposure : array, optional
            For a GLM or a booster: an addition to each row's score, or a factor on its mean.
        X_val, y_val, sample_weight_val : optional
            Held-out rows for early stopping.
        client : distributed.Client, optional
            For a Dask collection, the cluster that holds it, if that is not the current one. For
            rows in memory, a cluster over which a search or a forest spreads its work.
        """
        self._forget()
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if (X_val is None) != (y_val is None) or (X_val is None and sample_weight_val is not None):
            raise ValueError("validation rows need both X_val and y_val")
        if X_val is not None and (offset is not None or exposure is not None):
            raise ValueError("validation rows have no offsets; use `WithOffsets` and a column")
        columns = {"y": y, "sample_weight": sample_weight, "groups": groups, "times": times}
        columns |= {"offset": offset, "exposure": exposure}
        threads, classifies = job(self.n_jobs, self.verbose), self._classifies()
        if is_dask(X):
            from ._dask import partitions

            spec = to_json(self, (X, y, groups))
            _fitwright.check_partitioned(spec, "classification" if classifies else "regression")
            if X_val is not None:
                raise ValueError("a Dask collection takes no X_val; set validation_fraction")
            work = partial(_fitwright.fit_partitions, spec)
            return self._holding(*partitions.run(work, X, columns, classifies, client, threads))
        _inputs.refuse_dask(X_val=X_val, y_val=y_val, sample_weight_val=sample_weight_val)
        training = _Training(classifies, X, columns, (X_val, y_val, sample_weight_val))
        data, held_out, classes = training.read()
        spec = to_json(self, (X, y, groups))
        with self._explaining(data):
            if client is None:
                return self._holding(_fitwright.fit(spec, data, held_out, threads, None), classes)
            from ._dask import cluster

            _fitwright.check_spreads(spec, classifies)
            model = cluster.on_all(client, partial(_fit_spread, spec), training, threads)
        return self._holding(model, classes)

    @contextmanager
    def _explaining(self, data: Data) -> Iterator[None]:
        """Adds to an error the words that scikit-learn's tools look for."""
        try:
            yield
        except ValueError as error:
            if len(data.numbers if data.codes is None else data.codes) == 1:  # type: ignore[arg-type]
                error.args = (f"{error} (n_samples=1)",)
            elif len(data.classes) > 2 and self._needs_two_classes():
                error.args = (f"Only binary classification is supported here: {error}",)
            raise

    def _needs_two_classes(self) -> bool:
        if self._name == "tuned-threshold":
            return getattr(self, "positive", None) is None
        return "family" in self._settings

    def _holding(self, model: _fitwright.Model, classes: Array | None) -> Self:
        self._model_, self._bare_numbers_ = model, model.takes_bare_numbers()
        self._remember_inputs(*model.inputs())
        if classes is not None:
            self.classes_ = classes
        return self

    def _classifies(self) -> bool:
        if len(self._tasks) == 1:
            return self._tasks == ("classification",)
        parameters = (getattr(self, name) for name in self._settings)
        members = (m for p in parameters for m in (p if isinstance(p, list | tuple) else [p]))
        return any(is_classifier(member) for member in members if hasattr(member, "predict"))

    def _input(self, x: Any, allow_changed: Iterable[str] = ()) -> tuple[Rows, Job]:
        rows = self._rows(x, vars(self).get("_bare_numbers_", True))
        return ("changed", (rows, list(allow_changed))) if allow_changed else rows, self._job()

    def predict(
        self, X: Any, *, offset: Any = None, exposure: Any = None, allow_changed: Iterable[str] = ()
    ) -> Any:
        """A number or a class for each row. A table's columns are matched by name.

        With no `offset` or `exposure`, a model that was fitted with them predicts a rate. A column
        that is empty or recoded as a whole is an error, unless it is in `allow_changed`.
        A Dask collection gives a lazy one, here and in the other methods that predict.
        """
        if is_dask(X):
            classes = vars(self).get("classes_", ())
            return self._lazily("predict", X, classes, offset=offset, exposure=exposure)
        arguments = self._input(X, allow_changed)
        if offset is not None or exposure is not None:
            data, _ = _inputs.labelled(arguments[0], False, offset=offset, exposure=exposure)
            return self._model_.predict_rows(data, self._job())
        predicted = self._model_.predict(*arguments)
        return self.classes_[predicted] if "classes_" in vars(self) else predicted

    @available_if(_classifies)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, *, allow_changed: Iterable[str] = ()) -> Any:
        """For each row, the probability of each of `classes_`."""
        if is_dask(X):
            return self._lazily("predict_proba", X, vars(self).get("classes_"))
        arguments = self._input(X, allow_changed)
        return self._model_.probabilities(*arguments)

    @available_if(_has_log_odds)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The log odds of the second class, or with more classes a score for each."""
        if is_dask(X):
            return self._lazily("decision_function", X, self.classes_)
        scores = self._model_.scores(*self._input(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_interval(self, X: Any) -> Any:
        """A lower and an upper bound for each row, from a regressor inside `Conformal`."""
        if is_dask(X):
            return self._lazily("predict_interval", X, ["lower", "upper"])
        arguments = self._input(X)
        return self._model_.intervals(*arguments)

    def predict_sets(self, X: Any) -> list[list[Any]]:
        """The classes that each row may have, from a classifier inside `Conformal`."""
        arguments = self._input(X)
        sets = self._model_.sets(*arguments)
        by_name = dict(zip(self.info()["classes"], self.classes_.tolist(), strict=True))
        return [[by_name[name] for name in names] for names in sets]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for a classifier, and R² for a regressor."""
        if y is None:
            raise ValueError("a score needs y, but it is None")
        if is_dask(X):
            return self._score_partitions(X, {"y": y, "sample_weight": sample_weight})
        _inputs.refuse_dask(y=y, sample_weight=sample_weight)
        mixin = ClassifierMixin if self._classifies() else RegressorMixin
        return float(mixin.score(self, X, y, sample_weight))

    def _score_partitions(self, x: Any, columns: dict[str, Any]) -> float:
        from ._dask import partitions

        self._check_fitted()
        metric = json.dumps({"name": "accuracy" if self._classifies() else "r2"})
        work = partial(_fitwright.score_partitions, self._model_, metric)
        arguments = self._classifies(), None, self._job(), self._bare_numbers_
        return float(partitions.run(work, x, columns, *arguments)[0])

    def shap_values(self, X: Any) -> Array:
        """SHAP values by row and input column, and with more than two classes by class."""
        return self._shap(X)[0]

    def explain(self, X: Any) -> Any:
        """SHAP values as a `shap.Explanation`, which that package's plots take."""
        import shap

        values, base, rows = self._shap(X)
        names = getattr(self, "feature_names_in_", None)
        return shap.Explanation(
            values,
            base_values=np.broadcast_to(base, (len(values), *base.shape)).copy(),
            data=rows,
            feature_names=None if names is None else names.tolist(),
            output_names=self.info()["classes"] if values.ndim == 3 else None,
        )

    def _shap(self, x: Any) -> tuple[Array, Array, Array]:
        arguments = self._input(x)
        values, base, rows = self._model_.shap(*arguments)
        if len(base) == 1:
            return values[:, :, 0], np.array(base[0]), rows
        return values, np.array(base), rows

    def save(self, path: Path) -> None:
        """Writes a model file, which `fitwright.load`, Rust and the command all read."""
        self._check_fitted()
        self._model_.save(path, self._job())

    def to_onnx(self) -> bytes:
        """The model with its preprocessing, as the bytes of an ONNX file."""
        self._check_fitted()
        return self._model_.to_onnx(self._job())

    def save_onnx(self, path: Path) -> None:
        """Writes the model with its preprocessing as an ONNX file."""
        self._check_fitted()
        self._model_.save_onnx(path, self._job())

    def info(self) -> dict[str, Any]:
        """How the model was made and which columns it reads, as `fitwright info --json` has it."""
        self._check_fitted()
        return dict(json.loads(self._model_.info()))

    def diagnostics(self) -> dict[str, Any]:
        """What the model says of its fit: settings chosen, curves, history and cautions."""
        self._check_fitted()
        return dict(json.loads(self._model_.diagnostics(self._job())))

    def __getattr__(self, name: str) -> Any:
        """`coef_` and the other results of a fit, which are read from the model when asked for."""
        is_result = name.endswith("_") and not name.startswith("_") and "_model_" in vars(self)
        if is_result and name in (found := results(self._model_, name, self._job())):
            return found[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        is_baseline = self._name.endswith("baseline")
        if self._classifies():
            tags.estimator_type = "classifier"
            tags.classifier_tags = ClassifierTags(is_baseline, not self._needs_two_classes())
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags(is_baseline)
        return tags


class Regressor(RegressorMixin, Estimator):
    """A model of numbers."""

    _tasks = ("regression",)
    score = Estimator.score
    __sklearn_tags__ = Estimator.__sklearn_tags__


class Classifier(ClassifierMixin, Estimator):
    """A model of classes."""

    _tasks = ("classification",)
    score = Estimator.score
    __sklearn_tags__ = Estimator.__sklearn_tags__
