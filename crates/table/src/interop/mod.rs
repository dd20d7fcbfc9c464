//! Tables from sources whose cells already have types.
//!
//! Every source pushes its cells into the `draft` of a column, and `sheet` makes a table of drafts.

#[cfg(feature = "arrow")]
mod arrow;
#[cfg(feature = "parquet")]
mod columnar;
mod draft;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "polars")]
mod polars;
mod records;
mod sheet;

use std::fs::File;
use std::path::PathBuf;

#[cfg(feature = "parquet")]
pub use parquet::ParquetWriter;
pub(crate) use records::{json_batches, read_json};

use crate::open::Format;

/// Parquet or Arrow data.
#[cfg_attr(not(feature = "parquet"), expect(dead_code))]
pub(crate) enum Columnar {
    File(Format, File),
    Memory(Format, Vec<u8>),
    Folder(PathBuf),
}

#[cfg(not(feature = "parquet"))]
mod without_parquet {
    use fitwright_core::{Result, Schema, bail};

    use crate::{Batches, ReadOptions, Table};

    impl super::Columnar {
        pub(crate) fn whole(self, _: &ReadOptions) -> Result<Table> {
            refuse()
        }

        pub(crate) fn start(self, _: &ReadOptions) -> Result<Table> {
            refuse()
        }

        pub(crate) fn batches(self, _: &ReadOptions, _: &Schema) -> Result<Batches<'static>> {
            refuse()
        }
    }

    fn refuse<T>() -> Result<T> {
        bail!(Unsupported, "reading Parquet, Arrow files and folders needs the `parquet` feature")
    }
}
