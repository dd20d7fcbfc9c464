//! The usual explanations of a model, made together on a sample of rows.

use std::fmt;

use fitwright_calibrate::ReliabilityCurve;
use fitwright_core::text::{TextTable, brief, printable, rounded};
use fitwright_core::{
    AnyModel, Context, Dataset, ErrorKind, FeatureKind, Features, Predict, Random, Result, ensure,
};
use fitwright_inspect::{Dependence, Explainer, Importances, PartialDependence, ShapValues};
use fitwright_plot::{self as plot, Page};

use super::TableTask;

// Each explanation predicts its rows many times over, so each takes a sample of its own size.
const SHUFFLED_ROWS: usize = 2000;
const VARIED_ROWS: usize = 300;
const SHAP_ROWS: usize = 200;
/// Where rows are wide, a sample shrinks to this many values, but not below [`FEWEST_ROWS`].
const SAMPLED_VALUES: usize = 1 << 19;
const FEWEST_ROWS: usize = 32;
/// The multiplications that SHAP values may take: a second or two.
const SHAP_WORK: usize = 4_000_000_000;
/// The most columns that are shuffled, and levels that are swept.
const SHUFFLED_COLUMNS: usize = 50;
const LEVELS: usize = 30;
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
    /// The columns among those of `dependence` that hold dates.
    dates: Vec<String>,
    reliability: Option<ReliabilityCurve>,
    notes: Vec<String>,
}

impl Explanation {
    /// Permutation importances, partial dependence and calibration, on rows with targets. They
    /// should be rows that the model was not fitted on.
    ///
    /// The work is bounded: it takes a sample of the rows, the 50 most promising columns and the
    /// 30 commonest levels.
    pub fn of<T: TableTask>(model: &AnyModel<T>, data: &Dataset<'_, T>) -> Result<Self> {
        Self::of_with(model, data, &Context::new())
    }

    /// [`of`](Self::of), which `cx` can stop.
    pub fn of_with<T: TableTask>(
        model: &AnyModel<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (mut this, data) = (Self::default(), data.present_rows()?);
        let rows = |most| {
            data.take_rows(&sample(data.n_rows(), affordable(model, data.features(), most)?))
        };
        let (shuffled, varied) = (rows(SHUFFLED_ROWS)?, rows(VARIED_ROWS)?);
        let columns = this.columns_to_shuffle(model, data.features(), cx)?;
        let permutation = T::permutation_importances(model, &shuffled, columns.clone(), cx);
        this.permutation = this.attempt("permutation importances", permutation)?;
        this.reliability = this.attempt("calibration", T::reliability(model, &data))?.flatten();
        let losses = this.permutation.as_ref().map_or(vec![0.0; columns.len()], Importances::means);
        let chief = largest(&losses, COLUMNS).into_iter().map(|at| columns[at]).collect();
        this.vary(model, chief, |column| column.of_with(model, &varied, cx))
    }

    /// SHAP importances and partial dependence, on rows that need no targets.
    pub fn of_features<T: TableTask>(model: &AnyModel<T>, x: &Features<'_>) -> Result<Self> {
        Self::of_features_with(model, x, &Context::new())
    }

    /// [`of_features`](Self::of_features), which `cx` can stop.
    pub fn of_features_with<T: TableTask>(
        model: &AnyModel<T>,
        x: &Features<'_>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let varied = x.take_rows(&sample(x.n_rows(), affordable(model, x, VARIED_ROWS)?))?;
        let mut this = Self::default();
        this.shap = this.attempt("SHAP values", sampled_shap(model, x, cx))?;
        let sizes = this
            .shap
            .as_ref()
            .map_or(vec![0.0; model.schema().n_columns()], ShapValues::importances);
        this.vary(model, largest(&sizes, COLUMNS), |column| {
            column.of_features_with(model, &varied, cx)
        })
    }

    /// Adds the mean size of each input column's SHAP values, if the model has them.
    pub fn with_shap<T: TableTask>(
        mut self,
        model: &AnyModel<T>,
        x: &Features<'_>,
    ) -> Result<Self> {
        self.shap = self.attempt("SHAP values", sampled_shap(model, x, &Context::new()))?;
        Ok(self)
    }

    /// All columns, or of many those with the greatest gain or SHAP values.
    fn columns_to_shuffle<T: TableTask>(
        &mut self,
        model: &AnyModel<T>,
        x: &Features<'_>,
        cx: &Context<'_>,
    ) -> Result<Vec<usize>> {
        let n_columns = model.schema().n_columns();
        if n_columns <= SHUFFLED_COLUMNS {
            return Ok((0..n_columns).collect());
        }
        let gains = model.diagnostics().importances.filter(|gains| gains.len() == n_columns);
        let (sizes, which) = match gains {
            Some(gains) => (gains.iter().map(|gain| gain.1).collect(), "those with the most gain"),
            None => match sampled_shap(model, x, cx) {
                Ok(shap) => (shap.importances(), "those with the largest SHAP values"),
                Err(_) => (vec![0.0; n_columns], "the first"),
            },
        };
        self.notes
            .push(format!("Of {n_columns} columns, {SHUFFLED_COLUMNS} were shuffled: {which}."));
        Ok(largest(&sizes, SHUFFLED_COLUMNS))
    }

    fn vary<T: TableTask>(
        mut self,
        model: &AnyModel<T>,
        columns: Vec<usize>,
        vary: impl Fn(PartialDependence) -> Result<Dependence>,
    ) -> Result<Self> {
        for column in columns {
            let what = format!("partial dependence on {}", model.schema().describe(column));
            let dependence =
                self.attempt(&what, vary(PartialDependence::new(column).most_levels(LEVELS)))?;
            self.dependence.extend(dependence);
            if model.schema().kind(column) == FeatureKind::Date {
                self.dates.push(model.schema().name(column).into_owned());
            }
        }
        Ok(self)
    }

    /// Turns an explanation that this model or these rows do not have into a note.
    fn attempt<R>(&mut self, what: &str, result: Result<R>) -> Result<Option<R>> {
        match result {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::Unsupported
                        | ErrorKind::Undefined
                        | ErrorKind::Data
                        | ErrorKind::TooLarge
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
            let about = format!(
                "How much {} worsens when a column is shuffled. Whiskers reach one standard deviation \
                 over the shuffles.",
                permutation.metric()
            );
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
            .paragraph("The prediction as one column varies and the others stay. For a category, the commonest \
                 levels are shown, and whiskers span the middle 80% of the rows.");
        for Dependence { column, grid, levels, curves, .. } in &self.dependence {
            // With two classes, the first's curve mirrors the second's.
            for curve in curves.iter().skip(usize::from(curves.len() == 2)).take(OUTPUTS) {
                let individual = Some(curve.individual.view());
                let picture = match levels {
                    Some(levels) => {
                        plot::partial_dependence_by_level(column, levels, &curve.mean, individual)
                    }
                    None if self.dates.contains(column) => {
                        plot::partial_dependence_by_date(column, grid, &curve.mean, individual)
                    }
                    None => plot::partial_dependence(column, grid, &curve.mean, individual),
                };
                let output = match curves.len() {
                    1 => "Prediction".to_owned(),
                    _ => format!("Probability of {}", curve.output),
                };
                page = page.picture(&picture?.titled(format!("{output} against {column}")));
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

/// SHAP values by input column, on as many rows as are quick.
fn sampled_shap<T: TableTask>(
    model: &AnyModel<T>,
    x: &Features<'_>,
    cx: &Context<'_>,
) -> Result<ShapValues> {
    let explainer = Explainer::new(model)?;
    let quick = SHAP_WORK / explainer.work_per_row().max(1);
    ensure!(
        quick >= FEWEST_ROWS / 4,
        TooLarge,
        "these trees would take too long; ask for the values of chosen rows"
    );
    let rows = x.take_rows(&sample(x.n_rows(), affordable(model, x, SHAP_ROWS.min(quick))?))?;
    explainer.values_with(&rows, cx)
}

/// `most` rows, or fewer if each has many values before or after the model's steps.
fn affordable<T: TableTask>(model: &AnyModel<T>, x: &Features<'_>, most: usize) -> Result<usize> {
    let encoded = model.final_input(&model.schema().align(&x.take_rows(&[])?)?)?;
    let dense_width = if encoded.is_sparse() { 0 } else { encoded.n_columns() };
    let width = model.schema().n_columns().max(dense_width) + model.task().class_names().len();
    Ok(most.min((SAMPLED_VALUES / width.max(1)).max(FEWEST_ROWS)))
}

/// The positions of the `count` largest sizes, the largest first.
fn largest(sizes: &[f64], count: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..sizes.len()).collect();
    positions.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    positions.truncate(count);
    positions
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
                let ends = ends.flat_map(|point| [brief(curve.mean[point]), at(point)]);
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
