//! What boosting minimises.

mod objective;

use std::fmt::Debug;
use std::sync::Arc;

pub use fitwright_core::Link;
use fitwright_core::{Result, bail, ensure};

pub(crate) use objective::{BLOCK, Block, Objective};

/// The loss of a [`BoostRegressor`](crate::BoostRegressor), for a target `y` and a prediction `p`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Loss {
    /// `(y − p)²`, which predicts the mean.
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
    /// A loss of your own, from [`Loss::custom`].
    Custom(Arc<dyn CustomLoss>),
}

impl Loss {
    /// A loss of your own. Its models can be saved, since they need only its [`Link`].
    pub fn custom(loss: impl CustomLoss + 'static) -> Self {
        Self::Custom(Arc::new(loss))
    }

    pub(crate) fn link(&self) -> Link {
        match self {
            Self::Poisson | Self::Gamma => Link::Log,
            Self::Custom(loss) => loss.link(),
            _ => Link::Identity,
        }
    }

    /// Checks the loss's own setting, and that it is defined for these targets.
    pub(crate) fn check(&self, y: &[f64], weights: Option<&[f64]>) -> Result<()> {
        let (name, range, allows): (_, _, fn(f64) -> bool) = match *self {
            Self::Huber(delta) => {
                let is_valid = delta > 0.0 && delta.is_finite();
                ensure!(is_valid, Setting, "the Huber loss needs a positive distance, not {delta}");
                return Ok(());
            }
            Self::Quantile(q) => {
                ensure!(q > 0.0 && q < 1.0, Setting, "a quantile lies between 0 and 1, not at {q}");
                return Ok(());
            }
            Self::Poisson => ("Poisson", "not negative", |y| y >= 0.0),
            Self::Gamma => ("gamma", "positive", |y| y > 0.0),
            _ => {
                let is_scalar = self.link() != Link::Softmax;
                ensure!(is_scalar, Setting, "a regression loss cannot have the softmax link");
                return Ok(());
            }
        };
        let is_present = |row: usize| weights.is_none_or(|weights| weights[row] > 0.0);
        if let Some(row) = (0..y.len()).find(|&row| !allows(y[row]) && is_present(row)) {
            bail!(
                Data,
                "the {name} loss needs targets that are {range}, but row {row} has {}",
                y[row]
            );
        }
        Ok(())
    }
}

impl PartialEq for Loss {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Huber(a), Self::Huber(b)) | (Self::Quantile(a), Self::Quantile(b)) => a == b,
            (Self::Custom(a), Self::Custom(b)) => Arc::ptr_eq(a, b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// A loss and its first two derivatives with respect to the score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Derivatives {
    /// The loss.
    pub loss: f64,
    /// Its slope.
    pub gradient: f64,
    /// Its curvature, or any positive bound on that. It must not be negative.
    pub hessian: f64,
}

/// A smooth regression loss of your own.
///
/// ```
/// use fitwright_boost::{BoostRegressor, CustomLoss, Derivatives, Loss};
/// use fitwright_core::prelude::*;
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
/// let data = Dataset::new([[0.0], [0.0]], [0.0, 10.0])?;
/// let model = BoostRegressor::new().loss(Loss::custom(Shortage)).fit(&data)?;
/// assert!((model.predict_one(&[0.0])? - 9.0).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
pub trait CustomLoss: Debug + Send + Sync {
    /// The loss of one row whose trees add up to `score`.
    fn at(&self, target: f64, score: f64) -> Derivatives;

    /// How a score becomes a prediction.
    fn link(&self) -> Link {
        Link::Identity
    }
}

/// The most that one tree may move a score. Under an exponential link a Newton step grows
/// without bound as the hessian vanishes, far beyond where its parabola holds.
pub(crate) fn longest_step(link: Link) -> f64 {
    if link == Link::Identity { f64::INFINITY } else { 2.0 }
}
