//! `export`: a saved model as ONNX.

use fitwright::prelude::*;

use super::files::check_outputs;
use super::saved::Saved;
use crate::args::ExportArgs;
use crate::terminal;

pub(crate) fn export(args: &ExportArgs) -> Result<()> {
    check_outputs(&[&args.model], &[Some(&args.output)])?;
    let saved = Saved::load(&args.model)?;
    terminal::writing(|_| match saved {
        Saved::Regressor(model) => model.save_onnx(&args.output),
        Saved::Classifier(model) => model.save_onnx(&args.output),
    })
}
