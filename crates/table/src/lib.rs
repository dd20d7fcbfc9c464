//! Tables of named, typed columns: read from files as people save them, and turned into datasets.
//!
//! ```
//! use fitwright_table::ReadOptions;
//!
//! let file = "Trees measured in 2024\n\ngirth;kind;volume\n8,3;ash;10,3\n8,6;elm;n/a\n8,8;ash;10,2\n";
//! let table = ReadOptions::new().read_from(file.as_bytes())?;
//! let data = table.drop_missing(["volume"])?.regression("volume")?;
//! assert_eq!(data.y(), [10.3, 10.2]);
//! assert_eq!(data.features().column("girth")?, [8.3, 8.8]);
//! # Ok::<(), fitwright_core::Error>(())
//! ```
//!
//! A `&Table` can be passed wherever features are expected. A model takes the columns that it was
//! fitted on by name, and leaves the others alone.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `arrow` | `Table::from_arrow` |
//! | `parquet` | Parquet and Arrow files in [`Table::read`] and [`ReadOptions::batches`], `ParquetWriter`, and `arrow` |
//! | `polars` | `Table::from_polars` |

mod align;
mod batches;
mod bytes;
mod cells;
mod column;
mod csv;
mod dataset;
mod display;
mod drift;
mod interop;
mod names;
mod open;
mod options;
mod origin;
mod slots;
mod summary;
mod table;
mod text;
mod write;

pub use batches::Batches;
pub use column::{Column, ColumnKind, spell};
pub use drift::Drift;
pub use fitwright_cells::DateOrder;
#[cfg(feature = "parquet")]
pub use interop::ParquetWriter;
pub use names::nearest;
pub use options::ReadOptions;
pub use table::Table;
pub use text::Text;
pub use write::{CsvWriter, TableWriter};

/// What a program that reads tables needs from this crate.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{Column, ColumnKind, DateOrder, ReadOptions, Table};
}
