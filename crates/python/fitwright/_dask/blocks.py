"""Dask's arrays and data frames, as rows with the values that go with them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask.array as da
import numpy as np
from dask import compute, delayed

from .._inputs import is_dask


@contextmanager
def panics_as_errors() -> Iterator[None]:
    """A Rust panic is no `Exception`, and a client waits for ever for a task that raises one."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise RuntimeError(f"fitwright met a fault of its own: {error}") from None


def is_frame(x: Any) -> bool:
    return hasattr(x, "map_partitions")


def whole_rows(x: Any) -> Any:
    """`X`, with all of a row in one partition."""
    if not (is_frame(x) or isinstance(x, da.Array)) or x.ndim != 2:
        raise TypeError("of Dask's collections, X may be a data frame or a two-dimensional array")
    return x if is_frame(x) or x.numblocks[1] == 1 else x.rechunk({1: -1})


def beside(x: Any, columns: dict[str, Any]) -> dict[str, Any]:
    """Those of the `columns` that are given, each with a partition for each of `x`.

    Rows are matched by position. Where the sizes of a column's partitions are not known, it has to
    have those of `x` already, which is checked as each is read.
    """
    given = {name: column for name, column in columns.items() if column is not None}
    sizes = None
    for name, column in given.items():
        if is_dask(column) and not _has_sizes(column):
            if column.npartitions != x.npartitions:
                raise ValueError(
                    f"X has {x.npartitions} partitions, but {name} has {column.npartitions}; "
                    "take both from one collection, or give their arrays known chunks"
                )
            continue
        sizes = sizes or _sizes(x)
        values: Any = column if is_dask(column) else np.asarray(column)
        if values.shape[:1] != (sum(sizes),):
            raise ValueError(f"X has {sum(sizes)} rows, but {name} has the shape {values.shape}")
        chunks = (sizes, *values.shape[1:])
        given[name] = values.rechunk(chunks) if is_dask(column) else da.from_array(values, chunks)
    return given


def check_lengths(x: Any, columns: dict[str, Any]) -> None:
    """Refuses a partition of `X` whose columns are of another length."""
    for name, column in columns.items():
        if len(column) != x.shape[0]:
            raise ValueError(
                f"a partition of X has {x.shape[0]} rows, but that of {name} has {len(column)}"
            )


def _has_sizes(collection: Any) -> bool:
    return isinstance(collection, da.Array) and not math.isnan(collection.shape[0])


def _sizes(x: Any) -> tuple[int, ...]:
    if is_frame(x):
        # Optimizing could merge partitions, as it does for a few columns of Parquet files.
        parts = x.to_delayed(optimize_graph=False)
        return tuple(compute(*map(delayed(len), parts)))
    return tuple((x if _has_sizes(x) else x.copy().compute_chunk_sizes()).chunks[0])
