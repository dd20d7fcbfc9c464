//! How predictions change as one column is swept across its range.

use std::fmt;

use fitwright_core::text::{TextTable, rounded};
use fitwright_core::view::ModelRef;
use fitwright_core::{
    ColumnRef, Context, Dataset, Features, IntoFeatures, Predict, Result, Sample, Task, bail,
    check_memory, ensure,
};
use ndarray::{Array1, Array2, Axis};

use crate::varied::Varied;

/// Sets one of a model's own input columns to each value of a grid, in every row, and averages
/// the predictions. For a classifier they are its probabilities, or failing those its decisions.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_inspect::prelude::*;
/// # use fitwright_tree::prelude::*;
/// let data = Dataset::new([[1.0], [2.0], [3.0]], [10.0, 10.0, 40.0])?;
/// let dependence = PartialDependence::new(0).of(&TreeRegressor::new().fit(&data)?, &data)?;
/// assert_eq!(dependence.grid, [1.0, 2.0, 3.0]);
/// assert!((dependence.curves[0].mean[2] - 40.0).abs() < 1e-12);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct PartialDependence {
    column: ColumnRef,
    grid: Option<Grid>,
    individual: usize,
    most_levels: usize,
}

#[derive(Debug, Clone, PartialEq)]
enum Grid {
    Points(usize),
    Values(Vec<f64>),
}

impl PartialDependence {
    /// The dependence on this column. A category is swept over the model's levels.
    pub fn new(column: impl Into<ColumnRef>) -> Self {
        Self { column: column.into(), grid: None, individual: 50, most_levels: usize::MAX }
    }

    /// Sweeps a number over this many evenly spaced values from its 5th to its 95th percentile,
    /// or over its distinct values if there are no more. The default is 30.
    #[must_use]
    pub fn points(self, points: usize) -> Self {
        Self { grid: Some(Grid::Points(points)), ..self }
    }

    /// Sweeps a number over these values instead.
    #[must_use]
    pub fn grid(self, values: impl IntoIterator<Item = f64>) -> Self {
        Self { grid: Some(Grid::Values(values.into_iter().collect())), ..self }
    }

    /// The most rows, evenly spaced, whose own curves are kept. The default is 50. The mean is
    /// always over all rows.
    #[must_use]
    pub fn individual(self, individual: usize) -> Self {
        Self { individual, ..self }
    }

    /// Sweeps a category over at most this many levels, the commonest in the rows. By default it
    /// is swept over all.
    #[must_use]
    pub fn most_levels(self, most_levels: usize) -> Self {
        Self { most_levels, ..self }
    }

    /// The dependence over these rows, with their weights.
    pub fn of<M: Predict>(&self, model: &M, data: &Dataset<'_, M::Task>) -> Result<Dependence> {
        self.of_with(model, data, &Context::new())
    }

    /// [`of`](Self::of), which `cx` can stop.
    pub fn of_with<M: Predict>(
        &self,
        model: &M,
        data: &Dataset<'_, M::Task>,
        cx: &Context<'_>,
    ) -> Result<Dependence> {
        let present = data.without_validation().present_rows()?;
        let x = model.schema().align(present.features())?;
        let mut dependence = self.sweep(model, &x, present.weights(), cx)?;
        let rows: Vec<usize> = (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).collect();
        dependence.rows.iter_mut().for_each(|row| *row = rows[*row]);
        Ok(dependence)
    }

    /// The dependence over rows that have no targets and no weights.
    pub fn of_features<'x>(
        &self,
        model: &impl Predict,
        x: impl IntoFeatures<'x>,
    ) -> Result<Dependence> {
        self.of_features_with(model, x, &Context::new())
    }

    /// [`of_features`](Self::of_features), which `cx` can stop.
    pub fn of_features_with<'x>(
        &self,
        model: &impl Predict,
        x: impl IntoFeatures<'x>,
        cx: &Context<'_>,
    ) -> Result<Dependence> {
        self.sweep(model, &x.into_aligned(model.schema())?, None, cx)
    }

    fn sweep(
        &self,
        model: &impl Predict,
        x: &Features<'_>,
        weights: Option<&[f64]>,
        cx: &Context<'_>,
    ) -> Result<Dependence> {
        let (schema, n_rows) = (model.schema(), x.n_rows());
        ensure!(n_rows > 0, Shape, "the data has 0 rows");
        let column = schema.position(self.column.clone())?;
        let levels = schema.levels(column).map(|levels| levels.names());
        let grid = self.values(x.column(column)?, weights, levels.as_deref());
        let grid = grid.map_err(|error| error.within(schema.describe(column)))?;

        let (names, kept) = (output_names(model.task()), self.individual.min(n_rows));
        check_memory::<f64>("the individual curves", &[names.len(), kept, grid.len()])?;
        let rows: Vec<usize> = (0..kept).map(|at| at * n_rows / kept).collect();
        let blank = |output| DependenceCurve {
            output,
            mean: Vec::new(),
            individual: Array2::zeros((kept, grid.len())),
        };
        let mut curves: Vec<_> = names.into_iter().map(blank).collect();
        let mut shares = weights.map_or_else(|| Array1::ones(n_rows), |w| w.to_vec().into());
        shares /= shares.sum();
        let mut varied = Varied::new(x)?;
        for (point, &value) in grid.iter().enumerate() {
            cx.check()?;
            let predicted = ModelRef::new(model).outputs(&varied.with(column, |_| value)?)?;
            for (curve, predicted) in curves.iter_mut().zip(predicted.columns()) {
                curve.mean.push(predicted.dot(&shares));
                curve.individual.column_mut(point).assign(&predicted.select(Axis(0), &rows));
            }
        }
        let levels =
            levels.map(|all| grid.iter().map(|&code| all[code as usize].clone()).collect());
        Ok(Dependence { column: schema.name(column).into_owned(), grid, levels, rows, curves })
    }

    fn values(
        &self,
        column: Vec<f64>,
        weights: Option<&[f64]>,
        levels: Option<&[String]>,
    ) -> Result<Vec<f64>> {
        let grid = match (levels, &self.grid) {
            (Some(levels), grid) => {
                ensure!(
                    grid.is_none(),
                    Setting("grid"),
                    "a category takes neither points nor a grid"
                );
                commonest(&column, weights, levels.len(), self.most_levels)
            }
            (None, Some(Grid::Values(values))) => {
                let are_finite = values.iter().all(|value| value.is_finite());
                ensure!(are_finite, Setting("grid"), "grid must be finite, but is {values:?}");
                values.clone()
            }
            (None, Some(Grid::Points(points))) => spaced(column, weights, *points)?,
            (None, None) => spaced(column, weights, 30)?,
        };
        ensure!(!grid.is_empty(), Undefined, "there are no values to sweep over");
        Ok(grid)
    }
}

/// The codes of the heaviest levels, in ascending order.
fn commonest(column: &[f64], weights: Option<&[f64]>, n_levels: usize, most: usize) -> Vec<f64> {
    let mut totals = vec![0.0; n_levels];
    for (row, &code) in column.iter().enumerate().filter(|(_, code)| **code < n_levels as f64) {
        totals[code as usize] += weights.map_or(1.0, |weights| weights[row]);
    }
    let mut codes: Vec<usize> = (0..n_levels).collect();
    codes.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    codes.truncate(most);
    codes.sort_unstable();
    codes.into_iter().map(|code| code as f64).collect()
}

fn spaced(mut column: Vec<f64>, weights: Option<&[f64]>, points: usize) -> Result<Vec<f64>> {
    ensure!(points >= 2, Setting("points"), "points must be at least 2, but is {points}");
    column.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
    let mut distinct: Vec<f64> = column.iter().copied().filter(|value| !value.is_nan()).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    if distinct.len() <= points {
        return Ok(distinct);
    }
    let mut sample = Sample::new(column, weights);
    // A column that is nearly always the same has its variety in the tails.
    let inner = sample.quantile(0.05).zip(sample.quantile(0.95)).filter(|(low, high)| low < high);
    let (low, high) = inner.unwrap_or((distinct[0], distinct[distinct.len() - 1]));
    let shares = (0..points).map(|point| point as f64 / (points - 1) as f64);
    Ok(shares.map(|share| low * (1.0 - share) + high * share).collect())
}

/// What [`PartialDependence`] found. It prints the mean curves.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Dependence {
    /// The name of the column.
    pub column: String,
    /// The values that the column was set to; for a category, the codes of its levels.
    pub grid: Vec<f64>,
    /// The names of those levels, if the column is a category.
    pub levels: Option<Vec<String>>,
    /// The rows whose own curves were kept.
    pub rows: Vec<usize>,
    /// One for a regressor, and one for each class of a classifier.
    pub curves: Vec<DependenceCurve>,
}

impl Dependence {
    /// The curve of the class with this name.
    pub fn for_class(&self, class: &str) -> Result<&DependenceCurve> {
        match self.curves.iter().find(|curve| curve.output == class) {
            Some(curve) => Ok(curve),
            None => {
                let known: Vec<_> =
                    self.curves.iter().map(|curve| &curve.output).take(20).collect();
                bail!(Setting, "there is no class `{class}` among the outputs {known:?}")
            }
        }
    }
}

/// How one output of a model depends on a column.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DependenceCurve {
    /// `prediction`, or the name of a class.
    pub output: String,
    /// The mean over the rows at each value of the grid.
    pub mean: Vec<f64>,
    /// A row for each of [`Dependence::rows`], and a column for each value of the grid.
    pub individual: Array2<f64>,
}

impl fmt::Display for Dependence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outputs = self.curves.iter().map(|curve| &curve.output);
        let mut table = TextTable::new([&self.column].into_iter().chain(outputs));
        for (point, &value) in self.grid.iter().enumerate() {
            let level = self.levels.as_ref().and_then(|levels| levels.get(point).cloned());
            let means = self.curves.iter().filter_map(|curve| curve.mean.get(point));
            let first = level.unwrap_or_else(|| rounded(value));
            table.push([first].into_iter().chain(means.copied().map(rounded)));
        }
        table.fmt(f)
    }
}

/// `prediction`, or the name of each class.
fn output_names(task: &impl Task) -> Vec<String> {
    match task.class_names() {
        [] => vec!["prediction".to_owned()],
        classes => classes.to_vec(),
    }
}
