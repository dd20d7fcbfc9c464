//! `score`: a saved model judged on new rows.

use fitwright::experiment::{Assessment, TableTask};
use fitwright::prelude::*;

use super::saved::{Saved, markers};
use crate::args::ScoreArgs;
use crate::terminal;

pub(crate) fn score(args: &ScoreArgs) -> Result<()> {
    let assessment = match Saved::load(&args.model)? {
        Saved::Regressor(model) => assess(args, &model),
        Saved::Classifier(model) => assess(args, &model),
    }?;
    match args.json {
        true => terminal::print(serde_json::to_value(&assessment).map_err(Error::other)?),
        false => terminal::print(assessment),
    }
}

fn assess<T: TableTask>(args: &ScoreArgs, model: &AnyModel<T>) -> Result<Assessment> {
    Assessment::of(model, &args.input.read(markers(model))?, args.target.as_deref())
}
