//! Weights are used or refused, never ignored.

use fitwright_core::{Result, ensure};

use super::{Bench, agree, unless_refused};
use crate::subject::Subject;

pub(super) fn used(bench: &Bench<'_>) -> Result<()> {
    // A step such as a logarithm learns nothing, so weights rightly leave it as it is.
    if matches!(bench.subject, Subject::Step(_)) {
        return Ok(());
    }
    let train = &bench.train;
    let in_last_class = |row: usize| train.classes[row] as usize + 1 == bench.n_classes;
    let weighted =
        train.weighted(|row| (1 + row % 3) as f64 * if in_last_class(row) { 20.0 } else { 1.0 });
    let Some(output) = unless_refused(bench.outcome(&weighted))? else { return Ok(()) };
    let same = agree("", &bench.outcome(train)?, &output, 1e-12).is_ok();
    ensure!(!same, Other, "weights from 1 to 60 change nothing");
    Ok(())
}

pub(super) fn zero_is_absent(bench: &Bench<'_>) -> Result<()> {
    let clean = bench.train.weighted(|row| f64::from(row % 4 != 0));
    let mut spoilt = clean.clone();
    for row in (0..spoilt.n_rows()).step_by(4) {
        (spoilt.x[[row, 0]], spoilt.x[[row, 1]], spoilt.y[row]) = (1000.0, 0.001, 500.0);
    }
    let Some(output) = unless_refused(bench.outcome(&clean))? else { return Ok(()) };
    agree("altering rows of weight zero", &output, &bench.outcome(&spoilt)?, bench.tolerance)
}

pub(super) fn equal_repeated_rows(bench: &Bench<'_>) -> Result<()> {
    let copies = |row: usize| (row * 7) % 4;
    let weighted = bench.train.weighted(|row| copies(row) as f64);
    let rows = (0..weighted.n_rows()).flat_map(|row| std::iter::repeat_n(row, copies(row)));
    let repeated = bench.train.take(&rows.collect::<Vec<_>>());
    // Only the rows that are present: between them, equally good fits may differ.
    let x = repeated.features()?;
    let Some(fitted) = unless_refused(bench.subject.fit(&weighted))? else { return Ok(()) };
    let due = bench.subject.fit(&repeated)?.output(&x)?;
    agree("weighting in place of repeating", &due, &fitted.output(&x)?, bench.tolerance)
}
