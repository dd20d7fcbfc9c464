//! Each family's valid targets, its variance, and its deviance with the derivatives of that.

use std::hint::select_unpredictable;

use fitwright_core::{Link, Result, Spec, bail};
use fitwright_kernel::{ln, ln_1p};

use crate::derivatives::{bounded_exp, fill, of_one_row};
use crate::{Derivatives, DerivativesMut, Family, log_loss};

/// `y ln(y / mean)`, which tends to 0 as `y` does.
#[inline(always)]
fn log_ratio(y: f64, mean: f64) -> f64 {
    select_unpredictable(y > 0.0, y * ln(y / mean), 0.0)
}

impl Family {
    /// The same distribution without the Tweedie powers 1 and 2, where its formulas divide by zero.
    #[inline(always)]
    fn simplified(self) -> Self {
        match self {
            Self::Tweedie(1.0) => Self::Poisson,
            Self::Tweedie(2.0) => Self::Gamma,
            other => other,
        }
    }

    /// The metric that ranks models as this family's deviance does.
    pub fn metric(self) -> Spec {
        match self {
            Self::Gaussian => Spec::new("rmse"),
            Self::Poisson => Spec::new("poisson-deviance"),
            Self::Gamma => Spec::new("gamma-deviance"),
            Self::Binomial | Self::NegativeBinomial(_) | Self::Tweedie(_) => {
                Spec::new("deviance").with("family", self.to_string())
            }
        }
    }

    /// The name in a sentence, and the targets that the family allows.
    #[inline(always)]
    fn support(self) -> (&'static str, Support) {
        match self {
            Self::Gaussian => ("Gaussian", Support::Finite),
            Self::Binomial => ("binomial", Support::Shares),
            Self::Poisson => ("Poisson", Support::NotNegative),
            Self::NegativeBinomial(_) => ("negative binomial", Support::NotNegative),
            Self::Gamma => ("gamma", Support::Positive),
            Self::Tweedie(..2.0) => ("Tweedie", Support::NotNegative),
            Self::Tweedie(_) => ("Tweedie", Support::Positive),
        }
    }

    /// Whether `y` can be a target.
    #[inline(always)]
    pub fn allows_target(self, y: f64) -> bool {
        self.support().1.contains(y)
    }

    /// Whether `mean` can be a prediction. It is strictly between the least and greatest targets.
    #[inline(always)]
    pub fn allows_mean(self, mean: f64) -> bool {
        match self.support().1 {
            Support::Finite => mean.is_finite(),
            Support::Shares => mean > 0.0 && mean < 1.0,
            Support::NotNegative | Support::Positive => Support::Positive.contains(mean),
        }
    }

    /// Checks the family's own number, and the target of every row that has weight.
    pub fn check_targets(self, y: &[f64], weights: Option<&[f64]>) -> Result<()> {
        self.check()?;
        let (name, support) = self.support();
        let is_present = |row: usize| weights.is_none_or(|weights| weights[row] > 0.0);
        if let Some(row) = (0..y.len()).find(|&row| !support.contains(y[row]) && is_present(row)) {
            let (range, y) = (support.description(), y[row]);
            bail!(
                Data { row: row },
                "the {name} loss needs targets that are {range}, but row {row} has {y}"
            );
        }
        Ok(())
    }

    /// Whether the variance is known from the mean alone, with no dispersion to estimate.
    pub fn has_unit_dispersion(self) -> bool {
        match self {
            Self::Binomial | Self::Poisson | Self::NegativeBinomial(_) => true,
            Self::Gaussian | Self::Gamma | Self::Tweedie(_) => false,
        }
    }

    /// The variance function: the variance of a target with this mean, over the dispersion.
    #[inline(always)]
    pub fn variance(self, mean: f64) -> f64 {
        match self {
            Self::Gaussian => 1.0,
            Self::Binomial => mean * (1.0 - mean),
            Self::Poisson => mean,
            Self::NegativeBinomial(alpha) => mean * (1.0 + alpha * mean),
            Self::Gamma => mean * mean,
            Self::Tweedie(power) => mean.powf(power),
        }
    }

    /// The unit deviance: twice the log likelihood that is lost by predicting `mean` and not `y`.
    /// It is NaN unless the family allows both.
    #[inline(always)]
    pub fn deviance(self, y: f64, mean: f64) -> f64 {
        let half = match self.simplified() {
            Self::Gaussian => (y - mean) * (y - mean) / 2.0,
            Self::Binomial => log_ratio(y, mean) + log_ratio(1.0 - y, 1.0 - mean),
            Self::Poisson => log_ratio(y, mean) - y + mean,
            Self::NegativeBinomial(alpha) => {
                let growth = ln_1p(alpha * y) - ln_1p(alpha * mean);
                log_ratio(y, mean) - (y + alpha.recip()) * growth
            }
            Self::Gamma => y / mean - 1.0 - ln(y / mean),
            Self::Tweedie(power) => {
                let (a, b) = (1.0 - power, 2.0 - power);
                y.powf(b) / (a * b) - y * mean.powf(a) / a + mean.powf(b) / b
            }
        };
        select_unpredictable(self.allows_target(y) & self.allows_mean(mean), 2.0 * half, f64::NAN)
    }

    /// The Fisher information of a row: the hessian that is expected at this score, whatever the
    /// target. Standard errors are computed from it.
    #[inline(always)]
    pub fn information(self, link: Link, score: f64) -> f64 {
        if (self, link) == (Self::Binomial, Link::Logit) {
            return log_loss::binary(true, score).hessian;
        }
        let slope = link.slope(score);
        slope / self.variance(self.mean(link, score)) * slope
    }

    /// The prediction of a score. A probability is kept from rounding to exactly 0 or 1.
    #[inline(always)]
    fn mean(self, link: Link, score: f64) -> f64 {
        let mean = link.prediction(score);
        let is_probability = self == Self::Binomial && link.gives_probabilities();
        if is_probability { mean.clamp(1e-300, 1.0 - f64::EPSILON / 2.0) } else { mean }
    }

    /// Half the deviance of one row, and its derivatives, as [`evaluate`](Self::evaluate) has them.
    #[inline(always)]
    pub fn at(self, link: Link, y: f64, score: f64) -> Derivatives {
        of_one_row(
            #[inline(always)]
            |out| self.evaluate(link, &[y], &[score], out),
        )
    }

    /// Half the deviance of each row, and its derivatives.
    ///
    /// Under the default link the hessian is the second derivative. Under another link, and for a
    /// Tweedie power above 2, that can be negative, so the hessian is the
    /// [`information`](Self::information) instead (Fisher scoring). The loss is NaN where the
    /// score gives a mean that the family does not allow.
    #[inline(always)]
    pub fn evaluate(self, link: Link, y: &[f64], scores: &[f64], out: DerivativesMut<'_>) {
        if link == self.default_link() {
            self.evaluate_with_default_link(y, scores, out);
        } else {
            self.evaluate_by_chain_rule(link, y, scores, out);
        }
    }

    #[inline(always)]
    fn evaluate_by_chain_rule(
        self,
        link: Link,
        y: &[f64],
        scores: &[f64],
        out: DerivativesMut<'_>,
    ) {
        fill!(out, y, scores, |y, score| {
            let (mean, slope) = (self.mean(link, score), link.slope(score));
            let per_error = slope / self.variance(mean);
            let loss = self.deviance(y, mean) / 2.0;
            Derivatives { loss, gradient: (mean - y) * per_error, hessian: slope * per_error }
        });
    }

    /// The formulas are in terms of the score, so that a mean near its limit keeps its digits.
    #[inline(always)]
    pub(crate) fn evaluate_with_default_link(
        self,
        y: &[f64],
        scores: &[f64],
        out: DerivativesMut<'_>,
    ) {
        match self.simplified() {
            Self::Gaussian => fill!(out, y, scores, |y, score| {
                let error = score - y;
                Derivatives { loss: 0.5 * (error * error), gradient: error, hessian: 1.0 }
            }),
            Self::Binomial => fill!(out, y, scores, |y, score| {
                let (no, yes) = (log_loss::binary(false, score), log_loss::binary(true, score));
                let (of_no, of_yes) = (no.loss + ln_or_floor(1.0 - y), yes.loss + ln_or_floor(y));
                Derivatives {
                    loss: (1.0 - y) * of_no + y * of_yes,
                    gradient: (1.0 - y) * no.gradient + y * yes.gradient,
                    hessian: yes.hessian,
                }
            }),
            Self::Poisson => fill!(out, y, scores, |y, score| {
                let mean = bounded_exp(score);
                let loss = y * (ln_or_floor(y) - score) + mean - y;
                Derivatives { loss, gradient: mean - y, hessian: mean }
            }),
            Self::NegativeBinomial(alpha) => fill!(out, y, scores, |y, score| {
                let mean = bounded_exp(score);
                let (growth, share) =
                    (ln_1p(alpha * y) - ln_1p(alpha * mean), (1.0 + alpha * mean).recip());
                Derivatives {
                    loss: y * (ln_or_floor(y) - score) - (y + alpha.recip()) * growth,
                    gradient: (mean - y) * share,
                    hessian: mean * share * (1.0 + alpha * y) * share,
                }
            }),
            Self::Gamma => fill!(out, y, scores, |y, score| {
                let ratio = y * bounded_exp(-score);
                let loss = score - ln_or_floor(y) + ratio - 1.0;
                Derivatives { loss, gradient: 1.0 - ratio, hessian: ratio }
            }),
            Self::Tweedie(power) => fill!(out, y, scores, |y, score| {
                let (a, b) = (1.0 - power, 2.0 - power);
                let (observed, expected) = (y * bounded_exp(a * score), bounded_exp(b * score));
                let saturated = if y > 0.0 { bounded_exp(b * ln_or_floor(y)) } else { 0.0 };
                Derivatives {
                    loss: saturated * (a * b).recip() - observed * a.recip() + expected * b.recip(),
                    gradient: expected - observed,
                    hessian: if b > 0.0 { b * expected - a * observed } else { expected },
                }
            }),
        }
    }
}

/// `ln y`, which is finite at 0 so that `y·ln y` is 0 there.
#[inline(always)]
fn ln_or_floor(y: f64) -> f64 {
    ln(y + f64::MIN_POSITIVE)
}

/// The targets that a family allows.
#[derive(Debug, Clone, Copy)]
enum Support {
    Finite,
    Shares,
    NotNegative,
    Positive,
}

impl Support {
    #[inline(always)]
    fn contains(self, y: f64) -> bool {
        y.is_finite()
            && match self {
                Self::Finite => true,
                Self::Shares => (0.0..=1.0).contains(&y),
                Self::NotNegative => y >= 0.0,
                Self::Positive => y > 0.0,
            }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Finite => "finite",
            Self::Shares => "from 0 to 1",
            Self::NotNegative => "not negative",
            Self::Positive => "positive",
        }
    }
}
