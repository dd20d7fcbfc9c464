//! The kinds of standard errors.

use std::fmt;

use fitwright_core::spec::NamedVariants;
use serde::{Deserialize, Serialize};

/// How standard errors are estimated.
///
/// The robust kinds allow each row a variance of its own, and so hold where counts are
/// overdispersed or the noise differs between rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StandardErrors {
    /// From the variance that the model assumes.
    #[default]
    Classical,
    /// Robust, from the squared residuals (White's).
    Hc0,
    /// `Hc0`, with variances times the rows over the residual degrees of freedom.
    Hc1,
    /// Robust, with each squared residual divided by one less its row's leverage.
    Hc2,
    /// Robust, divided by the square of that. It is the safest on few rows.
    Hc3,
    /// Robust to any dependence within each of the dataset's
    /// [groups](fitwright_core::Dataset::with_groups). With `g` groups, `n` rows and `k`
    /// coefficients, variances are multiplied by `g / (g − 1) · (n − 1) / (n − k)`.
    Cluster,
}

impl NamedVariants for StandardErrors {}

/// The name in lower case, as in `hc3`.
impl fmt::Display for StandardErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
