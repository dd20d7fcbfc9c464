"""Arrays, data frames and targets in the forms that the extension module reads."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

Rows = tuple[str, Any]
Array = NDArray[Any]

_FLOATS = {np.dtype(np.float32): "float32", np.dtype(np.float64): "float64"}
# NumPy's "not a time". It also stands for a missing integer.
_ABSENT = np.iinfo(np.int64).min


@dataclass
class Data:
    """The arguments of `fit`."""

    x: Rows
    numbers: Array | None = None
    codes: Array | None = None
    classes: list[str] = field(default_factory=list)
    classes_are_text: bool = False
    target: str | None = None
    weights: Array | None = None
    groups: Array | None = None
    times: Array | None = None
    offsets: Array | None = None
    exposure: Array | None = None

    def add_numbers(self, y: Any) -> None:
        self.target = name_of(y)
        self.numbers = floats(_one_column(y))

    def add_labels(self, y: Any) -> Array:
        """Gives the classes, in ascending order."""
        self.target = name_of(y)
        classes, self.codes = encode(y if _is_pandas_text(y) else _one_column(y))
        if classes.dtype.kind == "f" and not np.isfinite(classes).all():
            raise ValueError("the target y contains NaN or infinity, which are not classes")
        if classes.dtype.kind in "fO":
            check_classification_targets(
                classes[:20] if classes.dtype == object else classes.repeat(3)
            )
        self.classes = [label_name(label) for label in classes]
        self.classes_are_text = any(isinstance(label, str) for label in classes[:1])
        return classes

    def add_offsets(self, offset: Any, exposure: Any) -> None:
        self.offsets = None if offset is None else floats(column_or_1d(offset))
        self.exposure = None if exposure is None else floats(column_or_1d(exposure))

    def add_rows(self, weights: Any = None, groups: Any = None, times: Any = None) -> None:
        if weights is not None:
            self.weights = floats(weights)
            if self.weights.ndim != 1:
                raise ValueError(f"sample_weight must be one-dimensional, not {self.weights.shape}")
        if groups is not None:
            self.groups = encode(column_or_1d(groups))[1]
        if times is not None:
            times = column_or_1d(getattr(times, "values", times))
            is_date = times.dtype.kind == "M"
            self.times = floats(
                (times - np.datetime64(0, "s")) / np.timedelta64(1, "s") if is_date else times
            )


def labelled(
    x: Rows,
    classifies: bool,
    y: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    offset: Any = None,
    exposure: Any = None,
) -> tuple[Data, Array | None]:
    """The rows with all that goes with them, and a classifier's classes."""
    refuse_dask(
        y=y,
        sample_weight=sample_weight,
        groups=groups,
        times=times,
        offset=offset,
        exposure=exposure,
    )
    data, classes = Data(x), None
    data.add_rows(sample_weight, groups, times)
    if classifies:
        classes = data.add_labels(y)
    elif y is not None:
        data.add_numbers(y)
    data.add_offsets(offset, exposure)
    return data, classes


def is_dask(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__")


def refuse_dask(**arguments: Any) -> None:
    """NumPy would gather a Dask collection into this process, whatever its size."""
    for name, value in arguments.items():
        if is_dask(value):
            raise TypeError(
                f"{name} is a Dask collection, which this call cannot use where it lies; "
                f"pass {name}.compute() if it fits in memory"
            )


def _aligned(array: Array) -> Array:
    """Dask's messages leave arrays at any address, and NumPy calls every empty array aligned."""
    return array if array.flags.aligned and array.size else array.copy("K")


def floats(values: Any) -> Array:
    if np.iscomplexobj(values := np.asarray(values)):
        raise ValueError("Complex data not supported")
    return _aligned(np.require(values, np.float64, "C"))


def _one_column(y: Any) -> Array:
    values = np.asarray(y)
    return values if values.ndim == 1 else np.asarray(column_or_1d(values, warn=True))


def name_of(y: Any) -> str | None:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def _is_pandas_text(y: Any) -> bool:
    return hasattr(y, "factorize") and y.ndim == 1 and y.dtype.kind == "O"


def encode(labels: Any) -> tuple[Array, Array]:
    """The distinct labels in ascending order, and each label's position among them."""
    if _is_pandas_text(labels):
        codes, seen = labels.factorize(use_na_sentinel=False)
        classes, ranks = encode(np.asarray(seen))
        return classes, ranks[codes]
    if labels.dtype != object:
        classes = np.unique(labels)
        return classes, np.searchsorted(classes, labels).astype(np.uint32)
    # Sorting every Python object would take many times longer than hashing it.
    try:
        positions = {label: rank for rank, label in enumerate(sorted(set(labels)))}
    except TypeError as error:
        raise ValueError(f"labels must be of one type, with none missing: {error}") from None
    codes = np.fromiter(map(positions.__getitem__, labels), np.uint32, len(labels))
    return np.fromiter(positions, object, len(positions)), codes


def label_name(label: Any) -> str:
    """A class or level as a table spells it."""
    if type(label) is str:
        return label
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    return str(
        int(label) if isinstance(label, float | np.floating) and label.is_integer() else label
    )


def rows(x: Any, bare_numbers: bool = True, fewest: int = 1) -> Rows:
    """`bare_numbers` lets a frame of numbers pass as a matrix, which spares it a copy."""
    if type(x) is np.ndarray and x.ndim == 2 and x.size and x.dtype in _FLOATS and x.flags.aligned:
        return _FLOATS[x.dtype], (x, None)
    refuse_dask(X=x)
    if hasattr(x, "iloc") and x.ndim == 2:
        return _pandas_rows(x, bare_numbers, fewest)
    if hasattr(x, "__arrow_c_stream__") and hasattr(x, "schema"):
        return "stream", x.__arrow_c_stream__()
    if np.ma.isMaskedArray(x):
        x = np.ma.filled(x.astype(np.float64), np.nan)
    x = check_array(
        x, "csr", dtype=list(_FLOATS)[::-1], ensure_all_finite=False, ensure_min_samples=fewest
    )
    if not sparse.issparse(x):
        return _FLOATS[x.dtype], (_aligned(x), None)
    if not x.has_canonical_format:
        (x := x.copy()).sum_duplicates()
    if x.shape[1] >= 2**32:
        raise MemoryError(f"a sparse matrix of {x.shape[1]} columns is beyond the limit of 2³² − 1")
    indices = _aligned(np.ascontiguousarray(x.indices[: x.nnz]))
    indices = indices.view(np.uint32) if indices.itemsize == 4 else indices.astype(np.uint32)
    return "sparse", (x.shape[1], x.indptr.astype(np.uintp), indices, floats(x.data[: x.nnz]))


def partition_rows(x: Any, bare_numbers: bool) -> Rows:
    """A partition may have no rows, and a column that is empty in it need not be in the whole."""
    tag, content = found = rows(x, bare_numbers, fewest=0)
    return ("changed", (found, [name for name, *_ in content])) if tag == "columns" else found


def width(x: Rows) -> int | None:
    """The number of columns, unless they are matched by name."""
    if x[0] == "sparse":
        return int(x[1][0])
    return x[1][0].shape[1] if x[0] in _FLOATS.values() and x[1][1] is None else None


def is_bare_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _pandas_rows(frame: Any, bare_numbers: bool, fewest: int) -> Rows:
    names, arrays = frame.columns.tolist(), _column_arrays(frame)
    has_names = all(isinstance(name, str) for name in names)
    if (bare_numbers or not has_names or not names) and all(
        is_bare_number(array.dtype) for array in arrays
    ):
        are_single = {array.dtype for array in arrays} == {np.dtype("f4")}
        tag, (values, _) = rows(frame.to_numpy(np.float32 if are_single else float), fewest=fewest)
        return tag, (values, names if has_names else None)
    if all(hasattr(array, "sp_values") for array in arrays):
        return rows(frame.sparse.to_coo(), fewest=fewest)
    return "columns", [
        (str(name), *(_plain_column(array) or pandas_column(frame.iloc[:, at])))
        for at, (name, array) in enumerate(zip(names, arrays, strict=True))
    ]


def _column_arrays(frame: Any) -> list[Any]:
    """pandas has no public way to a column but a series, which costs more than a prediction."""
    if hasattr(frame, "_iter_column_arrays"):
        return list(frame._iter_column_arrays())
    return [column.values for _, column in frame.items()]


def _plain_column(array: Any) -> tuple[str, Any] | None:
    """`pandas_column` for the kinds that need no series."""
    if type(array) is np.ndarray:
        array = _aligned(array)
        if tag := _FLOATS.get(array.dtype):
            return tag, array
        if array.dtype.kind in "bi":
            return "booleans" if array.dtype.kind == "b" else "integers", np.asarray(array, "i8")
    if hasattr(array, "categories"):
        levels = [label_name(level) for level in array.categories.tolist()]
        return "category", (array.codes.astype(np.int32), levels)
    return None


def pandas_column(column: Any) -> tuple[str, Any]:
    if column.dtype == object:
        column = column.infer_objects() if column.notna().all() else column.convert_dtypes()
    if plain := _plain_column(column.values):
        return plain
    dtype = column.dtype
    if dtype.kind == "f":
        tag = "float32" if dtype.itemsize == 4 else "float64"
        return tag, _aligned(column.to_numpy(tag, na_value=np.nan))
    if dtype.kind in "bi" or (dtype.kind == "u" and not (column >= 2**63).any()):
        tag = "booleans" if dtype.kind == "b" else "integers"
        return tag, _aligned(column.to_numpy(np.int64, na_value=_ABSENT))
    if dtype.kind == "M":
        times = column.to_numpy("datetime64[us]", na_value=np.datetime64("NaT"))
        return "times", _aligned(times.view(np.int64))
    if dtype.kind == "m":
        return "durations", _aligned(column.to_numpy("timedelta64[us]").view(np.int64))
    if dtype.kind == "c":
        raise ValueError("Complex data not supported")
    codes, levels = column.factorize()
    return "text", (codes.astype(np.int32), [label_name(level) for level in levels.tolist()])
