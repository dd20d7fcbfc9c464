"""Features that come back from the library, as columns and tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _fitwright
from ._inputs import Array


def columns_of(names: Iterable[str], output: Any) -> dict[str, Array]:
    """Each column by name, with categories as their levels and dates as dates."""
    values, special = output
    columns = list(values.T)
    for position, levels in special:
        columns[position] = (
            _dates(columns[position]) if levels is None else _levels(columns[position], levels)
        )
    return dict(zip(names, columns, strict=True))


def _dates(days: Array) -> Array:
    microseconds = np.round((days.astype(float) - _fitwright.UNIX_EPOCH_DAY) * 86_400e3) * 1e3
    return np.where(
        np.isnan(days), np.datetime64("NaT"), np.nan_to_num(microseconds).astype("M8[us]")
    )


def _levels(codes: Array, levels: list[str]) -> Array:
    return np.take(
        np.array([*levels, None], dtype=object), np.nan_to_num(codes, nan=-1).astype(int)
    )


def table_like(
    x: Any, columns: dict[str, Array], special: list[tuple[int, list[str] | None]]
) -> Any:
    """A table of the library that `x` is from."""
    if hasattr(x, "iloc"):
        frame = type(x)(columns, index=x.index)
        return frame.astype(
            {frame.columns[at]: "category" for at, levels in special if levels is not None}
        )
    lists = {
        name: values.tolist() if values.dtype == object else values
        for name, values in columns.items()
    }
    return x.from_pydict(lists) if hasattr(x, "from_pydict") else type(x)(lists)
