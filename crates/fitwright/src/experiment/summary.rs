//! A run in a screen or two of text.

use std::fmt;

use fitwright_core::text::{TextTable, brief, printable, rounded};
use fitwright_core::{Predict, Result};

use super::decisions::with_intervals;
use super::inference::MAX_SHOWN;
use super::{Run, TableTask};

const MOST_NOTES: usize = 10;
const MOST_CANDIDATES: usize = 10;
pub(super) const MOST_TERMS: usize = 25;
const MOST_IMPORTANCES: usize = 15;
/// More classes than this make a confusion matrix wider than a screen.
const MOST_CLASSES: usize = 12;

impl<T: TableTask> Run<T> {
    /// What the model decides or promises beyond a prediction, as a sentence.
    pub(super) fn decision_sentence(&self) -> Option<String> {
        if let Some((_, coverage)) = with_intervals(self.model()) {
            let percent = |share: f64| brief((1000.0 * share).round() / 10.0);
            let seen = self.scores().test("coverage");
            let seen =
                seen.map(|seen| format!(", and cover {:.1}% of the test rows", 100.0 * seen));
            let meant = percent(coverage);
            return Some(format!(
                "Intervals are meant to cover {meant}%{}.",
                seen.unwrap_or_default()
            ));
        }
        let (positive, threshold) = (self.split().positive()?, brief(self.threshold()?));
        Some(format!("Predicts `{positive}` where its probability is above {threshold}."))
    }

    /// The settings that fitting used or chose, as `alpha 0.1, l1_ratio 0.5`.
    pub(super) fn settings_phrase(&self) -> Option<String> {
        settings_phrase(&self.settings())
    }

    fn classes_text(&self) -> Result<Option<String>> {
        let Some(run) = self.as_classification() else { return Ok(None) };
        let side = if self.split().test().is_some() { "test" } else { "training" };
        let report = run.classification_report()?;
        if self.model().task().class_names().len() <= MOST_CLASSES {
            return Ok(Some(format!(
                "On the {side} rows:\n{}\n\n{report}",
                run.confusion_matrix()?
            )));
        }
        let mut classes: Vec<_> = report.classes.iter().collect();
        classes.sort_by(|a, b| b.support.total_cmp(&a.support));
        let mut table = TextTable::new(["class", "precision", "recall", "support"]);
        for class in classes {
            let scores = [class.precision, class.recall, Some(class.support)];
            let cells = scores.map(|score| score.map_or("-".to_owned(), brief));
            table.push([class.name.clone()].into_iter().chain(cells));
        }
        Ok(Some(format!("On the {side} rows, commonest first:\n{}", table.truncated(MOST_CLASSES))))
    }
}

pub(super) fn settings_phrase(settings: &[(&str, f64)]) -> Option<String> {
    let named = |(name, value): &(&str, f64)| format!("{name} {}", rounded(*value));
    let settings: Vec<String> = settings.iter().map(named).collect();
    (!settings.is_empty()).then(|| settings.join(", "))
}

impl<T: TableTask> fmt::Display for Run<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.split().headline()))?;
        // A note on the fit itself comes last, and matters more than one more column left out.
        let (notes, half) = (self.notes(), MOST_NOTES / 2);
        for (position, note) in notes.iter().enumerate() {
            if position < half || position + half >= notes.len() {
                write!(f, "\n{}", printable(note))?;
            } else if position == half {
                write!(f, "\n({} more notes)", notes.len() - MOST_NOTES)?;
            }
        }
        let search = self.search().map(|results| {
            let failures =
                results.ranked().iter().filter_map(|c| Some((c, c.outcome.as_ref().err()?)));
            let failures =
                failures.take(3).map(|(c, why)| format!("{} failed: {why}", c.params.join(", ")));
            let table = results.table().truncated(MOST_CANDIDATES).to_string();
            failures.fold(table, |text, failure| text + "\n" + &printable(&failure))
        });
        let coefficients = self.coefficients();
        let sections = [
            search,
            self.diagnostics.leaderboard.as_ref().map(ToString::to_string),
            Some(self.scores().to_string()),
            self.decision_sentence().map(|sentence| printable(&sentence)),
            self.settings_phrase(),
            // A summary has the coefficients, with their errors.
            self.summary().map(|summary| format!("{summary:.MAX_SHOWN$}")).or_else(|| {
                coefficients.intercept().map(|_| coefficients.largest(MOST_TERMS).to_string())
            }),
            self.importances().map(|shares| shares.table().truncated(MOST_IMPORTANCES).to_string()),
            self.classes_text().ok().flatten(),
        ];
        sections.iter().flatten().try_for_each(|section| write!(f, "\n\n{section}"))
    }
}
