//! The usual explanations of a model, made together on a sample of rows.

use std::fmt;

use fitwright_calibrate::ReliabilityCurve;
use fitwright_core::text::{TextTable, printable, rounded};
use fitwright_core::{AnyModel, Dataset, ErrorKind, Features, Predict, Random, Result};
use fitwright_inspect::{Dependence, Importances, PartialDependence, ShapValues, shap_values};
use fitwright_plot::{self as plot, Page};

use super::TableTask;

// Each explanation predicts its rows many times over, so each takes a sample of its own size.
const SHUFFLED_ROWS: usize = 2000;
const VARIED_ROWS: usize = 300;
const SHAP_ROWS: usize = 200;
/// How many columns get a partial dependence, and how many classes a picture of it.
const COLUMNS: usize = 6;
const OUTPUTS: usize = 3;

/// Which columns a model relies on, how it responds to the chief ones, and whether its
/// probabilities hold. [`inspect`](crate::inspect) has each of these with its options.
#[derive(Debug, Clone, Default)]
pub struct Explanation {
    permutation: Option<Importances>,
    shap: Option<ShapValues>,
    dependence: Vec<Dependence>,
    reliability: Option<ReliabilityCurve>,
    notes: Vec<String>,
}

impl Explanation {
    /// Permutation importances, partial dependence and calibration, on rows with targets. They
    /// should be rows that the model was not fitted on.
    pub fn of<T: TableTask>(model: &AnyModel<T>, data: &Dataset<'_, T>) -> Result<Self> {
        let (mut this, data) = (Self::default(), data.present_rows()?);
        let shuffled = data.take_rows(&sample(data.n_rows(), SHUFFLED_ROWS))?;
        this.permutation =
            this.attempt("permutation importances", T::permutation_importances(model, &shuffled))?;
        this.reliability = this.attempt("calibration", T::reliability(model, &data))?.flatten();
        let varied = data.take_rows(&sample(data.n_rows(), VARIED_ROWS))?;
        this.vary(model, |column| column.of(model, &varied))
    }

    /// SHAP importances and partial dependence, on rows that need no targets.
    pub fn of_features<T: TableTask>(model: &AnyModel<T>, x: &Features<'_>) -> Result<Self> {
        let varied = x.take_rows(&sample(x.n_rows(), VARIED_ROWS))?;
        Self::default()
            .with_shap(model, x)?
            .vary(model, |column| column.of_features(model, &varied))
    }

    /// Adds the mean size of each column's SHAP values, if the model has them.
    pub fn with_shap<T: TableTask>(
        mut self,
        model: &AnyModel<T>,
        x: &Features<'_>,
    ) -> Result<Self> {
        let rows = x.take_rows(&sample(x.n_rows(), SHAP_ROWS))?;
        self.shap = self.attempt("SHAP values", shap_values(model, &rows))?;
        Ok(self)
    }

    fn vary<T: TableTask>(
        mut self,
        model: &AnyModel<T>,
        vary: impl Fn(PartialDependence) -> Result<Dependence>,
    ) -> Result<Self> {
        let schema = model.schema();
        let importance = |column: usize| match (&self.permutation, &self.shap) {
            (Some(permutation), _) => permutation.means()[column],
            (None, Some(shap)) => {
                // A category's 0/1 columns are called `name=level`.
                let name = schema.name(column);
                let is_from = |term: &str| {
                    term.strip_prefix(&*name)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
                };
                let terms = shap.names().iter().zip(shap.importances());
                terms.filter(|(term, _)| is_from(term)).map(|(_, size)| size).sum()
            }
            (None, None) => 0.0,
        };
        let mut columns: Vec<(f64, usize)> =
            (0..schema.n_columns()).map(|c| (importance(c), c)).collect();
        columns.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, column) in columns.into_iter().take(COLUMNS) {
            let what = format!("partial dependence on {}", schema.describe(column));
            let dependence = self.attempt(&what, vary(PartialDependence::new(column)))?;
            self.dependence.extend(dependence);
        }
        Ok(self)
    }

    /// Turns an explanation that this model or these rows do not have into a note.
    fn attempt<R>(&mut self, what: &str, result: Result<R>) -> Result<Option<R>> {
        match result {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::Unsupported | ErrorKind::Undefined | ErrorKind::Data
                ) =>
            {
                self.notes.push(format!("No {what}: {error}."));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// The page with a section for each explanation.
    pub fn add_to(&self, mut page: Page) -> Result<Page> {
        if let Some(permutation) = &self.permutation {
            let picture = plot::importances(
                permutation.names(),
                &permutation.means(),
                Some(&permutation.spreads()),
            )?;
            let about =
                format!("How much {} worsens when a column is shuffled.", permutation.metric());
            page = page.heading("Permutation importances").paragraph(about).picture(&picture);
        }
        if let Some(shap) = &self.shap {
            let picture = plot::importances(shap.names(), &shap.importances(), None)?;
            let about =
                format!("The mean size of each column's contribution to the {}.", shap.scale());
            page = page.heading("SHAP importances").paragraph(about).picture(&picture);
        }
        page = page
            .heading("Partial dependence")
            .paragraph("The prediction as one column varies and the others stay.");
        for Dependence { column, grid, levels, curves, .. } in &self.dependence {
            // With two classes, the first's curve mirrors the second's.
            for curve in curves.iter().skip(usize::from(curves.len() == 2)).take(OUTPUTS) {
                let individual = Some(curve.individual.view());
                let picture = match levels {
                    Some(levels) => {
                        plot::partial_dependence_by_level(column, levels, &curve.mean, individual)
                    }
                    None => plot::partial_dependence(column, grid, &curve.mean, individual),
                };
                page = page.picture(&picture?.titled(format!("{} against {column}", curve.output)));
            }
        }
        if let Some(curve) = &self.reliability {
            let picture =
                plot::reliability_diagram([("model", &curve.predicted[..], &curve.observed[..])])?;
            page = page
                .heading("Calibration")
                .paragraph(calibration_sentence(curve))
                .picture(&picture);
        }
        Ok(if self.notes.is_empty() { page } else { page.list(&self.notes) })
    }
}

fn calibration_sentence(curve: &ReliabilityCurve) -> String {
    format!("Probabilities are off the observed shares by {:.3} on average.", curve.error())
}

/// At most `most` of the rows, at random.
fn sample(n_rows: usize, most: usize) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..n_rows).collect();
    Random::new(0, 0).shuffle(&mut rows);
    rows.truncate(most);
    rows
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.permutation.iter().try_for_each(|permutation| write!(f, "{permutation}\n\n"))?;
        self.shap.iter().try_for_each(|shap| write!(f, "{shap}\n\n"))?;
        let mut table = TextTable::new(["dependence on", "for", "lowest", "at", "highest", "at"]);
        for Dependence { column, grid, levels, curves, .. } in &self.dependence {
            let at = |point: usize| {
                levels.as_ref().map_or_else(|| rounded(grid[point]), |names| names[point].clone())
            };
            for curve in curves {
                let order = |a: &usize, b: &usize| curve.mean[*a].total_cmp(&curve.mean[*b]);
                let points = || 0..curve.mean.len();
                let ends = points().min_by(order).into_iter().chain(points().max_by(order));
                let ends = ends.flat_map(|point| [rounded(curve.mean[point]), at(point)]);
                table.push([column.clone(), curve.output.clone()].into_iter().chain(ends));
            }
        }
        table.fmt(f)?;
        self.reliability
            .iter()
            .try_for_each(|curve| write!(f, "\n\n{}", calibration_sentence(curve)))?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{}", printable(note)))
    }
}
