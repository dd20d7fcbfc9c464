//! An unpenalised fit as statisticians report it.

mod compute;
mod covariance;
mod design;
mod errors;
mod likelihood;
mod report;
mod working;

pub(crate) use covariance::Covariance;
use design::Design;
pub use errors::StandardErrors;
use fitwright_core::view::ModelRef;
use fitwright_core::{Context, Dataset, Link, Predict, Result};
use fitwright_numeric::{CoefficientTable, chi_squared_test, f_test};
use fitwright_objective::Family;
use serde::Serialize;

/// The factor by which one unit of a column multiplies the mean, or under a logit link the odds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ratio {
    /// The column's name.
    pub name: String,
    /// The exponential of its slope.
    pub ratio: f64,
    /// The lower end of the 95% confidence interval.
    pub lower: f64,
    /// The upper end of the 95% confidence interval.
    pub upper: f64,
}

/// Wald's test that all coefficients of one term are zero.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JointTest {
    /// The input column, or for an interaction the columns, as in `region:age`.
    pub name: String,
    /// The number of coefficients that are tested.
    pub df: usize,
    /// χ² in a family whose dispersion is 1, and otherwise F. It is NaN with too few clusters.
    pub statistic: f64,
    /// The chance of a statistic at least this large.
    pub p_value: f64,
}

/// The estimates of least squares, logistic regression or a GLM, with standard errors, tests and
/// measures of fit. It prints as a report, in which a precision such as `{:.50}` limits the rows of
/// each table, and it serialises as an object.
///
/// A weight of k counts as k copies of a row. If your weights are precisions instead, scale them
/// to sum to the number of rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    table: CoefficientTable,
    joint_tests: Vec<JointTest>,
    /// The test of all slopes.
    overall: JointTest,
    family: Family,
    link: Link,
    classes: Option<[String; 2]>,
    has_intercept: bool,
    errors: StandardErrors,
    n_clusters: Option<usize>,
    /// The rows whose predictions go to exactly 0 or 1.
    n_diverging: usize,
    /// The levels that have only such rows.
    diverging_levels: Vec<String>,
    /// The number of independent slopes.
    rank: usize,
    weight: f64,
    residual_df: f64,
    /// Pearson's χ².
    pearson: f64,
    dispersion: f64,
    deviance: f64,
    null_deviance: f64,
    log_likelihood: f64,
}

impl Summary {
    /// The summary of a model on the rows that it was fitted on. The model may be inside a pipeline
    /// or wrapper, whose steps count as fixed.
    ///
    /// # Errors
    /// If the model has a penalty, is not the best fit of these rows, or leaves no degrees of
    /// freedom to estimate its dispersion.
    pub fn of<M: Predict>(
        model: &M,
        data: &Dataset<'_, M::Task>,
        errors: StandardErrors,
    ) -> Result<Self> {
        Self::of_with(model, data, errors, &Context::new())
    }

    /// [`of`](Self::of), which `cx` can stop.
    pub fn of_with<M: Predict>(
        model: &M,
        data: &Dataset<'_, M::Task>,
        errors: StandardErrors,
        cx: &Context<'_>,
    ) -> Result<Self> {
        Ok(Self::with_covariance(model, data, errors, cx)?.0)
    }

    pub(crate) fn with_covariance<M: Predict>(
        model: &M,
        data: &Dataset<'_, M::Task>,
        errors: StandardErrors,
        cx: &Context<'_>,
    ) -> Result<(Self, Covariance)> {
        let model = ModelRef::new(model);
        let (summary, covariance) = compute::summarise(&Design::new(model, data)?, errors, cx)?;
        let classes = model.class_names().first_chunk().cloned();
        Ok((Self { classes, ..summary }, covariance))
    }

    /// The intercept and each slope, with standard error, t or z, p and 95% confidence interval.
    ///
    /// A coefficient that the data does not determine, such as one of a full set of dummies or
    /// that of a level with no events, has NaN for all but its estimate.
    pub fn coefficients(&self) -> &CoefficientTable {
        &self.table
    }

    /// The ratio of each column under a log or logit link. Other links give none.
    pub fn ratios(&self) -> Vec<Ratio> {
        let slopes = self.table.rows().iter().skip(usize::from(self.has_intercept));
        let ratios =
            slopes.filter(|_| matches!(self.link, Link::Log | Link::Logit)).map(|row| Ratio {
                name: row.name.clone(),
                ratio: row.estimate.exp(),
                lower: row.lower.exp(),
                upper: row.upper.exp(),
            });
        ratios.collect()
    }

    /// The [`ratios`](Self::ratios) if they are of odds, as under a logit link.
    pub fn odds_ratios(&self) -> Vec<Ratio> {
        if self.link == Link::Logit { self.ratios() } else { Vec::new() }
    }

    /// A test for each category, and for each other term that has several columns.
    pub fn joint_tests(&self) -> &[JointTest] {
        &self.joint_tests
    }

    /// The kind of standard errors.
    pub fn errors(&self) -> StandardErrors {
        self.errors
    }

    /// The factor of the family's variance function: 1 for the binomial, Poisson and negative
    /// binomial families, and otherwise the [`pearson_dispersion`](Self::pearson_dispersion).
    pub fn dispersion(&self) -> f64 {
        self.dispersion
    }

    /// Pearson's χ² over the residual degrees of freedom. Well above 1, counts are overdispersed.
    pub fn pearson_dispersion(&self) -> f64 {
        self.pearson / self.residual_df
    }

    /// The root of the dispersion: in least squares, the standard deviation of the noise.
    pub fn residual_deviation(&self) -> f64 {
        self.dispersion.sqrt()
    }

    /// The total weight less the number of independent coefficients.
    pub fn residual_df(&self) -> f64 {
        self.residual_df
    }

    /// The summed, weighted deviance: in least squares, the sum of squared residuals.
    pub fn deviance(&self) -> f64 {
        self.deviance
    }

    /// The deviance of a model with the same offsets and no slopes.
    pub fn null_deviance(&self) -> f64 {
        self.null_deviance
    }

    /// The share of the null deviance that the slopes remove. In least squares that is the share
    /// of the variance, or with no intercept of the sum of squares.
    pub fn r_squared(&self) -> f64 {
        1.0 - self.deviance / self.null_deviance
    }

    /// [`r_squared`](Self::r_squared), which for two classes is McFadden's pseudo-R².
    pub fn pseudo_r_squared(&self) -> f64 {
        self.r_squared()
    }

    /// R² with each deviance divided by its degrees of freedom.
    pub fn adjusted_r_squared(&self) -> f64 {
        1.0 - (1.0 - self.r_squared()) * (self.residual_df + self.rank as f64) / self.residual_df
    }

    /// Wald's statistic for all slopes being zero, over their number.
    pub fn f_statistic(&self) -> f64 {
        let JointTest { statistic, df, .. } = self.overall;
        if self.family.has_unit_dispersion() { statistic / df as f64 } else { statistic }
    }

    /// The p value of the [`f_statistic`](Self::f_statistic).
    pub fn f_p_value(&self) -> f64 {
        self.overall.p_value
    }

    /// The p value of the likelihood-ratio test that all slopes are zero, or NaN without any. With
    /// an estimated dispersion it is the F test of the analysis of deviance.
    pub fn likelihood_ratio_p_value(&self) -> f64 {
        let statistic = (self.null_deviance - self.deviance).max(0.0) / self.dispersion;
        match self.family.has_unit_dispersion() {
            true => chi_squared_test(statistic, self.rank),
            false => f_test(statistic / self.rank as f64, self.rank as f64, self.residual_df),
        }
    }

    /// The log likelihood. It is NaN for a Tweedie power above 2, unless that is 3.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// Akaike's information criterion. As in statsmodels, a dispersion is not counted as a parameter.
    pub fn aic(&self) -> f64 {
        2.0 * (self.weight - self.residual_df - self.log_likelihood)
    }

    /// The Bayesian information criterion.
    pub fn bic(&self) -> f64 {
        self.weight.ln() * (self.weight - self.residual_df) - 2.0 * self.log_likelihood
    }
}
