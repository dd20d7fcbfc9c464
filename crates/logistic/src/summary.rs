//! A maximum-likelihood fit of two classes as statisticians report it.

use std::fmt;

use fitwright_core::text::{TextTable, printable, rounded};
use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, Label, Predict, Result, Task, ensure,
};
use fitwright_numeric::{CoefficientTable, Reference, chi_squared_test, symmetric_eigen};
use ndarray::{Array1, Array2};

use crate::problem::check_hessian;
use crate::training::Training;
use crate::{Logistic, LogisticModel};

/// An eigenvalue of the scaled Hessian below this share of the largest is a dependence.
const DEPENDENT: f64 = 1e-13;

/// The factor by which one unit of a column multiplies the odds of the second class.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct OddsRatio {
    /// The column's name.
    pub name: String,
    /// The exponential of its slope.
    pub ratio: f64,
    /// The lower end of the 95% confidence interval.
    pub lower: f64,
    /// The upper end of the 95% confidence interval.
    pub upper: f64,
}

/// What [`Logistic::summary`] gives. It prints as a report. Weights count as copies of rows.
#[derive(Debug, Clone)]
pub struct LogisticSummary<L> {
    model: LogisticModel<L>,
    table: CoefficientTable,
    null_deviance: f64,
    /// How many coefficients the data determines, and how many of them are slopes.
    rank: usize,
    model_df: usize,
    weight: f64,
}

impl<L: Label> LogisticSummary<L> {
    pub(crate) fn new(settings: &Logistic, data: &Dataset<'_, Classification<L>>) -> Result<Self> {
        let (c, n_classes) = (settings.c, data.classes().len());
        ensure!(
            c == f64::INFINITY,
            Setting,
            "standard errors need a fit without a penalty, but c is {c}; use `Logistic::unpenalized()`"
        );
        ensure!(
            settings.class_weight == ClassWeight::Uniform,
            Setting,
            "standard errors would count the class_weight as more rows; leave it out"
        );
        ensure!(
            n_classes <= 2,
            Unsupported,
            "a summary is for 2 classes, but there are {n_classes}"
        );
        check_hessian(data.n_columns() + 1)?;
        let training = Training::new(settings, data)?;
        let (fitted, optimum) = training.fit(settings, None, &Context::new())?;
        let (problem, model) = (&training.problem, LogisticModel::new(data.signature(), fitted));

        let all: Vec<usize> = (0..problem.n_coefficients()).collect();
        let covariance = Covariance::new(problem.hessian(&optimum, &all)?)?;
        let error = |terms: &[(usize, f64)]| (covariance.variance(terms) / problem.unit).sqrt();
        let mut lines = Vec::new();
        if settings.fit_intercept {
            let row_of_zeros = problem.design.origin.iter().map(|at| -at).chain([1.0]);
            let terms: Vec<_> = row_of_zeros.enumerate().collect();
            lines.push(("intercept".to_owned(), model.intercepts()[0], error(&terms)));
        }
        for (column, &slope) in model.coefficients().iter().enumerate() {
            lines.push((model.schema().name(column).into_owned(), slope, error(&[(column, 1.0)])));
        }
        let rank = covariance.values.iter().filter(|&&value| value > 0.0).count();
        Ok(Self {
            table: CoefficientTable::new(lines, Reference::Normal, 0.95)?,
            null_deviance: 2.0 * problem.unit * problem.point(problem.null_coefficients()).loss,
            rank,
            model_df: rank - usize::from(settings.fit_intercept),
            weight: problem.unit * problem.total_weight(),
            model,
        })
    }

    /// The fitted model.
    pub fn model(&self) -> &LogisticModel<L> {
        &self.model
    }

    /// The intercept and each slope, with standard error, z, p and 95% confidence interval.
    ///
    /// A coefficient that the data does not determine, such as one of a full set of dummies, has
    /// NaN for all but its estimate.
    pub fn coefficients(&self) -> &CoefficientTable {
        &self.table
    }

    /// The odds ratio of each column.
    pub fn odds_ratios(&self) -> Vec<OddsRatio> {
        let rows = self.table.rows();
        let slopes = &rows[rows.len() - self.model.schema().n_columns()..];
        let odds = slopes.iter().map(|row| OddsRatio {
            name: row.name.clone(),
            ratio: row.estimate.exp(),
            lower: row.lower.exp(),
            upper: row.upper.exp(),
        });
        odds.collect()
    }

    /// Minus twice the log likelihood.
    pub fn deviance(&self) -> f64 {
        2.0 * self.model.convergence().objective
    }

    /// The deviance of a model without slopes.
    pub fn null_deviance(&self) -> f64 {
        self.null_deviance
    }

    /// McFadden's pseudo-R²: the share of the null deviance that the slopes remove.
    pub fn pseudo_r_squared(&self) -> f64 {
        1.0 - self.deviance() / self.null_deviance
    }

    /// The p value of the likelihood-ratio test that all slopes are zero, or NaN without any.
    pub fn likelihood_ratio_p_value(&self) -> f64 {
        chi_squared_test((self.null_deviance - self.deviance()).max(0.0), self.model_df)
    }

    /// Akaike's information criterion.
    pub fn aic(&self) -> f64 {
        self.deviance() + 2.0 * self.rank as f64
    }

    /// The Bayesian information criterion.
    pub fn bic(&self) -> f64 {
        self.deviance() + self.weight.ln() * self.rank as f64
    }
}

impl<L: Label> fmt::Display for LogisticSummary<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] =
            [0, 1].map(|class| printable(&self.model.task().class_names()[class]));
        writeln!(f, "log odds of {second} against {first}\n{}\n", self.table)?;
        let mut odds = TextTable::new(["", "odds ratio", "95% lower", "95% upper"]);
        for OddsRatio { name, ratio, lower, upper } in self.odds_ratios() {
            odds.push([name].into_iter().chain([ratio, lower, upper].map(rounded)));
        }
        let [deviance, null, r_squared, p, aic, bic] = [
            self.deviance(),
            self.null_deviance,
            self.pseudo_r_squared(),
            self.likelihood_ratio_p_value(),
            self.aic(),
            self.bic(),
        ]
        .map(rounded);
        writeln!(f, "{odds}\n\ndeviance {deviance}, null {null}, likelihood-ratio p {p}")?;
        write!(f, "pseudo-R² {r_squared}, AIC {aic}, BIC {bic}")
    }
}

/// The inverse of a Hessian, in the directions that the data determines.
struct Covariance {
    /// What gives each coefficient a curvature of 1.
    scales: Array1<f64>,
    /// The eigenvalues after scaling, with 0 for each dependence.
    values: Vec<f64>,
    vectors: Array2<f64>,
}

impl Covariance {
    fn new(mut hessian: Array2<f64>) -> Result<Self> {
        let scales = hessian.diag().mapv(|cell| if cell > 0.0 { cell.sqrt().recip() } else { 1.0 });
        hessian.indexed_iter_mut().for_each(|((a, b), cell)| *cell *= scales[a] * scales[b]);
        let (mut values, vectors) = symmetric_eigen(hessian.view())?;
        let least = DEPENDENT * values[values.len() - 1];
        values.iter_mut().filter(|value| **value <= least).for_each(|value| *value = 0.0);
        Ok(Self { scales, values, vectors })
    }

    /// The variance of a sum of coefficients with these factors, or NaN if it is not determined.
    fn variance(&self, terms: &[(usize, f64)]) -> f64 {
        let mut parts = Array1::<f64>::zeros(self.values.len());
        for &(coefficient, factor) in terms {
            parts.scaled_add(factor * self.scales[coefficient], &self.vectors.row(coefficient));
        }
        let negligible = 1e-12 * parts.dot(&parts);
        let of_part = |(part, &value): (&f64, &f64)| match value {
            0.0 if part * part <= negligible => 0.0,
            0.0 => f64::NAN,
            _ => part * part / value,
        };
        parts.iter().zip(&self.values).map(of_part).sum()
    }
}
