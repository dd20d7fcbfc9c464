//! `predict`: a saved model on a file of any size.

use std::io::Write;

use fitwright::core::{FromPart, Part, ensure, write_atomically};
use fitwright::experiment::{TableTask, predictions};
use fitwright::prelude::*;
use fitwright::preprocess::MissingMarkers;
use fitwright::table::CsvWriter;

use super::files::{check_outputs, tell_notes};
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

/// A model file's content, for whichever task it is.
enum Saved {
    Regressor(AnyRegressor),
    Classifier(AnyClassifier),
}

impl Saved {
    fn load(path: &std::path::Path) -> Result<Self> {
        let part = Part::read(path)?;
        let regressor = AnyRegressor::from_part(&part, &fitwright::regressor_loader());
        let loaded = regressor.map(Self::Regressor).or_else(|as_regressor| {
            let classifier =
                AnyClassifier::from_part(&part, &fitwright::classifier_loader::<String>());
            classifier.map(Self::Classifier).map_err(|error| {
                error.within(format_args!("as a regressor: {as_regressor}; as a classifier"))
            })
        });
        loaded.map_err(|error| error.within(path.display()))
    }
}

fn predict_task<T: TableTask>(args: &PredictArgs, model: &AnyModel<T>) -> Result<()> {
    let markers = model.find().map(MissingMarkers::markers).unwrap_or_default();
    let batches = args.input.batches(model.schema(), markers)?;
    let write = |out: &mut dyn Write, cx: &Context<'_>| {
        let mut writer = CsvWriter::new(out);
        for batch in batches {
            let batch = cx.check().and(batch)?;
            tell_notes(&batch);
            writer.write(&predictions(model, &batch, args.proba)?)?;
        }
        Ok(())
    };
    match &args.output {
        Some(path) => terminal::writing(|cx| write_atomically(path, |file| write(file, cx))),
        None => write(&mut std::io::stdout().lock(), &Context::new()),
    }
}
