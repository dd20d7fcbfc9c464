//! Our side of `peers/families/wrappers.py`. Most jobs have a twin that calls the steps by hand.

mod arrays;
mod by_hand;
mod tables;

use fitwright_benches::{Result, Run, serve};

fn main() -> Result<()> {
    if let [_, mode, job] = &std::env::args().collect::<Vec<_>>()[..]
        && mode == "by-hand"
    {
        return Ok(by_hand::command(job)?);
    }
    serve(&[
        ("pipeline", arrays::pipeline),
        ("one_row", arrays::one_row),
        ("cross_validate", arrays::cross_validation),
        ("search", arrays::search),
        ("stack", arrays::stack),
        ("network", arrays::network),
        ("model_file", arrays::model_file),
        ("ols_on_table", tables::ols),
        ("experiment", tables::experiment),
        ("command_fit", tables::command_fit),
        ("command_predict", tables::command_predict),
    ])
}

/// Times whichever twin the harness asks for.
fn time_either<R>(
    run: &Run,
    wrapped: impl FnMut() -> fitwright::core::Result<R>,
    by_hand: impl FnMut() -> fitwright::core::Result<R>,
) -> Result<R> {
    if run.setting("by_hand")? { run.time(by_hand) } else { run.time(wrapped) }
}
