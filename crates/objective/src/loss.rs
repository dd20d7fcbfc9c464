//! The losses of a predicted number. All that differs between them is in this file, and every
//! match is exhaustive, so the compiler lists what a new one must define.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use fitwright_core::{Error, Link, Result, Spec, bail, ensure};

use crate::derivatives::{fill, of_one_row};
use crate::{Derivatives, DerivativesMut, Family, spelling};

/// The loss of a prediction `p` for a target `y`.
///
/// As a setting it is spelt `squared`, `absolute`, `huber:DISTANCE`, `quantile:Q`, `poisson`,
/// `gamma` or `tweedie:POWER`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// `(y − p)² / 2`, which predicts the mean.
    #[default]
    Squared,
    /// `|y − p|`, which predicts the median.
    Absolute,
    /// `(y − p)² / 2` up to this distance, in the units of the target, and linear beyond it.
    Huber(f64),
    /// The pinball loss, which predicts this quantile.
    Quantile(f64),
    /// `y·ln(y / p) − y + p`, half the Poisson deviance: for counts and rates, which may be zero.
    Poisson,
    /// `ln(p / y) + y / p − 1`, half the gamma deviance: for positive amounts.
    Gamma,
    /// Half the deviance of [`Family::Tweedie`] with this power. Between 1 and 2 it suits amounts
    /// that are often exactly zero.
    Tweedie(f64),
    /// A loss of your own, from [`Loss::custom`].
    Custom(Arc<dyn CustomLoss>),
}

/// The constant prediction with the least loss. It gives a model's starting score and, where the
/// hessian says nothing about the best step, the value of a tree's leaf.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Minimizer {
    /// The weighted mean.
    Mean,
    /// This weighted quantile.
    Quantile(f64),
    /// The median, plus the mean of the residuals from it, each clipped to this distance
    /// (Friedman, 2001). It is one step towards the exact minimum.
    ClippedMean(f64),
    /// There is no formula, so Newton's method has to find it.
    Newton,
}

impl Loss {
    /// A loss of your own. Its models can be saved, since they need only its [`Link`].
    pub fn custom(loss: impl CustomLoss + 'static) -> Self {
        Self::Custom(Arc::new(loss))
    }

    /// The distribution whose deviance this loss is half of, if there is one.
    pub fn family(&self) -> Option<Family> {
        match *self {
            Self::Squared => Some(Family::Gaussian),
            Self::Poisson => Some(Family::Poisson),
            Self::Gamma => Some(Family::Gamma),
            Self::Tweedie(power) => Some(Family::Tweedie(power)),
            Self::Absolute | Self::Huber(_) | Self::Quantile(_) | Self::Custom(_) => None,
        }
    }

    /// How a score becomes a prediction.
    pub fn link(&self) -> Link {
        match self {
            Self::Squared | Self::Absolute | Self::Huber(_) | Self::Quantile(_) => Link::Identity,
            Self::Poisson | Self::Gamma | Self::Tweedie(_) => Link::Log,
            Self::Custom(loss) => loss.link(),
        }
    }

    /// The constant prediction with the least loss.
    pub fn minimizer(&self) -> Minimizer {
        match *self {
            Self::Squared | Self::Poisson | Self::Gamma | Self::Tweedie(_) => Minimizer::Mean,
            Self::Absolute => Minimizer::Quantile(0.5),
            Self::Quantile(q) => Minimizer::Quantile(q),
            Self::Huber(distance) => Minimizer::ClippedMean(distance),
            Self::Custom(_) => Minimizer::Newton,
        }
    }

    /// The metric by which a model of this loss should be tuned and judged, if one is known.
    pub fn metric(&self) -> Option<Spec> {
        match *self {
            Self::Squared | Self::Poisson | Self::Gamma | Self::Tweedie(_) => {
                self.family().map(Family::metric)
            }
            Self::Absolute | Self::Huber(_) => Some(Spec::new("mae")),
            Self::Quantile(q) => Some(Spec::new("pinball-loss").with("quantile", q)),
            Self::Custom(_) => None,
        }
    }

    /// Checks the loss's own setting.
    pub fn check(&self) -> Result<()> {
        match *self {
            Self::Squared | Self::Absolute | Self::Poisson | Self::Gamma => {}
            Self::Huber(distance) => ensure!(
                distance > 0.0 && distance.is_finite(),
                Setting("loss"),
                "the Huber loss needs a positive distance, not {distance}"
            ),
            Self::Quantile(q) => {
                ensure!(
                    q > 0.0 && q < 1.0,
                    Setting("loss"),
                    "a quantile lies between 0 and 1, not at {q}"
                );
            }
            Self::Tweedie(power) => Family::Tweedie(power).check()?,
            Self::Custom(ref loss) => ensure!(
                loss.link() != Link::Softmax,
                Setting("loss"),
                "a regression loss cannot have the softmax link"
            ),
        }
        Ok(())
    }

    /// Checks the loss's own setting, and the target of every row that has weight.
    pub fn check_targets(&self, y: &[f64], weights: Option<&[f64]>) -> Result<()> {
        self.check()?;
        // A dataset's targets are finite, which is all that the Gaussian family asks.
        let family = self.family().filter(|&family| family != Family::Gaussian);
        family.map_or(Ok(()), |family| family.check_targets(y, weights))
    }

    /// The loss of one row, and its derivatives.
    pub fn at(&self, y: f64, score: f64) -> Derivatives {
        of_one_row(|out| self.evaluate(&[y], &[score], out))
    }

    /// The loss of each row, and its derivatives. A loss that is partly linear has a hessian of 1.
    #[inline(always)]
    pub fn evaluate(&self, y: &[f64], scores: &[f64], out: DerivativesMut<'_>) {
        let sign = |error: f64| f64::from(u8::from(error > 0.0)) - f64::from(u8::from(error < 0.0));
        let family = match *self {
            Self::Squared => Family::Gaussian,
            Self::Poisson => Family::Poisson,
            Self::Gamma => Family::Gamma,
            Self::Tweedie(power) => Family::Tweedie(power),
            Self::Absolute => {
                return fill!(out, y, scores, |y, p| {
                    Derivatives { loss: (p - y).abs(), gradient: sign(p - y), hessian: 1.0 }
                });
            }
            Self::Huber(distance) => {
                return fill!(out, y, scores, |y, p| {
                    let gradient = (p - y).max(-distance).min(distance);
                    let loss = gradient * (p - y - gradient / 2.0);
                    Derivatives { loss, gradient, hessian: 1.0 }
                });
            }
            Self::Quantile(q) => {
                return fill!(out, y, scores, |y, p| {
                    let gradient = sign(p - y) * if p > y { 1.0 - q } else { q };
                    Derivatives { loss: gradient * (p - y), gradient, hessian: 1.0 }
                });
            }
            Self::Custom(ref loss) => {
                return out.fill(y, scores, |y, score| match loss.at(y, score) {
                    at if at.hessian >= 0.0 => at,
                    at => Derivatives { hessian: f64::NAN, ..at },
                });
            }
        };
        family.evaluate_with_default_link(y, scores, out);
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Squared => f.write_str("squared"),
            Self::Absolute => f.write_str("absolute"),
            Self::Huber(distance) => write!(f, "huber:{distance}"),
            Self::Quantile(q) => write!(f, "quantile:{q}"),
            Self::Poisson => f.write_str("poisson"),
            Self::Gamma => f.write_str("gamma"),
            Self::Tweedie(power) => write!(f, "tweedie:{power}"),
            Self::Custom(_) => f.write_str("custom"),
        }
    }
}

impl FromStr for Loss {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, number) = spelling::split(text)?;
        Ok(match (&*name, number) {
            ("squared", None) => Self::Squared,
            ("absolute", None) => Self::Absolute,
            ("huber", Some(distance)) => Self::Huber(distance),
            ("quantile", Some(q)) => Self::Quantile(q),
            ("poisson", None) => Self::Poisson,
            ("gamma", None) => Self::Gamma,
            ("tweedie", power) => Self::Tweedie(power.unwrap_or(1.5)),
            ("custom", None) => bail!(Setting, "a custom loss is code, and cannot be read as text"),
            _ => bail!(
                Setting,
                "expected squared, absolute, poisson, gamma, tweedie:POWER, huber:VALUE or \
                 quantile:VALUE"
            ),
        })
    }
}

spelling::serialize_as_text!(Loss);

/// A smooth regression loss of your own.
///
/// ```
/// use fitwright_objective::{CustomLoss, Derivatives, Loss};
///
/// /// Predicting too little costs nine times as much as predicting too much.
/// #[derive(Debug)]
/// struct Shortage;
///
/// impl CustomLoss for Shortage {
///     fn at(&self, target: f64, score: f64) -> Derivatives {
///         let (error, cost) = (score - target, if score < target { 9.0 } else { 1.0 });
///         Derivatives { loss: cost * error * error / 2.0, gradient: cost * error, hessian: cost }
///     }
/// }
///
/// assert_eq!(Loss::custom(Shortage).at(10.0, 8.0).loss, 18.0);
/// ```
pub trait CustomLoss: fmt::Debug + Send + Sync {
    /// The loss of one row at this score.
    fn at(&self, target: f64, score: f64) -> Derivatives;

    /// How a score becomes a prediction.
    fn link(&self) -> Link {
        Link::Identity
    }
}

/// Code cannot be compared, so a custom loss equals only itself.
impl PartialEq for dyn CustomLoss {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self, other)
    }
}
