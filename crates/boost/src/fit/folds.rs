//! Which rows choose the number of rounds. All come from the splitters of `fitwright-core`, so they
//! keep groups and copies whole, and go forward in time.

use fitwright_core::Result;
use fitwright_core::split::{Fold, Rows};

use crate::objective::Role;
use crate::own_rows::OwnRows;

const N_FOLDS: usize = 6;
/// Going forward in time, earlier folds than so many train on too few rows to speak for all.
const MOST_FORWARD_FOLDS: usize = 3;
/// Held-out rows times the share by which their loss fell, from which on its lowest point is clear.
/// That product is about the square of the fall in standard errors.
const CLEAR_SIGNAL: f64 = 400.0;
/// So many held-out rows are enough however weak the signal is.
const MOST_HELD_OUT: f64 = 150_000.0;

/// The folds that may choose the number of rounds.
#[derive(Debug)]
pub(super) struct Folds {
    /// The first are run first. There are none if the rows cannot be divided.
    pub(super) all: Vec<Fold>,
    /// How many are run in any case.
    pub(super) least: usize,
}

impl Folds {
    /// All of the data's own folds if it has any, and otherwise at least `wanted` out of six.
    pub(super) fn new(rows: &Rows<'_>, wanted: usize, seed: u64) -> Self {
        if let Some(Ok(all)) = rows.folds.map(|_| rows.default_folds(N_FOLDS, seed)) {
            return Self { least: all.len(), all };
        }
        // Inside another cross-validation, the rows may all be of one fold.
        let mut rows = *rows;
        rows.folds = None;
        let folds = (rows.count >= 10).then(|| rows.default_folds(N_FOLDS, seed).ok());
        let mut all = folds.flatten().unwrap_or_default();
        if rows.times.is_some() {
            all.reverse();
            all.truncate(MOST_FORWARD_FOLDS);
        }
        Self { least: wanted.min(all.len()), all }
    }

    /// How many folds it takes to hold out so many rows, or else all.
    pub(super) fn enough_for(&self, n_rows: usize) -> usize {
        let mut held_out = 0;
        let is_enough = |fold: &Fold| {
            held_out += fold.n_test();
            held_out >= n_rows
        };
        self.all.iter().position(is_enough).map_or(self.all.len(), |last| last + 1).max(self.least)
    }
}

/// How many held-out rows it takes to find the lowest point of a curve like this one.
///
/// Where the columns say little about the target, as with rare insurance claims, the loss barely
/// falls. Its lowest point on a few thousand rows is then mostly chance.
pub(super) fn rows_needed(losses: &[f64]) -> usize {
    let least = losses.iter().copied().fold(f64::INFINITY, f64::min);
    let fall = (losses[0] - least) / losses[0].abs();
    if fall.is_nan() { 0 } else { (CLEAR_SIGNAL / fall).min(MOST_HELD_OUT) as usize }
}

/// The hold-out that `validation_fraction` asks for.
pub(super) fn holdout(rows: &Rows<'_>, share: f64, seed: u64) -> Result<Fold> {
    let fold = rows.default_holdout(share, seed);
    fold.map_err(|error| error.within("validation_fraction").about_setting("validation_fraction"))
}

/// The hold-out of data so large that a second run on all of it would add little. With times there
/// is none, since a forecast cannot do without the latest rows.
pub(super) fn ample_holdout(rows: &Rows<'_>, seed: u64) -> Option<Fold> {
    let share = (10_000.0 / rows.count as f64).max(0.03);
    let is_ample = share <= 0.1 && rows.folds.is_none() && rows.times.is_none();
    is_ample.then(|| holdout(rows, share, seed).ok())?
}

/// The role in a fold of each of a worker's own rows.
pub(super) fn roles(fold: &Fold, own: &OwnRows<'_>) -> Vec<Role> {
    let rest = if fold.trains_on_the_rest() { Role::Training } else { Role::Unused };
    let mut roles = vec![rest; own.n_own];
    let mut assign = |rows: &[usize], role: Role| {
        rows.iter().filter_map(|&number| own.find(number)).for_each(|row| roles[row] = role);
    };
    assign(fold.test(), Role::HeldOut);
    if !fold.trains_on_the_rest() {
        assign(&fold.train(), Role::Training);
    }
    roles
}
