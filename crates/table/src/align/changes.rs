//! Whether a column of new rows can be the one that a model was fitted on.

use fitwright_cells::shortened;
use fitwright_core::{FeatureKind, Result, Schema, bail};

/// Fewer rows than this may all be empty, or all be new, by chance.
const ENOUGH: usize = 10;

/// What one column has held in all the rows so far.
#[derive(Default)]
pub(super) struct Counts {
    rows: usize,
    missing: usize,
    unseen: usize,
    /// The first few unseen levels.
    examples: Vec<String>,
    may_change: bool,
}

impl Counts {
    /// Counts values, or codes of which those from `n_known` up are `unseen`.
    pub(super) fn add(
        &mut self,
        values: &[f64],
        n_known: usize,
        unseen: &[String],
        may_change: bool,
    ) {
        self.rows += values.len();
        self.missing += values.iter().filter(|value| value.is_nan()).count();
        if !unseen.is_empty() {
            self.unseen += values.iter().filter(|&&code| code >= n_known as f64).count();
        }
        for level in unseen.iter().take(2 * ENOUGH) {
            if self.examples.len() < ENOUGH && !self.examples.contains(level) {
                self.examples.push(level.clone());
            }
        }
        self.may_change |= may_change;
    }

    /// A note if the column had unseen levels, or an error if it is empty or recoded as a whole.
    pub(super) fn judge(&self, schema: &Schema, column: usize) -> Result<Option<String>> {
        const REMEDY: &str = "correct it, or list the column in `allow_changed`";
        let (name, levels) = (schema.name(column), schema.levels(column));
        let Self { rows, missing, unseen, .. } = *self;
        let training =
            schema.input(column).map(|input| &input.summary).filter(|_| !self.may_change);
        if rows >= ENOUGH
            && missing == rows
            && training.is_some_and(|before| 2 * before.missing < before.rows)
        {
            bail!(
                Column(name),
                "column `{name}` is empty in all {rows} rows, but had values in training; {REMEDY}"
            );
        }
        let is_free_text = schema.kind(column) == FeatureKind::Text;
        let Some(known) = levels.filter(|known| unseen > 0 && !known.is_empty() && !is_free_text)
        else {
            return Ok(None);
        };
        let (present, n_new, examples) =
            (rows - missing, self.examples.len(), listed(&self.examples));
        // Where training kept meeting levels for the first time, as among names, new rows will too.
        let is_closed = training.is_some_and(|before| {
            10 * (before.singletons + 1) <= before.rows.saturating_sub(before.missing)
        });
        // One new postcode or month may fill a file. A recoding replaces many of the levels.
        let is_many = if n_new == 1 {
            known.len() == 2 && present >= 2 * ENOUGH
        } else {
            2 * n_new >= known.len().min(ENOUGH)
        };
        let is_whole = (present >= ENOUGH && 10 * unseen > 9 * present && is_many)
            || (unseen == present && n_new == known.len() && n_new > 1);
        if is_closed && is_whole {
            let before = listed(&known.names());
            bail!(
                Column(name),
                "column `{name}` holds {examples}, but training had {before}; {REMEDY}"
            );
        }
        let rows = if unseen == 1 {
            "1 row has a level".to_owned()
        } else {
            format!("{unseen} rows have levels")
        };
        Ok(Some(format!("in column `{name}`, {rows} that training did not have: {examples}")))
    }
}

fn listed(levels: &[String]) -> String {
    const SHOWN: usize = 3;
    let shown: Vec<String> = levels.iter().take(SHOWN).map(|level| shortened(level)).collect();
    format!("`{}`{}", shown.join("`, `"), if levels.len() > SHOWN { " and others" } else { "" })
}
