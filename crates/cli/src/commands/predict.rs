//! `predict`: a saved model on a file of any size.

use std::io::Write;
use std::path::Path;

use fitwright::core::{ensure, write_atomically};
use fitwright::experiment::{Predictor, TableTask};
use fitwright::prelude::*;
use fitwright::table::TableWriter;

use super::files::{check_outputs, tell_notes};
use super::saved::{Saved, markers};
use crate::args::PredictArgs;
use crate::terminal;

pub(crate) fn predict(args: &PredictArgs) -> Result<()> {
    check_outputs(&[&args.model, &args.input.data], &[args.output.as_deref()])?;
    match Saved::load(&args.model)? {
        Saved::Classifier(model) => predict_task(args, &model),
        Saved::Regressor(model) => {
            ensure!(
                !args.proba,
                Setting,
                "--proba needs a classifier, but this model predicts numbers"
            );
            predict_task(args, &model)
        }
    }
}

fn predict_task<T: TableTask>(args: &PredictArgs, model: &AnyModel<T>) -> Result<()> {
    let predictor = Predictor::new(model).keep(&args.keep).proba(args.proba);
    let predictor = args.reasons.into_iter().try_fold(predictor, Predictor::reasons)?;
    let mut batches = args.input.batches(model.schema(), markers(model), &args.keep)?;
    let mut write = |out: &mut dyn Write, cx: &Context<'_>| {
        let mut writer =
            TableWriter::for_path(args.output.as_deref().unwrap_or(Path::new("")), out)?;
        let mut next = batches.next();
        while let Some(batch) = next.take() {
            let batch = cx.check().and(batch)?;
            tell_notes(&batch);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = batches.next());
                writer.write(&predictor.predict(&batch)?)
            })?;
        }
        writer.finish()
    };
    match &args.output {
        Some(path) => terminal::writing(|cx| write_atomically(path, |file| write(file, cx))),
        None => write(&mut std::io::stdout().lock(), &Context::new()),
    }
}
