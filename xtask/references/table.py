"""Has Polars write one frame as CSV, and as Parquet in each compression, for fitwright-table."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl

FOLDER = Path("crates/table/tests/data")


def main() -> None:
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


if __name__ == "__main__":
    main()
