"""Seeded synthetic data sets, and the cache that holds any recipe's arrays."""

import hashlib
import inspect
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peers.run import Arrays, save


def cached(recipe: partial[Arrays], cache: Path) -> Path:
    """The folder of a recipe's arrays, made again when its text or its arguments change."""
    key = repr((inspect.getsource(recipe.func), recipe.args, sorted(recipe.keywords.items())))
    folder = cache / f"{recipe.func.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            draft = Path(scratch, "arrays")
            draft.mkdir()
            save(draft, recipe())
            draft.rename(folder)
    return folder


def linear(
    rows: int, columns: int, nonzero: int = 20, dtype: str = "float64", order: str = "C"
) -> Arrays:
    """`x`, and a `y` that `nonzero` columns explain, with noise at half the signal's deviation."""
    random = np.random.default_rng(0)
    x = _correlated(random, rows, columns)
    signal = x @ _coefficients(random, columns, nonzero)
    y = signal + 0.5 * signal.std() * random.standard_normal(rows)
    return {"x": _stored(x, dtype, order), "y": y}


def logistic(
    rows: int,
    columns: int,
    classes: int,
    nonzero: int = 20,
    dtype: str = "float64",
    order: str = "C",
) -> Arrays:
    """`x`, and int32 classes `y` drawn from a softmax with `nonzero` slopes for each class."""
    random = np.random.default_rng(0)
    x = _correlated(random, rows, columns)
    slopes = 0.3 * np.stack([_coefficients(random, columns, nonzero) for _ in range(classes)])
    # The largest score after adding Gumbel noise is a draw from the softmax.
    y = (x @ slopes.T + random.gumbel(size=(rows, classes))).argmax(axis=1)
    return {"x": _stored(x, dtype, order), "y": y.astype(np.int32)}


def sparse(rows: int, columns: int, per_row: int) -> Arrays:
    """Sparse unit rows `x`, with column j drawn in proportion to 1/(j + 10).

    `y` holds two int32 classes, and `target` the noisy linear score that they are the sign of.
    """
    from scipy.sparse import csr_matrix

    random = np.random.default_rng(0)
    frequency = 1 / (np.arange(columns) + 10)
    drawn = random.choice(columns, size=rows * per_row, p=frequency / frequency.sum())
    offsets = np.arange(rows + 1) * per_row
    x = csr_matrix((np.ones(len(drawn)), drawn, offsets), shape=(rows, columns))
    x.sum_duplicates()
    x.data /= np.repeat(np.sqrt(np.add.reduceat(x.data**2, x.indptr[:-1])), np.diff(x.indptr))
    signal = 10 * x @ _coefficients(random, columns, max(columns // 10, 1))
    target = signal - np.median(signal) + random.logistic(size=rows)
    return {**pack_sparse("x", x), "y": (target > 0).astype(np.int32), "target": target}


def trees(
    rows: int, columns: int = 28, test_rows: int = 100_000, dtype: str = "float32", order: str = "C"
) -> Arrays:
    """Normal columns `x`, and two int32 classes `y` from a nonlinear function of the first 15.

    `target` is the noisy score that `y` is the sign of. Each array has a twin, such as `x_test`.
    """
    random = np.random.default_rng(0)
    arrays: Arrays = {}
    for suffix, count in (("", rows), ("_test", test_rows)):
        x = random.standard_normal((count, columns), dtype=np.float32)
        c = x.T
        signal = np.sin(2 * c[0] * c[1]) + c[2] ** 2 - 1 + c[3] * (c[4] > 0) + np.abs(c[5]) * c[6]
        target = signal + 0.3 * c[7:15].sum(axis=0) + random.logistic(scale=0.7, size=count)
        arrays[f"x{suffix}"] = _stored(x, dtype, order)
        arrays[f"y{suffix}"] = (target > 0).astype(np.int32)
        arrays[f"target{suffix}"] = target
    return arrays


def pack_sparse(name: str, matrix: Any) -> Arrays:  # noqa: ANN401 (SciPy has no type information)
    """A SciPy CSR matrix as the arrays that `Run.sparse` reads, in either language."""
    return {
        f"{name}_shape": np.array(matrix.shape, dtype=np.int32),
        f"{name}_offsets": matrix.indptr.astype(np.int32),
        f"{name}_columns": matrix.indices.astype(np.int32),
        f"{name}_values": matrix.data.astype(np.float64),
    }


def _correlated(random: np.random.Generator, rows: int, columns: int) -> NDArray[np.float64]:
    """Standard normal columns, each correlated 0.5 with its neighbours."""
    x = random.standard_normal((columns, rows))
    for column in range(1, columns):
        x[column] = 0.5 * x[column - 1] + np.sqrt(0.75) * x[column]
    return x.T


def _coefficients(random: np.random.Generator, columns: int, nonzero: int) -> NDArray[np.float64]:
    coefficients = np.zeros(columns)
    chosen = random.permutation(columns)[:nonzero]
    coefficients[chosen] = random.standard_normal(len(chosen))
    return coefficients


def _stored(x: NDArray[Any], dtype: str, order: str) -> NDArray[Any]:
    return np.asfortranarray(x, dtype) if order == "F" else np.ascontiguousarray(x, dtype)
