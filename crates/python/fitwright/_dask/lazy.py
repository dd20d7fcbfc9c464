"""Predictions and transformed rows as Dask collections, which are computed when asked for."""

import copy
import math
import sys
import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from scipy import sparse

from . import blocks


def by_partition(
    learner: Any, method: str, x: Any, labels: Sequence[Any] = (), **columns: Any
) -> Any:
    """A method of a fitted estimator or step, on each partition of `x` and of the `columns`.

    An array gives an array. A data frame gives a series, or a frame with these column `labels`.
    """
    x = blocks.whole_rows(x)
    columns = blocks.beside(x, columns)
    learner, call = copy.copy(learner), partial(_call, method, list(columns))
    # A model file is sent once, and is not hashed for a name.
    sent = dask.delayed(learner, name=f"fitwright-model-{uuid.uuid4().hex}", traverse=False)
    no_rows = x._meta if blocks.is_frame(x) else np.empty((0, x.shape[1]), x.dtype)
    meta = _call(method, [], no_rows, learner)
    if not blocks.is_frame(x):
        indexed = [item for column in columns.values() for item in (_array(column), "i")]
        new_axes = dict(zip("k", meta.shape[1:], strict=False))
        layout = {"new_axes": new_axes, "concatenate": True, "align_arrays": False, "meta": meta}
        return da.blockwise(call, "ik"[: meta.ndim], x, "ij", sent, None, *indexed, **layout)
    if sparse.issparse(meta):
        parts = (dask.delayed(call)(part, sent) for part in x.to_delayed(optimize_graph=False))
        shape = (math.nan, meta.shape[1])
        return da.concatenate([da.from_delayed(part, shape, meta=meta) for part in parts])

    import dask.dataframe as dd

    series = [c if blocks.is_frame(c) else dd.from_dask_array(c) for c in columns.values()]
    meta = dd.utils.clear_known_categories(_indexed(meta, no_rows, labels), index=False)
    options = {"meta": meta, "enforce_metadata": False}
    return x.map_partitions(partial(_call_indexed, call, labels), sent, *series, **options)


def _array(column: Any) -> Any:
    return column.to_dask_array() if blocks.is_frame(column) else column


def _call(method: str, names: list[str], x: Any, learner: Any, *values: Any) -> Any:
    columns = dict(zip(names, values, strict=True))
    blocks.check_lengths(x, columns)
    learner = copy.copy(learner)
    learner.n_jobs, learner._reads_partitions_ = learner.n_jobs or _worker_threads(), True
    # Offsets come in a dataset, which cannot be empty.
    with blocks.panics_as_errors():
        return getattr(learner, method)(x, **(columns if x.shape[0] else {}))


def _worker_threads() -> int | None:
    """The tasks on a worker share one pool of threads, so it has as many as the worker."""
    with suppress(KeyError, ValueError):
        return int(sys.modules["distributed"].get_worker().state.nthreads)
    return None


def _call_indexed(call: Any, labels: Sequence[Any], x: Any, *arguments: Any) -> Any:
    return _indexed(call(x, *arguments), x, labels)


def _indexed(values: Any, x: Any, labels: Sequence[Any]) -> Any:
    import pandas as pd

    if not isinstance(values, np.ndarray):
        return values
    if values.ndim == 1:
        # Dask cannot tell what a column of objects holds, and so could not write it to a file.
        is_text = len(labels) and all(isinstance(label, str) for label in labels)
        return pd.Series(values, x.index, dtype="string" if is_text else values.dtype)
    return pd.DataFrame(values, x.index, list(labels), dtype=np.float64)
