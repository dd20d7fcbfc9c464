//! The part of a report on a multiplicative model: relativities, actual against expected, and lift.

use std::collections::HashMap;

use fitwright_core::metric::{Gives, Values};
use fitwright_core::text::{TextTable, brief};
use fitwright_core::view::{ModelRef, View};
use fitwright_core::{Link, Regression, Result};
use fitwright_plot::{self as plot, Chart, Page, Picture};

use super::Run;

/// The most categories that are shown, and the most levels of each: those with the most exposure.
const MAX_CATEGORIES: usize = 20;
const MAX_LEVELS: usize = 30;
const LIFT_BANDS: usize = 10;

/// The weighted totals of some rows.
#[derive(Clone, Copy, Default)]
struct Totals {
    exposure: f64,
    actual: f64,
    expected: f64,
}

impl Totals {
    fn add(&mut self, values: &Values, row: usize) {
        let weight = values.weights.as_ref().map_or(1.0, |weights| weights[row]);
        self.exposure += weight * exposure(values, row);
        self.actual += weight * values.truth[row];
        self.expected += weight * values.predicted[row];
    }

    fn of(values: &Values, rows: &[usize]) -> Self {
        let mut totals = Self::default();
        rows.iter().for_each(|&row| totals.add(values, row));
        totals
    }
}

fn exposure(values: &Values, row: usize) -> f64 {
    values.exposure.as_ref().map_or(1.0, |exposure| exposure[row])
}

impl Run<Regression> {
    /// Adds nothing unless the model has a log link.
    pub(super) fn rating_section(&self, page: Page) -> Result<Page> {
        let link = match ModelRef::new(&self.tested).final_model().view() {
            View::Linear(linear) => Some(linear.link),
            View::Trees { link, .. } => Some(link),
            _ => None,
        };
        if link != Some(Link::Log) && self.split.options.exposure.is_none() {
            return Ok(page);
        }
        let rows = self.split.judged().present_rows()?;
        let values: Values = self.tested.give(&rows)?;
        let mut page = page.heading("Lift").picture(&lift_chart(&values)?);
        let slopes: HashMap<&str, f64> = self
            .coefficients()
            .slopes()
            .iter()
            .map(|term| (&*term.name, term.original[0]))
            .collect();
        for (column, levels) in rows.schema().categories().take(MAX_CATEGORIES) {
            let (name, levels) = (rows.schema().name(column), levels.names());
            let mut totals = vec![Totals::default(); levels.len()];
            for (row, code) in rows
                .features()
                .column(column)?
                .into_iter()
                .enumerate()
                .filter(|(_, code)| !code.is_nan())
            {
                totals[code as usize].add(&values, row);
            }
            let mut shown: Vec<usize> =
                (0..levels.len()).filter(|&code| totals[code].exposure > 0.0).collect();
            let n_levels = shown.len();
            shown.sort_by(|&a, &b| totals[b].exposure.total_cmp(&totals[a].exposure));
            shown.truncate(MAX_LEVELS);
            shown.sort_unstable();

            // A level of the training rows that has no coefficient is the reference.
            let mut is_trained = vec![false; levels.len()];
            let trained = self
                .split
                .train()
                .features()
                .column(column)?
                .into_iter()
                .filter(|code| !code.is_nan());
            trained.for_each(|code| is_trained[code as usize] = true);
            let slope = |code: usize| slopes.get(&*format!("{name}={}", levels[code])).copied();
            let has_slopes = (0..levels.len()).any(|code| slope(code).is_some());
            let relativity = |code: usize| {
                slope(code).or((has_slopes && is_trained[code]).then_some(0.0)).map(f64::exp)
            };

            page = page.heading(format!("Actual against expected by {name}"));
            if n_levels > shown.len() {
                page = page.paragraph(format!(
                    "The {MAX_LEVELS} of its {n_levels} levels that have the most exposure."
                ));
            }
            // A level with no events has a relativity near 0, which would flatten all other bars.
            let bars = shown.iter().filter_map(|&code| {
                Some((&levels[code], relativity(code).filter(|r| (1e-4..1e4).contains(r))?))
            });
            let (names, ratios): (Vec<&String>, Vec<f64>) = bars.unzip();
            if !ratios.is_empty() {
                page = page.picture(&plot::ratios(
                    &format!("Relativities of {name}"),
                    "relativity",
                    &names,
                    &ratios,
                )?);
            }
            let mut table = TextTable::new([
                &name,
                "relativity",
                "exposure",
                "actual",
                "expected",
                "actual / expected",
            ]);
            for code in shown {
                let Totals { exposure, actual, expected } = totals[code];
                let start = [levels[code].clone(), relativity(code).map_or("-".to_owned(), brief)];
                table.push(
                    start
                        .into_iter()
                        .chain([exposure, actual, expected, actual / expected].map(brief)),
                );
            }
            page = page.table(&table);
        }
        Ok(page)
    }
}

/// The actual and expected rates in bands of equal exposure, from the lowest expected rate up.
fn lift_chart(values: &Values) -> Result<Picture> {
    // Single precision ties the rates that differ only by the rounding of their exposures.
    let rate = |row: usize| (values.predicted[row] / exposure(values, row)) as f32;
    let mut order: Vec<usize> = (0..values.truth.len()).collect();
    order.sort_by(|&a, &b| rate(a).total_cmp(&rate(b)));
    let (whole, mut before) = (Totals::of(values, &order).exposure, 0.0);
    let mut bands = [Totals::default(); LIFT_BANDS];
    // Equal rates share a band, or the order of the rows would show as a trend.
    for tied in order.chunk_by(|&a, &b| rate(a) == rate(b)) {
        let size = Totals::of(values, tied).exposure;
        let band =
            (((before + size / 2.0) / whole * LIFT_BANDS as f64) as usize).min(LIFT_BANDS - 1);
        tied.iter().for_each(|&row| bands[band].add(values, row));
        before += size;
    }
    let filled = (1..).zip(bands).filter(|(_, band)| band.exposure > 0.0);
    let rates = filled.map(|(number, band)| {
        (f64::from(number), band.actual / band.exposure, band.expected / band.exposure)
    });
    let (numbers, actual, expected): (Vec<f64>, Vec<f64>, Vec<f64>) = rates.collect();
    Chart::new("Lift chart", "tenth of the exposure, by expected rate", "rate")
        .line("actual", &numbers, &actual)
        .line("expected", &numbers, &expected)
        .draw()
}
