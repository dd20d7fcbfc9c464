"""What every preprocessing step and splitter can do."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target

from . import _fitwright, _inputs
from ._estimators import Learner
from ._inputs import Array, Data, is_dask
from ._outputs import columns_of, table_like
from ._specs import Configured, to_json
from ._threads import job

# A column that has no name, as the library calls it.
_UNNAMED = re.compile(r"\bx(\d+)\b")


def _data(x: Any, y: Any, weights: Any = None, groups: Any = None) -> Data:
    """The kind of `y` decides the task: up to ten integers, or two whole floats, are classes."""
    data = Data(_inputs.rows(x))
    _inputs.refuse_dask(y=y, sample_weight=weights, groups=groups)
    data.add_rows(weights, groups)
    if y is not None:
        values = np.asarray(y)
        most = {"f": 2, "i": 10, "u": 10}.get(values.dtype.kind)
        if most and (len(np.unique(values)) > most or type_of_target(values) == "continuous"):
            data.add_numbers(y)
        else:
            data.add_labels(y)
    return data


class Step(TransformerMixin, Learner):
    """A preprocessing step."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Learns from the rows."""
        self._fit(X, y, sample_weight, groups, transform=False)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None
    ) -> Any:
        """Learns from the rows and transforms them, so that none reveals its own target."""
        output = self._fit(X, y, sample_weight, groups, transform=True)
        return self.transform(X) if is_dask(X) else self._output(X, output)

    def _fit(self, x: Any, y: Any, weights: Any, groups: Any, transform: bool) -> Any:
        self._forget()
        reads_targets = self._needs()[1]
        if reads_targets and y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if is_dask(x):
            return self._fit_partitions(x, {"sample_weight": weights, "groups": groups})
        data = _data(x, y if reads_targets else None, weights, groups)
        spec = to_json(self, (x, y, groups))
        self._step_, output = _fitwright.fit_step(spec, data, transform, self._job())
        self._remember_inputs(*self._step_.inputs())
        self._bare_numbers_ = data.x[0] not in ("columns", "stream")
        return output

    def _fit_partitions(self, x: Any, columns: dict[str, Any]) -> None:
        from ._dask import partitions

        spec = to_json(self, (x, None, columns["groups"]))
        _fitwright.check_partitioned(spec, "step")
        if self._needs()[1]:
            raise ValueError(
                f"{type(self).__name__} reads the targets, so it takes a Dask collection only "
                "inside `fitwright.Pipeline`"
            )
        work = partial(_fitwright.fit_step_partitions, spec)
        (self._step_, self._bare_numbers_), _ = partitions.run(
            work, x, columns, False, None, self._job()
        )
        self._remember_inputs(*self._step_.inputs())

    def transform(self, X: Any) -> Any:
        """An array, or a sparse matrix. While any column is a category or a date, it is a table.

        A Dask array gives a lazy array, and a Dask data frame a lazy frame, unless it is sparse.
        """
        if is_dask(X):
            chosen = vars(self).get("_sklearn_output_config", {}).get("transform")
            if (chosen or get_config()["transform_output"]) != "default":
                raise TypeError("`set_output` would gather the rows of a Dask collection")
            return self._lazily("transform", X, self.get_feature_names_out())
        rows = self._rows(X, vars(self).get("_bare_numbers_", True))
        return self._output(X, self._step_.transform(rows, self._job()))

    def _output(self, x: Any, output: Any) -> Any:
        values, special = output
        if isinstance(values, tuple):
            return sparse.csr_matrix(*values)
        if not special:
            return values
        return table_like(x, columns_of(self.get_feature_names_out(), output), special)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns that `transform` gives."""
        self._check_fitted()
        known = getattr(self, "feature_names_in_", None)
        given = None if input_features is None else [str(name) for name in input_features]
        if given is not None and len(given) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to {self.n_features_in_}")
        if given is not None and known is not None and given != known.tolist():
            raise ValueError("input_features is not equal to feature_names_in_")
        names = self._step_.outputs(self._job())
        if given is not None and known is None:
            names = [_UNNAMED.sub(lambda match: given[int(match[1])], name) for name in names]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


class Splitter(Configured):
    """A way to make folds, which scikit-learn's own tools take as `cv`."""

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """The training and test rows of each fold."""
        for train, test in _fitwright.folds(to_json(self), _data(X, y, groups=groups), job()):
            yield train.astype(np.intp), test.astype(np.intp)

    def get_n_splits(self, X: Any, y: Any = None, groups: Any = None) -> int:
        """The number of folds that these rows make."""
        return sum(1 for _ in self.split(X, y, groups))
