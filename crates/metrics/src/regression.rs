//! Metrics of predicted numbers.

use fitwright_core::metric::Values;
use fitwright_core::{Float, Result, Sample, Sequence, bail, ensure};
use fitwright_objective::Family;

use crate::rows::Rows;
use crate::{Truth, metric};

macro_rules! of_values {
    ($($(#[$doc:meta])* $function:ident, $type:ident, $direction:ident, $pooling:ident;)*) => {$(
        $(#[$doc])*
        pub fn $function<'a>(
            truth: impl Truth<'a, Item: Float>,
            predicted: impl Sequence<'a, Item: Float>,
        ) -> Result<f64> {
            measure(truth, predicted, |pairs| pairs.$function())
        }

        metric!($type, Values, $direction, $pooling, |_| stringify!($function), |rows| Pairs::of(rows)?.$function());
    )*};
}

of_values! {
    /// The mean squared error.
    mse, Mse, Minimize, Mean;
    /// The root of the mean squared error.
    rmse, Rmse, Minimize, Mean;
    /// The mean absolute error.
    mae, Mae, Minimize, Mean;
    /// The median of the absolute errors.
    median_absolute_error, MedianAbsoluteError, Minimize, Rows;
    /// The mean of `|y − p| / |y|`, as a fraction: 0.05 is 5%. It is undefined if a truth is 0.
    mape, Mape, Minimize, Mean;
    /// R², `1 − MSE / Var(y)`. It is undefined if the truth is constant.
    r2, R2, Maximize, Summary;
    /// `1 − Var(y − p) / Var(y)`: R² that forgives a constant bias. It is undefined if the truth
    /// is constant.
    explained_variance, ExplainedVariance, Maximize, Summary;
    /// The mean of `2 (y ln(y/p) − y + p)`. It is undefined unless `y ≥ 0` and `p > 0`.
    poisson_deviance, PoissonDeviance, Minimize, Mean;
    /// The mean of `2 (ln(p/y) + y/p − 1)`. It is undefined unless `y > 0` and `p > 0`.
    gamma_deviance, GammaDeviance, Minimize, Mean;
}

/// [`mse`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mse;

/// [`rmse`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rmse;

/// [`mae`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mae;

/// [`median_absolute_error`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MedianAbsoluteError;

/// [`mape`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mape;

/// [`r2`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct R2;

/// [`explained_variance`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ExplainedVariance;

/// [`poisson_deviance`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PoissonDeviance;

/// [`gamma_deviance`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct GammaDeviance;

/// The loss of a predicted `quantile` q: the mean of `q (y − p)` where the prediction is too low,
/// and `(1 − q) (p − y)` where it is too high.
pub fn pinball_loss<'a>(
    truth: impl Truth<'a, Item: Float>,
    predicted: impl Sequence<'a, Item: Float>,
    quantile: f64,
) -> Result<f64> {
    measure(truth, predicted, |pairs| pairs.pinball_loss(quantile))
}

/// [`pinball_loss`] at this quantile, as a metric of a model.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PinballLoss(pub f64);

impl Default for PinballLoss {
    fn default() -> Self {
        Self(0.5)
    }
}

metric!(PinballLoss, Values, Minimize, Mean, |Self(q)| format!("pinball_loss_{q}"), |rows| {
    Pairs::of(rows)?.pinball_loss(*q)
});

/// The mean [unit deviance](Family::deviance) of a `family`. It is undefined for a truth or a
/// prediction that the family does not allow.
pub fn deviance<'a>(
    truth: impl Truth<'a, Item: Float>,
    predicted: impl Sequence<'a, Item: Float>,
    family: Family,
) -> Result<f64> {
    measure(truth, predicted, |pairs| pairs.deviance(family))
}

/// [`deviance`] of this family, as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Deviance(pub Family);

metric!(Deviance, Values, Minimize, Mean, |Self(family)| deviance_name(*family), |rows| {
    Pairs::of(rows)?.deviance(*family)
});

/// Such as `deviance_tweedie_1.5`.
fn deviance_name(family: Family) -> String {
    format!("deviance_{family}").replace(':', "_")
}

fn measure<'a>(
    truth: impl Truth<'a, Item: Float>,
    predicted: impl Sequence<'a, Item: Float>,
    metric: impl FnOnce(Pairs<'_>) -> Result<f64>,
) -> Result<f64> {
    let ((truth, weights), predicted) = (truth.into_parts(), predicted.into_buffer());
    metric(Pairs::new(&Float::widen(&truth), &Float::widen(&predicted), weights.as_deref())?)
}

struct Pairs<'a> {
    truth: &'a [f64],
    predicted: &'a [f64],
    rows: Rows<'a>,
}

impl<'a> Pairs<'a> {
    fn new(truth: &'a [f64], predicted: &'a [f64], weights: Option<&'a [f64]>) -> Result<Self> {
        Ok(Self { truth, predicted, rows: Rows::new(truth.len(), predicted.len(), weights)? })
    }

    fn of(values: &'a Values) -> Result<Self> {
        Self::new(&values.truth, &values.predicted, values.weights.as_deref())
    }

    fn mse(&self) -> Result<f64> {
        self.mean("the squared error", |y, p| (y - p) * (y - p))
    }

    fn rmse(&self) -> Result<f64> {
        self.mse().map(f64::sqrt)
    }

    fn mae(&self) -> Result<f64> {
        self.mean("the absolute error", |y, p| (y - p).abs())
    }

    fn median_absolute_error(&self) -> Result<f64> {
        // The mean finds any value that is not finite, which a median would pass over.
        let mean = self.mae()?;
        let errors = self.truth.iter().zip(self.predicted).map(|(y, p)| (y - p).abs());
        Ok(Sample::new(errors.collect(), self.rows.weights).median().unwrap_or(mean))
    }

    fn mape(&self) -> Result<f64> {
        self.mean("the percentage error", |y, p| ((y - p) / y).abs())
    }

    fn r2(&self) -> Result<f64> {
        self.share_explained("R²", self.mse()?)
    }

    fn explained_variance(&self) -> Result<f64> {
        // As for the median: a NaN would spoil the centre, and with it every row's term.
        self.mae()?;
        self.share_explained("explained variance", self.variance(|y, p| y - p)?)
    }

    fn poisson_deviance(&self) -> Result<f64> {
        self.mean(
            "Poisson deviance",
            #[inline(always)]
            |y, p| Family::Poisson.deviance(y, p),
        )
    }

    fn gamma_deviance(&self) -> Result<f64> {
        self.mean(
            "gamma deviance",
            #[inline(always)]
            |y, p| Family::Gamma.deviance(y, p),
        )
    }

    fn deviance(&self, family: Family) -> Result<f64> {
        family.check().map_err(|error| error.about_setting("family"))?;
        self.mean(
            "the deviance",
            #[inline(always)]
            |y, p| family.deviance(y, p),
        )
    }

    fn pinball_loss(&self, q: f64) -> Result<f64> {
        ensure!(
            (0.0..=1.0).contains(&q),
            Setting("quantile"),
            "quantile must be from 0 to 1, but is {q}"
        );
        self.mean("pinball loss", |y, p| (y - p) * if y > p { q } else { q - 1.0 })
    }

    fn share_explained(&self, name: &str, unexplained: f64) -> Result<f64> {
        let variance = self.variance(|y, _| y)?;
        ensure!(variance > 0.0, Undefined, "{name} is undefined where the truth is constant");
        Ok(1.0 - unexplained / variance)
    }

    fn variance(&self, term: impl Fn(f64, f64) -> f64 + Sync) -> Result<f64> {
        let centre = self.rows.centre(self.truth, self.predicted, &term);
        self.mean("the variance", |y, p| (term(y, p) - centre).powi(2))
    }

    /// The mean of a loss that is not finite outside its domain. Only then are the rows searched
    /// for the cause.
    #[expect(clippy::redundant_closure, reason = "a call through `&loss` is not always inlined")]
    fn mean(&self, name: &str, loss: impl Fn(f64, f64) -> f64 + Sync) -> Result<f64> {
        let mean = self.rows.mean(
            self.truth,
            self.predicted,
            #[inline(always)]
            |y, p| loss(y, p),
        );
        if mean.is_finite() {
            return Ok(mean);
        }
        for row in self.rows.present() {
            let (y, p) = (self.truth[row], self.predicted[row]);
            ensure!(y.is_finite(), Data, "the truth must be finite, but is {y} in row {row}");
            ensure!(p.is_finite(), Data, "predictions must be finite, but row {row} has {p}");
            ensure!(
                loss(y, p).is_finite(),
                Undefined,
                "{name} is undefined in row {row}, where the truth is {y:?} and the prediction {p:?}"
            );
        }
        bail!(Undefined, "{name} is too large to sum; scale the values or weights down")
    }
}
