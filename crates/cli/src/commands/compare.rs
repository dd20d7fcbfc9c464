//! `compare`: a leaderboard, and perhaps its winner fitted and scored.

use fitwright::prelude::*;

use super::files::check_outputs;
use crate::args::CompareArgs;
use crate::terminal;

pub(crate) fn compare(args: &CompareArgs) -> Result<()> {
    check_outputs(&[&args.experiment.input.data], &args.outputs.paths())?;
    let (table, registry) = (args.experiment.table(None)?, fitwright::registry());
    let specs: Vec<Spec> = args.models.iter().map(Spec::new).collect();
    let options = args.experiment.options(None, &table, &specs)?;
    let board = terminal::watching(|cx| options.compare(&table, &specs, &registry, cx))?;

    let has_output = args.outputs.paths().iter().any(Option::is_some);
    let winner = (has_output || options.concern_the_final_model())
        .then(|| terminal::watching(|cx| options.fit(&table, board.winner(), &registry, cx)));
    let written =
        winner.iter().try_for_each(|run| args.outputs.write(run.as_ref().map_err(Error::clone)?));
    written.and(match (args.experiment.json, winner.and_then(Result::ok)) {
        (true, run) => {
            let mut object = serde_json::to_value(&board).map_err(Error::other)?;
            if let Some(run) = run {
                object["winner"] = serde_json::to_value(run).map_err(Error::other)?;
            }
            terminal::print(object)
        }
        (false, None) => terminal::print(board),
        (false, Some(run)) => {
            terminal::print(format_args!("{board}\n\nThe best is {}.\n{run}", board.winner()))
        }
    })
}
