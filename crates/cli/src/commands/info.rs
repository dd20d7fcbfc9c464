//! `info`: what a saved model says of itself.

use fitwright::SavedModel;
use fitwright::prelude::*;

use crate::args::InfoArgs;
use crate::terminal;

pub(crate) fn info(args: &InfoArgs) -> Result<()> {
    let info = SavedModel::load(&args.model)?.info();
    match args.json {
        true => terminal::print(serde_json::to_value(&info).map_err(Error::other)?),
        false => terminal::print(info),
    }
}
