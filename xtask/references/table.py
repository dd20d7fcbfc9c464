"""Has Polars, pandas and pyarrow write the files that fitwright-table's tests read."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq

FOLDER = Path("crates/table/tests/data")


def kinds() -> None:
    """One frame as CSV, and as Parquet in each compression."""
    moments = [datetime(2024, 1, 31, 8, 30, tzinfo=UTC), None, datetime(1969, 7, 20, tzinfo=UTC)]
    frame = pl.DataFrame(
        [
            pl.Series("small", [1, -7, None], pl.Int8),
            pl.Series("count", [2**40, None, 0], pl.Int64),
            pl.Series("id", [2**53 + 1, 2**53, None], pl.UInt64),
            pl.Series("single", [0.5, None, -2.25], pl.Float32),
            pl.Series("real", [0.1, 1e-300, None], pl.Float64),
            pl.Series("price", [Decimal("19.99"), None, Decimal("-0.07")], pl.Decimal(10, 2)),
            pl.Series("ok", [True, None, False]),
            pl.Series("zip", ["02134", "10001", None]),
            pl.Series("kind", ["oak", "ash", None], pl.Categorical),
            pl.Series("day", [date(2024, 2, 29), date(1900, 1, 1), None]),
            pl.Series("at", moments, pl.Datetime("ns", "UTC")),
        ]
    )
    FOLDER.mkdir(parents=True, exist_ok=True)
    frame.write_csv(FOLDER / "kinds.csv")
    nested = frame.with_columns(pl.Series("list", [[1], [], [2, 3]]))
    for compression in ("gzip", "lz4", "snappy", "zstd"):
        path = FOLDER / f"kinds-{compression}.parquet"
        nested.write_parquet(path, compression=compression, statistics=False)


def awkward_part(first_shop: int) -> pa.Table:
    """100 rows. Two such parts have more shops than a dictionary with 8-bit keys can hold."""
    frame = pd.DataFrame(
        {
            "zip": pd.Categorical([1001, 2002] * 50),
            "flag": pd.Categorical([True, False] * 50),
            "shop": pd.Categorical([f"s{first_shop + k}" for k in range(100)]),
        }
    )
    table = pa.Table.from_pandas(frame).replace_schema_metadata()
    more = {
        "key": pa.array([12345678901234567891, 7] * 50, pa.decimal128(38, 0)),
        "exact": pa.array(
            [Decimal("1.1"), Decimal("0.123456789012345678")] * 50, pa.decimal256(50, 18)
        ),
        "uuid": pa.array([(255).to_bytes(16), None] * 50, pa.uuid()),
        "wait": pa.array([timedelta(hours=36), timedelta(seconds=1.5)] * 50),
        "clock": pa.array([time(8, 30), None] * 50, pa.time32("s")),
        "raw": pa.array(["é".encode(), b"b"] * 50),
        "month": pa.array(pd.Series(pd.PeriodIndex(["2021-03", "1969-12"] * 50, freq="M"))),
        "day": pa.array(["2021-03-04", "NA"] * 50),
    }
    for name, cells in more.items():
        table = table.append_column(name, cells)
    return table


def awkward() -> None:
    """The types that are hard to read."""
    first, path = awkward_part(0), FOLDER / "awkward.parquet"
    with pq.ParquetWriter(path, first.schema, compression="brotli", write_statistics=False) as out:
        out.write_table(first)
        out.write_table(awkward_part(100))
    binned = first.append_column("bin", pa.array(pd.Series(pd.cut([1, 7] * 50, [0, 5, 10]))))
    pyarrow.feather.write_feather(binned, FOLDER / "awkward.arrow", compression="lz4")
    ends = [datetime(9999, 12, 31, tzinfo=UTC), datetime(1500, 1, 1, 6, tzinfo=UTC)]
    singles = pa.array([-999.9, 0.1], pa.float32())
    pq.write_table(
        pa.table({"end": ends, "single": singles, "half": [1.5, 0.5], "tenth": [0.1, 0.2]}),
        FOLDER / "spark.parquet",
        compression="none",
        store_schema=False,
        use_deprecated_int96_timestamps=True,
        write_page_checksum=True,
        write_statistics=False,
    )


def main() -> None:
    kinds()
    awkward()


if __name__ == "__main__":
    main()
