//! Distributions of a target, as generalized linear models know them (McCullagh and Nelder, 1989).

use std::fmt;
use std::str::FromStr;

use fitwright_core::{Error, Link, Result, bail, ensure};

use crate::spelling;

/// How a target `y` is spread about its mean `μ`. Its loss is half the [deviance](Self::deviance).
///
/// As a setting it is spelt `gaussian`, `binomial`, `poisson`, `negative_binomial:ALPHA` (1 if left
/// out), `gamma` or `tweedie:POWER` (1.5 if left out).
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Family {
    /// Any number, with constant variance.
    #[default]
    Gaussian,
    /// A share from 0 to 1, with variance `μ·(1 − μ)`. A row's weight is its number of trials.
    Binomial,
    /// A count or rate, with variance `μ`.
    Poisson,
    /// A count with variance `μ + alpha·μ²`, for this positive `alpha`.
    NegativeBinomial(f64),
    /// A positive amount, with variance in proportion to `μ²`.
    Gamma,
    /// An amount with variance in proportion to `μ^power`, for this power of at least 1. Below 2 it
    /// may be zero, as a year's insurance claims are. 3 is the inverse Gaussian distribution.
    Tweedie(f64),
}

impl Family {
    /// The link that is used unless another is asked for.
    #[inline(always)]
    pub fn default_link(self) -> Link {
        match self {
            Self::Gaussian => Link::Identity,
            Self::Binomial => Link::Logit,
            Self::Poisson | Self::NegativeBinomial(_) | Self::Gamma | Self::Tweedie(_) => Link::Log,
        }
    }

    /// Checks the family's own number.
    pub fn check(self) -> Result<()> {
        match self {
            Self::Gaussian | Self::Binomial | Self::Poisson | Self::Gamma => {}
            Self::NegativeBinomial(alpha) => ensure!(
                alpha > 0.0 && alpha.is_finite(),
                Setting("family"),
                "the negative binomial alpha must be positive, but is {alpha}"
            ),
            Self::Tweedie(power) => ensure!(
                power >= 1.0 && power.is_finite(),
                Setting,
                "the Tweedie power must be at least 1, but is {power}"
            ),
        }
        Ok(())
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gaussian => f.write_str("gaussian"),
            Self::Binomial => f.write_str("binomial"),
            Self::Poisson => f.write_str("poisson"),
            Self::NegativeBinomial(alpha) => write!(f, "negative_binomial:{alpha}"),
            Self::Gamma => f.write_str("gamma"),
            Self::Tweedie(power) => write!(f, "tweedie:{power}"),
        }
    }
}

impl FromStr for Family {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, number) = spelling::split(text)?;
        let family = match (&*name, number) {
            ("gaussian", None) => Self::Gaussian,
            ("binomial", None) => Self::Binomial,
            ("poisson", None) => Self::Poisson,
            ("negative_binomial", alpha) => Self::NegativeBinomial(alpha.unwrap_or(1.0)),
            ("gamma", None) => Self::Gamma,
            ("tweedie", power) => Self::Tweedie(power.unwrap_or(1.5)),
            _ => bail!(
                Setting,
                "expected gaussian, binomial, poisson, negative_binomial:ALPHA, gamma or \
                 tweedie:POWER"
            ),
        };
        family.check().map(|()| family)
    }
}

spelling::serialize_as_text!(Family);
