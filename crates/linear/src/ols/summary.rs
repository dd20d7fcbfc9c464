//! A least-squares fit as statisticians report it.

use std::fmt;

use fitwright_core::text::rounded;
use fitwright_core::{Context, Interval, IntoFeatures, Predict, Result, ensure};
use fitwright_numeric::{CoefficientTable, Reference, Subset, f_test};
use ndarray::Array2;

use super::covariance::{Covariance, StandardErrors};
use crate::LinearModel;
use crate::least_squares::{BENIGN, LeastSquares, residual_squares};
use crate::problem::{Problem, checked_moments};
use crate::settings::Frame;

/// What [`Ols::summary`](crate::Ols::summary) gives. It prints as a report.
#[derive(Debug, Clone)]
pub struct OlsSummary {
    model: LinearModel,
    table: CoefficientTable,
    covariance: Covariance,
    errors: StandardErrors,
    rank: usize,
    residual_df: f64,
    residual_squares: f64,
    total_squares: f64,
    f_statistic: f64,
}

impl OlsSummary {
    pub(super) fn new(subset: Subset<'_>, frame: Frame, errors: StandardErrors) -> Result<Self> {
        let (schema, cx) = (subset.x.schema(), Context::new());
        let problem = Problem::tall(schema, Some(subset), checked_moments(&subset)?, frame);
        problem.check_range()?;
        let solver = LeastSquares::new(&problem, &cx);
        let basis = solver.basis(0.0, BENIGN)?;
        let fit = solver.solve_on(&basis, 0.0, 0.0)?;

        let (rank, weight) = (basis.columns().len(), problem.spread.weight);
        let fitted = rank + usize::from(frame.fit_intercept);
        let (residual_df, n_rows) = (weight - fitted as f64, problem.spread.n_rows);
        ensure!(
            n_rows > fitted,
            Undefined,
            "standard errors need more rows than the {fitted} fitted coefficients, but there are {n_rows}"
        );
        ensure!(
            residual_df > 0.0,
            Undefined,
            "weights count as copies of rows, and their sum {weight} does not exceed the {fitted} \
             fitted coefficients; scale them to sum to the number of rows"
        );
        let residual_squares = residual_squares(&problem, &subset, &fit);
        let classical = Covariance::classical(&problem, &basis, residual_squares / residual_df);
        let covariance = match errors {
            StandardErrors::Classical => classical,
            StandardErrors::Hc0 => classical.robust(&problem, &subset, &fit, (1.0, 0))?,
            StandardErrors::Hc1 => {
                classical.robust(&problem, &subset, &fit, (weight / residual_df, 0))?
            }
            StandardErrors::Hc2 => classical.robust(&problem, &subset, &fit, (1.0, 1))?,
            StandardErrors::Hc3 => classical.robust(&problem, &subset, &fit, (1.0, 2))?,
        };

        let model = LinearModel::fitted(schema, &fit, None, None);
        let (slopes_known, intercept_known) = basis.identified(&problem);
        let error = |known: bool, variance: f64| if known { variance.sqrt() } else { f64::NAN };
        let mut lines = Vec::new();
        if frame.fit_intercept {
            let variance =
                covariance.fitted_variances(Array2::zeros((1, schema.n_columns())).view())[0];
            lines.push(("intercept".to_owned(), fit.intercept, error(intercept_known, variance)));
        }
        let variances = covariance.slope_variances();
        for (j, (name, slope)) in model.named_coefficients().enumerate() {
            lines.push((name.into_owned(), slope, error(slopes_known[j], variances[j])));
        }
        Ok(Self {
            table: CoefficientTable::new(lines, Reference::StudentT(residual_df), 0.95)?,
            f_statistic: covariance.f_statistic(&basis),
            total_squares: problem.target_squares(),
            model,
            covariance,
            errors,
            rank,
            residual_df,
            residual_squares,
        })
    }

    /// The fitted model.
    pub fn model(&self) -> &LinearModel {
        &self.model
    }

    /// The intercept and each slope, with standard error, t, p and 95% confidence interval.
    ///
    /// A coefficient that the data does not determine, such as one of a full set of dummies, has
    /// NaN for all but its estimate.
    pub fn coefficients(&self) -> &CoefficientTable {
        &self.table
    }

    /// The share of the target's variance that is explained, or of its sum of squares if there is
    /// no intercept. It is NaN if there is nothing to explain.
    pub fn r_squared(&self) -> f64 {
        1.0 - self.residual_squares / self.total_squares
    }

    /// R² with each sum of squares divided by its degrees of freedom.
    pub fn adjusted_r_squared(&self) -> f64 {
        1.0 - (1.0 - self.r_squared()) * (self.residual_df + self.rank as f64) / self.residual_df
    }

    /// The estimated standard deviation of the noise.
    pub fn residual_deviation(&self) -> f64 {
        (self.residual_squares / self.residual_df).sqrt()
    }

    /// The total weight less the number of independent coefficients.
    pub fn residual_df(&self) -> f64 {
        self.residual_df
    }

    /// The F statistic for all slopes being zero. With robust standard errors it is Wald's.
    pub fn f_statistic(&self) -> f64 {
        self.f_statistic
    }

    /// The p value of the [`f_statistic`](Self::f_statistic).
    pub fn f_p_value(&self) -> f64 {
        f_test(self.f_statistic, self.rank as f64, self.residual_df)
    }

    /// For each row, the interval that holds its expected target with this confidence.
    pub fn confidence_intervals<'x>(
        &self,
        x: impl IntoFeatures<'x>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        self.intervals(&x.into_aligned(self.model.schema())?, level, 0.0)
    }

    /// For each row, the interval that holds a new target with this confidence. It takes the
    /// noise to be normal with one variance, whatever the kind of standard errors.
    pub fn prediction_intervals<'x>(
        &self,
        x: impl IntoFeatures<'x>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        let noise = self.residual_squares / self.residual_df;
        self.intervals(&x.into_aligned(self.model.schema())?, level, noise)
    }

    fn intervals(
        &self,
        x: &fitwright_core::Features<'_>,
        level: f64,
        noise: f64,
    ) -> Result<Vec<Interval>> {
        const BLOCK: usize = 256;
        let critical = Reference::StudentT(self.residual_df).critical_value(level)?;
        let (subset, mut buffer, mut intervals) = (Subset::new(x), Vec::new(), Vec::new());
        for predictions in self.model.compute(x)?.chunks(BLOCK) {
            let rows =
                subset.block(intervals.len()..intervals.len() + predictions.len(), &mut buffer);
            for (&prediction, variance) in
                predictions.iter().zip(self.covariance.fitted_variances(rows))
            {
                let reach = critical * (variance + noise).sqrt();
                intervals.push(Interval {
                    prediction,
                    lower: prediction - reach,
                    upper: prediction + reach,
                });
            }
        }
        Ok(intervals)
    }
}

impl fmt::Display for OlsSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rank, df) = (self.rank, self.residual_df);
        writeln!(f, "{}\n", self.table)?;
        writeln!(f, "standard errors: {}", format!("{:?}", self.errors).to_lowercase())?;
        writeln!(
            f,
            "residual deviation {} on {df} degrees of freedom",
            rounded(self.residual_deviation())
        )?;
        writeln!(
            f,
            "R² {}, adjusted {}",
            rounded(self.r_squared()),
            rounded(self.adjusted_r_squared())
        )?;
        let (statistic, p) = (rounded(self.f_statistic), rounded(self.f_p_value()));
        write!(f, "F {statistic} on {rank} and {df} degrees of freedom, p {p}")
    }
}
