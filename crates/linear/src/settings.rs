//! The settings that several estimators share, and their builder methods.

use fitwright_core::{Needs, Result, ensure};

/// How the columns are centred and scaled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Frame {
    pub(crate) fit_intercept: bool,
    pub(crate) standardize: bool,
}

impl Frame {
    pub(crate) const DEFAULT: Self = Self { fit_intercept: true, standardize: false };

    /// What a penalised estimator needs done to a table.
    pub(crate) fn needs(self) -> Needs {
        Needs { scaling: !self.standardize, ..Needs::PENALIZED }
    }
}

pub(crate) fn check_alpha(alpha: f64) -> Result<()> {
    let valid = (0.0..f64::INFINITY).contains(&alpha);
    ensure!(valid, Setting, "alpha must be finite and not negative, but is {alpha}");
    Ok(())
}

/// The methods that set a field `frame`.
macro_rules! frame_methods {
    () => {
        /// Whether to fit an intercept, which is never penalised. The default is `true`.
        #[must_use]
        pub fn fit_intercept(mut self, fit_intercept: bool) -> Self {
            self.frame.fit_intercept = fit_intercept;
            self
        }

        /// Whether to penalise each slope as if its column had been divided by its standard
        /// deviation on the training rows. Coefficients stay in the columns' own units. The
        /// default is `false`.
        #[must_use]
        pub fn standardize(mut self, standardize: bool) -> Self {
            self.frame.standardize = standardize;
            self
        }
    };
}

/// `Default` as `new`.
macro_rules! default_is_new {
    ($name:ident) => {
        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }
    };
}

pub(crate) use {default_is_new, frame_methods};
