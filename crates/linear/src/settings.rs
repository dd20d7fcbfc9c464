//! The settings that several estimators share, and their builder methods.

use std::sync::Arc;

use fitwright_core::split::Splitter;
use fitwright_core::{Needs, settings};
pub(crate) use fitwright_numeric::penalty_path::check_alpha;

use crate::{ElasticNet, ElasticNetCv, Lasso, LassoCv, Ridge, RidgeCv};

/// How the columns are centred and scaled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Centring {
    pub(crate) fit_intercept: bool,
    pub(crate) standardize: bool,
}

impl Centring {
    pub(crate) const DEFAULT: Self = Self { fit_intercept: true, standardize: false };

    /// What a penalised estimator needs done to a table.
    pub(crate) fn needs(self) -> Needs {
        Needs { scaling: !self.standardize, ..Needs::PENALIZED }
    }
}

settings! {
    fn centring_settings for Ridge, RidgeCv, Lasso, LassoCv, ElasticNet, ElasticNetCv {
        /// Whether to fit an intercept, which is never penalised. The default is `true`.
        fit_intercept: bool => centring.fit_intercept;
        /// Whether to penalise each slope as if its column had been divided by its standard
        /// deviation on the training rows. Coefficients stay in the columns' own units. The
        /// default is `false`.
        standardize: bool => centring.standardize;
    }
}

settings! {
    fn tuning_settings for RidgeCv, LassoCv, ElasticNetCv {
        /// The penalties to try, in place of the [automatic grid](crate::Alphas).
        alphas => tuning.alphas.given;
        /// The number of penalties in the automatic grid. The default is 100.
        n_alphas: usize => tuning.alphas.count;
        /// Ends the automatic grid at this share of its largest penalty.
        eps: f64 => tuning.alphas.eps;
        /// The folds. The default is [`DefaultFolds`](fitwright_core::split::DefaultFolds).
        folds: impl Splitter + 'static => tuning.splitter = Arc::new(folds);
    }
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

pub(crate) use default_is_new;
