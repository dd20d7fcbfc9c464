"""From a table to a held-out report in one call."""

import html
import inspect
import json
import os
from collections.abc import Iterable
from functools import cached_property
from inspect import Parameter
from typing import Any

from . import _fitwright, _inputs
from ._estimators import Estimator, Path
from ._generate import docstring, parameters
from ._inputs import Array
from ._loading import fitted
from ._outputs import columns_of
from ._specs import Configured, parameter_name, plain
from ._threads import Job, Progress, job

_SETTINGS, _DEFAULTS = json.loads(_fitwright.experiment_options())
_KEYS = {parameter_name(setting["name"]): setting["name"] for setting in _SETTINGS}
_OPTIONS = parameters(
    {
        "settings": _SETTINGS,
        "defaults": _DEFAULTS,
        "required": ["target"],
        "name": "experiment",
        "role": "experiment",
    }
)
_DATA = Parameter("data", Parameter.POSITIONAL_OR_KEYWORD, annotation="Any")


class Run:
    """A fitted and scored experiment. A notebook shows its report."""

    def __init__(self, run: _fitwright.Run, threads: Job) -> None:
        self._run, self._job = run, threads

    @cached_property
    def model(self) -> Estimator:
        """The fitted model with its preprocessing. It finds a table's columns by name."""
        return fitted(self._run.model())

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """Each metric's value under `train`, `test` and `baseline`."""
        return dict(self.to_dict()["scores"])

    def to_dict(self) -> dict[str, Any]:
        """Everything that `fitwright fit --json` prints."""
        return dict(json.loads(self._run.json(self._job)))

    def predictions(self) -> dict[str, Array]:
        """Each row's position, split, target and prediction, as columns for a data frame."""
        names, output = self._run.predictions(self._job)
        columns = columns_of(names, output)
        return columns | {"row": columns["row"].astype(int)}

    def save(self, path: Path) -> None:
        """Saves the model."""
        self.model.save(path)

    def report(self) -> str:
        """A self-contained HTML page."""
        return self._run.report(self._job)

    def save_report(self, path: Path) -> None:
        """Writes the report."""
        self._run.save_report(path, self._job)

    def __repr__(self) -> str:
        return self._run.text(self._job)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook's.
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox srcdoc="{html.escape(self.report())}" style="{style}"></iframe>'


class Leaderboard:
    """Estimators ranked by cross-validation."""

    def __init__(self, text: str, data: str) -> None:
        self._text, self._data = text, data

    def to_dict(self) -> dict[str, Any]:
        """Everything that `fitwright compare --json` prints."""
        return dict(json.loads(self._data))

    def __repr__(self) -> str:
        return self._text


class Experiment:
    __doc__ = docstring(
        "A table, the column to predict, and how to hold rows out",
        [(_DATA, "A pandas, Polars or Arrow table, or the path of a file."), *_OPTIONS],
    )
    __signature__ = inspect.Signature([_DATA, *(parameter for parameter, _ in _OPTIONS)])

    def __init__(self, data: Any, target: str, **options: Any) -> None:
        self.__signature__.bind(data, target, **options)
        _inputs.refuse_dask(data=data)
        given = {_KEYS[name]: plain(value) for name, value in options.items() if value is not None}
        source = (
            data if isinstance(data, str | os.PathLike) else _inputs.rows(data, bare_numbers=False)
        )
        spec = json.dumps({"name": _DEFAULTS["name"], "target": target, **given})
        self._experiment = _fitwright.Experiment(source, spec, job())

    @classmethod
    def regression(cls, data: Any, target: str, **options: Any) -> "Experiment":
        """Predicts the numbers in `target`."""
        return cls(data, target, task="regression", **options)

    @classmethod
    def classification(cls, data: Any, target: str, **options: Any) -> "Experiment":
        """Predicts the labels in `target`."""
        return cls(data, target, task="classification", **options)

    def fit(
        self,
        estimator: Any = "auto",
        *,
        n_jobs: int | None = None,
        verbose: bool | Progress = False,
    ) -> Run:
        """Splits the rows, prepares the columns, and fits and scores an estimator or its name."""
        if isinstance(estimator, Estimator):
            n_jobs, verbose = n_jobs or estimator.n_jobs, verbose or estimator.verbose
        return Run(
            self._experiment.fit(json.dumps(plain(estimator)), job(n_jobs, verbose)), job(n_jobs)
        )

    def compare(
        self,
        estimators: Iterable[Configured | str] = (),
        *,
        n_jobs: int | None = None,
        verbose: bool | Progress = False,
    ) -> Leaderboard:
        """Ranks estimators on the training rows. By default there is one of each family."""
        specs = [json.dumps(plain(estimator)) for estimator in estimators]
        return Leaderboard(*self._experiment.compare(specs, job(n_jobs, verbose)))
