//! From a dataset to the solvers' problem, and from their optimum back to the user's terms.

use fitwright_core::{Classification, Context, Dataset, Label, Result, Task, bail, ensure};
use ndarray::Array2;

use crate::Logistic;
use crate::model::Fitted;
use crate::problem::{Point, Problem};
use crate::solver::minimize;

/// More classes than this need two rows each on average. Otherwise the work is quadratic in the rows.
const MANY_CLASSES: usize = 1000;

/// Rows that are ready to be fitted with any penalty.
pub(crate) struct Training<'a> {
    pub(crate) problem: Problem<'a>,
    /// Whether each class has any weight. The problem knows only those that have.
    present: Vec<bool>,
}

impl<'a> Training<'a> {
    pub(crate) fn new<L: Label>(
        settings: &Logistic,
        data: &Dataset<'a, Classification<L>>,
    ) -> Result<Self> {
        let data = settings.class_weight.apply(&data.without_validation())?;
        let present: Vec<bool> = data.class_totals().iter().map(|&total| total > 0.0).collect();
        let classes: Vec<usize> = (0..present.len()).filter(|&class| present[class]).collect();
        if let [only] = classes[..] {
            let only = &data.task().class_names()[only];
            bail!(Data, "{} needs two classes, but there is only one class, `{only}`", crate::NAME);
        }
        let (n_classes, n_rows) = (classes.len(), data.n_rows());
        ensure!(
            n_classes <= MANY_CLASSES.max(n_rows / 2),
            Data,
            "the target has {n_classes} classes in {n_rows} rows, so it looks continuous; \
             fit a regression, or group its values"
        );
        let mut codes = vec![0; present.len()];
        classes.iter().zip(0..).for_each(|(&class, code)| codes[class] = code);
        let (y, weights) = (data.y(), data.weights());
        let problem = Problem::new(data.features(), y, &codes, weights, settings.fit_intercept)?;
        Ok(Self { problem, present })
    }

    /// The fit, and the solver's own view of it. `start` is the latter's coefficients from
    /// another fit.
    pub(crate) fn fit(
        &self,
        settings: &Logistic,
        start: Option<Vec<f64>>,
        cx: &Context<'_>,
    ) -> Result<(Fitted, Point)> {
        let (problem, &Logistic { c, l1_ratio, .. }) = (&self.problem, settings);
        let start = start.unwrap_or_else(|| problem.null_coefficients());
        let penalty = problem.penalty(c, l1_ratio);
        let (optimum, convergence) = minimize(problem, &penalty, start, &settings.options, cx)?;

        // For each row of the model, the output that it shows and by what factor.
        let classes = (0..self.present.len()).filter(|&class| self.present[class]);
        let (n_rows, sources): (usize, Vec<_>) = match (self.present.len(), problem.outputs) {
            (2, _) => (1, vec![(0, (0, 1.0))]),
            (n_classes, 1) => (n_classes, classes.zip([(0, -0.5), (0, 0.5)]).collect()),
            (n_classes, _) => (n_classes, classes.zip((0..).map(|output| (output, 1.0))).collect()),
        };
        let origin = &problem.design.origin;
        let (mut slopes, mut intercepts) =
            (Array2::zeros((n_rows, origin.len())), vec![0.0; n_rows]);
        for &(row, (output, factor)) in &sources {
            // Adding zero turns −0 into 0.
            let of = |column: usize| {
                factor * optimum.coefficients[column * problem.outputs + output] + 0.0
            };
            slopes.row_mut(row).indexed_iter_mut().for_each(|(column, slope)| *slope = of(column));
            let at_origin: f64 = slopes.row(row).iter().zip(origin).map(|(b, x)| b * x).sum();
            intercepts[row] = of(origin.len()) - at_origin;
        }
        if n_rows > 1 {
            let mean = intercepts.iter().sum::<f64>() / sources.len() as f64;
            sources.iter().for_each(|&(row, _)| intercepts[row] -= mean);
        }
        let (c, present) = (c.is_finite().then_some(c), self.present.clone());
        Ok((Fitted { slopes, intercepts, present, c, l1_ratio, convergence }, optimum))
    }
}
