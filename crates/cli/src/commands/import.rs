//! `import`: a LightGBM or XGBoost model as a model file.

use std::path::PathBuf;

use fitwright::core::{ColumnRef, bail};
use fitwright::prelude::*;

use super::files::check_outputs;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub(crate) struct ImportArgs {
    /// A LightGBM text model, or an XGBoost model in JSON or UBJSON
    file: PathBuf,
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// The names of the columns, in place of those in the file
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    names: Vec<String>,
    /// The names of the classes, in order [default: 0,1,...]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    classes: Vec<String>,
    /// The levels of a column, by name or position, that the model knows by codes from 0
    #[arg(long, value_name = "COL=A,B")]
    levels: Vec<String>,
}

pub(crate) fn import(args: &ImportArgs) -> Result<()> {
    check_outputs(&[&args.file], &[Some(&args.output)])?;
    let mut import = Import::new();
    if !args.names.is_empty() {
        import = import.names(&args.names);
    }
    if !args.classes.is_empty() {
        import = import.classes(&args.classes);
    }
    for given in &args.levels {
        let Some((column, levels)) = given.split_once('=') else {
            bail!(Setting("levels"), "--levels takes COL=A,B, but was given `{given}`");
        };
        import = import
            .levels(column.parse().map_or(column.into(), ColumnRef::Position), levels.split(','));
    }
    let model = import.read(&args.file)?;
    terminal::writing(|_| model.save(&args.output))
}
