//! Tests and confidence intervals for estimates with standard errors.

use std::fmt;

use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{Result, ensure};
use serde::Serialize;

/// The distribution of an estimate divided by its standard error, if the true value is zero.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Reference {
    /// The standard normal.
    Normal,
    /// Student's t with these degrees of freedom, which are positive.
    StudentT(f64),
}

impl Reference {
    /// The chance of a statistic at least this far from zero, on either side.
    pub fn p_value(self, statistic: f64) -> f64 {
        match self {
            _ if statistic.is_nan() => f64::NAN,
            // Beyond this the incomplete beta function is further from t than the normal is.
            Self::StudentT(df) if df < 1e8 => f_test(statistic * statistic, 1.0, df),
            _ => libm::erfc(statistic.abs() / std::f64::consts::SQRT_2),
        }
    }

    /// How many standard errors an interval with this confidence reaches to each side.
    pub fn critical_value(self, level: f64) -> Result<f64> {
        ensure!(
            level > 0.0 && level < 1.0,
            Setting,
            "a confidence level lies between 0 and 1, such as 0.95, but this is {level}"
        );
        let (mut low, mut high) = (0.0, 1.0);
        while self.p_value(high) > 1.0 - level {
            (low, high) = (high, 2.0 * high);
        }
        for _ in 0..53 {
            let middle = f64::midpoint(low, high);
            *(if self.p_value(middle) > 1.0 - level { &mut low } else { &mut high }) = middle;
        }
        Ok(high)
    }
}

/// The chance of an F statistic at least this large, or NaN if there is no such test.
pub fn f_test(statistic: f64, model_df: f64, residual_df: f64) -> f64 {
    if !(statistic >= 0.0 && model_df > 0.0 && residual_df > 0.0) {
        return f64::NAN;
    }
    let (a, b, odds) = (residual_df / 2.0, model_df / 2.0, model_df * statistic / residual_df);
    if odds > (b + 1.0) / (a + 1.0) {
        beta_tail(a, b, odds)
    } else {
        1.0 - beta_tail(b, a, odds.recip())
    }
}

/// The regularised incomplete beta function at `x = 1 / (1 + odds)`, for an `x` below the mean.
///
/// Lentz's method evaluates its continued fraction in a few dozen steps, where a series takes a
/// step for every degree of freedom.
fn beta_tail(a: f64, b: f64, odds: f64) -> f64 {
    let x = 1.0 / (1.0 + odds);
    let (mut fraction, mut upper, mut lower) = (1.0, 1.0, 0.0);
    for step in 1..100_000 {
        let m = f64::from(step / 2);
        let term = match step % 2 {
            1 => -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0)),
            _ => m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m)),
        };
        (upper, lower) = (1.0 + term / upper, 1.0 / (1.0 + term * lower));
        fraction *= upper * lower;
        if step % 2 == 1 && (upper * lower - 1.0).abs() < 1e-15 {
            break;
        }
    }
    let log_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    (-a * odds.ln_1p() - b * odds.recip().ln_1p() - log_beta).exp() / (a * fraction)
}

/// The chance of a χ² statistic at least this large, or NaN if there is no such test.
pub fn chi_squared_test(statistic: f64, df: usize) -> f64 {
    if !(statistic >= 0.0 && df > 0) {
        return f64::NAN;
    }
    if statistic == f64::INFINITY {
        return 0.0;
    }
    // The finite series of the upper tail keeps the digits that one minus the lower tail loses.
    let x = (statistic / 2.0).max(f64::MIN_POSITIVE);
    let term = |a: f64| (a * x.ln() - x - libm::lgamma(a + 1.0)).exp();
    let series: f64 = (df % 2..df).step_by(2).map(|twice| term(twice as f64 / 2.0)).sum();
    series + if df % 2 == 1 { libm::erfc(x.sqrt()) } else { 0.0 }
}

/// One line of a [`CoefficientTable`]. All but the estimate is NaN if the data cannot identify it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The column's name, or `intercept`.
    pub name: String,
    /// The fitted value.
    pub estimate: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// The estimate over its standard error: t or z.
    pub statistic: f64,
    /// The two-sided p value for a true value of zero.
    pub p_value: f64,
    /// The lower end of the confidence interval.
    pub lower: f64,
    /// The upper end of the confidence interval.
    pub upper: f64,
}

/// Estimates with their standard errors, tests and confidence intervals. It prints as a table.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CoefficientTable {
    rows: Vec<Coefficient>,
    reference: Reference,
    level: f64,
}

impl CoefficientTable {
    /// The table of these names, estimates and standard errors, with intervals at `level`.
    pub fn new(
        estimates: impl IntoIterator<Item = (String, f64, f64)>,
        reference: Reference,
        level: f64,
    ) -> Result<Self> {
        let reach = reference.critical_value(level)?;
        let line = |(name, estimate, standard_error): (String, f64, f64)| Coefficient {
            name,
            estimate,
            standard_error,
            statistic: estimate / standard_error,
            p_value: reference.p_value(estimate / standard_error),
            lower: estimate - reach * standard_error,
            upper: estimate + reach * standard_error,
        };
        Ok(Self { rows: estimates.into_iter().map(line).collect(), reference, level })
    }

    /// The same table with intervals at another confidence level.
    pub fn at_level(&self, level: f64) -> Result<Self> {
        let rows = self.rows.iter().map(|row| (row.name.clone(), row.estimate, row.standard_error));
        Self::new(rows, self.reference, level)
    }

    /// The lines, in the order of the model.
    pub fn rows(&self) -> &[Coefficient] {
        &self.rows
    }

    /// The last line with this name.
    pub fn get(&self, name: &str) -> Option<&Coefficient> {
        self.rows.iter().rfind(|row| row.name == name)
    }

    /// The distribution that the tests and intervals use.
    pub fn reference(&self) -> Reference {
        self.reference
    }

    /// A row for each line, as it prints.
    pub fn table(&self) -> TextTable {
        let letter = if self.reference == Reference::Normal { "z" } else { "t" };
        let percent = (self.level * 1e6).round() / 1e4;
        let (lower, upper) = (format!("{percent}% lower"), format!("{percent}% upper"));
        let mut table = TextTable::new(["", "estimate", "std. error", letter, "p", &lower, &upper]);
        for row in &self.rows {
            let values = [
                row.estimate,
                row.standard_error,
                row.statistic,
                row.p_value,
                row.lower,
                row.upper,
            ];
            let cells = values.map(|v| if v.is_nan() { "-".to_owned() } else { rounded(v) });
            table.push(std::iter::once(row.name.clone()).chain(cells));
        }
        table
    }
}

impl fmt::Display for CoefficientTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
