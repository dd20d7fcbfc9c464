//! Tables from sources whose columns already have types.

#[cfg(feature = "arrow")]
mod arrow;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "polars")]
mod polars;
mod rows;
#[cfg(any(feature = "arrow", feature = "polars"))]
mod typed;

#[cfg(feature = "parquet")]
pub(crate) use parquet::{parquet_batches, read_parquet};
#[cfg(not(feature = "parquet"))]
pub(crate) use without_parquet::{parquet_batches, read_parquet};

#[cfg(not(feature = "parquet"))]
mod without_parquet {
    use std::fs::File;

    use fitwright_core::{Result, Schema, bail};

    use crate::{Batches, ReadOptions, Table};

    pub(crate) fn read_parquet(_: File, _: &ReadOptions) -> Result<Table> {
        refuse()
    }

    pub(crate) fn parquet_batches(
        _: File,
        _: &ReadOptions,
        _: &Schema,
    ) -> Result<Batches<'static>> {
        refuse()
    }

    fn refuse<T>() -> Result<T> {
        bail!(Unsupported, "reading Parquet needs the `parquet` feature")
    }
}
