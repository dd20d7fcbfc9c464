"""What all partitions have to agree on before any is read: the classes, and each column's levels.

A partition that is read alone could take `NA` for missing, or `01/02/2020` for January, where the
whole table would not. So the distinct texts of each column are collected, and read once.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _fitwright, _inputs
from .._inputs import Array, Data, Rows

# Distinct texts come to the client, so without a limit a whole column could.
_MOST_LEVELS = 1_000_000
_NUMBERS = {"float32", "float64", "integers"}
_TEXTS = {"text", "category"}


@dataclass
class _Column:
    """A column's kind, as `_inputs.pandas_column` names it, and its distinct texts."""

    kind: str
    has_values: bool
    levels: set[str]

    @classmethod
    def of(cls, column: Any) -> "_Column":
        kind, values = _inputs.pandas_column(column.iloc[:0] if _is_bare(column) else column)
        if kind not in _TEXTS:
            return cls(kind, bool(column.notna().any()), set())
        codes, levels = values
        used = {levels[code] for code in np.flatnonzero(np.bincount(codes + 1)[1:])}
        return cls(kind, bool(used), used)

    def add(self, other: "_Column", name: str) -> None:
        kinds = {self.kind, other.kind}
        if not self.has_values:
            self.kind, self.has_values = other.kind, other.has_values
        elif other.has_values and len(kinds) > 1:
            if not (kinds <= _NUMBERS or kinds <= _TEXTS):
                raise ValueError(
                    f"column `{name}` is {self.kind} in one partition and {other.kind} in another"
                )
            self.kind = "float64" if kinds <= _NUMBERS else "category"
        self.levels |= other.levels

    def table(self, name: str) -> Rows:
        """A table of this column alone, with a row for each of its texts."""
        values: Any = np.zeros(1, self.kind if self.kind.startswith("float") else np.int64)
        if self.kind in _TEXTS:
            values = np.arange(-1, len(self.levels), dtype=np.int32), sorted(self.levels)
        return "columns", [(name, self.kind, values)]


def _is_bare(column: Any) -> bool:
    return _inputs.is_bare_number(column.dtype)


@dataclass
class Survey:
    """What some partitions hold, in a size that does not depend on their rows."""

    n_rows: int = 0
    labels: list[Array] = field(default_factory=list)
    columns: dict[str, _Column] = field(default_factory=dict)
    is_bare: bool = True
    # Whether a table has missing values. Those of an array are not filled in.
    has_missing: bool = False

    def schema(self) -> _fitwright.Schema | None:
        """How each partition is to be read, unless all hold bare numbers."""
        tables = [column.table(name) for name, column in self.columns.items()]
        return None if self.is_bare else _fitwright.Schema.of_columns(tables, (None, None))


def of_size(x: Any) -> Survey:
    return Survey(x.shape[0])


def of_columns(x: Any) -> Survey:
    if not (x.shape[0] and hasattr(x, "iloc")):
        return of_size(x)
    columns = {str(name): _Column.of(column) for name, column in x.items()}
    is_bare = all(map(_inputs.is_bare_number, x.dtypes))
    has_names = not is_bare or all(isinstance(name, str) for name in x.columns)
    has_missing = has_names and bool(x.isna().any(axis=None))
    return merged(Survey(len(x), [], columns, is_bare, has_missing))


def of_labels(y: Any) -> Survey:
    return Survey(labels=[Data(("", None)).add_labels(y)] if len(y) else [])


def merged(*surveys: Survey) -> Survey:
    whole = Survey()
    for survey in surveys:
        if whole.columns and survey.columns and list(whole.columns) != list(survey.columns):
            raise ValueError("all partitions must have the same columns, in the same order")
        for name, column in survey.columns.items():
            union = whole.columns.setdefault(name, _Column(column.kind, False, set()))
            union.add(column, name)
            if len(union.levels) > _MOST_LEVELS:
                raise ValueError(
                    f"column `{name}` has over {_MOST_LEVELS:,} different texts, which is too many "
                    "for a Dask collection; leave it out, or convert it to numbers or dates"
                )
        whole.n_rows += survey.n_rows
        whole.labels += survey.labels
        whole.is_bare &= survey.is_bare
        whole.has_missing |= survey.has_missing
    if whole.labels:
        whole.labels = [_inputs.encode(np.concatenate(whole.labels))[0]]
    return whole
