"""Reading CSV files from the page cache.

Ours is told nothing, and works out the separator, the header and each column's kind from all its
cells. Polars is given every column's type and the format of its times, which is its fastest way,
and runs once with each of its engines. Both parse times. Ours gives codes to text with few
different cells as it reads, and leaves other text as it is; Polars leaves all text as it is.

The `features` workloads go on to a float matrix, in which text is the rank of its level.
"""

import zipfile
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peers.real import flights_path
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree

# The columns that hold times, and their formats.
TIMES = {"time": "%Y-%m-%dT%H:%M:%S%.3f", "time_hour": "%Y-%m-%dT%H:%M:%SZ"}


def flights(rows: int) -> Arrays:
    """The first rows of nycflights13, which start again if more are asked for than it has."""
    with zipfile.ZipFile(flights_path()) as archive:
        header, *lines = archive.read("flights.csv").splitlines(keepends=True)
    text = header + b"".join(islice(cycle(lines), rows))
    return {"text": np.frombuffer(text, dtype=np.uint8)}


def floats(rows: int, columns: int, decimals: int, keyed: bool = False) -> Arrays:
    """Normal columns, and if `keyed` a name and a time that differ in every row."""
    import polars as pl

    random = np.random.default_rng(0)
    frame = pl.from_numpy(random.normal(size=(rows, columns)).round(decimals), orient="row")
    if keyed:
        keys = pl.Series(random.permutation(rows))
        frame = frame.with_columns(
            name="user-" + keys.cast(pl.String),
            time=((keys * 61 + 1_700_000_000) * 1000).cast(pl.Datetime("ms")),
        )
    frame = frame.rename(lambda name: name.replace("column_", "x"))
    return {"text": np.frombuffer(frame.write_csv().encode(), dtype=np.uint8)}


def words(rows: int, columns: int) -> Arrays:
    """Quoted categories of skewed frequency, and a remark with a comma in it."""
    import polars as pl

    random = np.random.default_rng(0)
    names = np.array([f"Category {chr(65 + k % 26)}{'x' * (k % 7)}{k}" for k in range(40)])
    frame = pl.DataFrame(
        {f"x{k}": names[random.geometric(0.2, rows) % (4 + 2 * k)] for k in range(columns)}
    )
    seen = pl.Series(random.integers(rows, size=rows)).cast(pl.String)
    frame = frame.with_columns(remark="Seen before, in case " + seen)
    return {"text": np.frombuffer(frame.write_csv(quote_style="always").encode(), dtype=np.uint8)}


def saved(run: Run, streams: bool) -> tuple[Path, Callable[[], Any]]:
    """The input as a file, and a call that reads it with Polars."""
    import polars as pl

    path = Path(run.outputs, "input.csv")
    path.write_bytes(run.data["text"].tobytes())
    schema = pl.read_csv(path, null_values="NA").schema
    times = [pl.col(name).str.to_datetime(form) for name, form in TIMES.items() if name in schema]

    def read() -> pl.DataFrame:
        if streams:
            scan = pl.scan_csv(path, null_values="NA", schema=schema)
            return scan.with_columns(times).collect(engine="streaming")
        frame = pl.read_csv(path, null_values="NA", schema=schema)
        return frame.with_columns(times) if times else frame

    return path, read


def engines(work: Callable[[Run, bool], Arrays]) -> list[Peer]:
    return [
        Peer("Polars", lambda run: work(run, False)),
        Peer("Polars streaming", lambda run: work(run, True)),
    ]


def polars_table(run: Run, streams: bool) -> Arrays:
    path, read = saved(run, streams)
    frame = run.time(read)
    path.unlink()
    columns = [column.drop_nulls() for column in frame]
    return {
        "present": np.array([len(column) for column in columns], dtype=float),
        "distinct": np.array([column.n_unique() for column in columns], dtype=float),
        "sum": np.array([c.sum() for c in columns if c.dtype.is_numeric()], dtype=float),
        "days": np.array(
            [c.dt.epoch("ms").mean() / 864e5 + 25569 for c in columns if c.dtype.is_temporal()]
        ),
    }


def polars_features(run: Run, streams: bool) -> Arrays:
    import polars as pl

    def ranks(column: pl.Series) -> pl.Expr:
        # Ranking is the faster for keys, and an enum for categories.
        if column.head(1000).n_unique() > 990:
            return pl.col(column.name).rank("dense") - 1
        return pl.col(column.name).cast(pl.Enum(column.drop_nulls().unique().sort())).to_physical()

    def features() -> NDArray[np.float64]:
        frame = read()
        codes = [ranks(column) for column in frame if column.dtype == pl.String]
        days = pl.selectors.temporal().dt.epoch("ms") / 864e5 + 25569
        return np.asarray(frame.with_columns(*codes, days).to_numpy(), dtype=float)

    path, read = saved(run, streams)
    x = run.time(features)
    path.unlink()
    return {"present": (~np.isnan(x)).sum(axis=0).astype(float), "first": np.nan_to_num(x[:100])}


def cells_with_values(_: Run, result: Arrays) -> float:
    return float(result["present"].sum())


def reading(name: str, data: partial[Arrays], *, sweep: bool = True) -> Workload:
    same = agree("present", "distinct", "sum", "days", absolute=1e-6)
    return Workload(
        name=name,
        job="read-csv",
        data=data,
        peers=engines(polars_table),
        quality=Quality("cells", cells_with_values, same),
        must=1 if sweep else 2,
        goal=2,
        sweep=sweep,
    )


def converting(name: str, data: partial[Arrays]) -> Workload:
    return Workload(
        name=name,
        job="csv-features",
        data=data,
        peers=engines(polars_features),
        quality=Quality("cells", cells_with_values, agree("present", "first", absolute=1e-9)),
        must=1,
        goal=2,
        sweep=True,
    )


FLIGHTS = partial(flights, rows=336_776)
KEYED = partial(floats, rows=400_000, columns=4, decimals=2, keyed=True)
WORKLOADS = [
    reading("read-csv", FLIGHTS, sweep=False),
    reading("read-csv-small", partial(flights, rows=100)),
    reading("read-csv-floats", partial(floats, rows=50_000, columns=40, decimals=17)),
    reading("read-csv-wide", partial(floats, rows=500, columns=5_000, decimals=3)),
    reading("read-csv-keyed", KEYED),
    reading("read-csv-words", partial(words, rows=200_000, columns=15)),
    converting("csv-features", FLIGHTS),
    converting("csv-features-keyed", KEYED),
]
