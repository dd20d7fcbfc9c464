//! How badly a covered row may be predicted.

use fitwright_core::{Result, ensure};
use serde::{Deserialize, Serialize};

/// What a [`ConformalModel`](crate::ConformalModel) learnt from its held-out rows.
/// [`Predict::find`](fitwright_core::Predict::find) reaches it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conformity {
    pub(crate) coverage: f64,
    pub(crate) bound: f64,
    /// Files of format 1 hold it, and nothing reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) n_stages: Option<usize>,
}

impl Conformity {
    /// The share of new rows that is covered.
    pub fn coverage(&self) -> f64 {
        self.coverage
    }

    /// Half the width of an interval, or the least probability that puts a class in a set.
    pub fn bound(&self) -> f64 {
        self.bound
    }

    pub(super) fn validate(&self) -> Result<()> {
        let is_sound = self.bound >= 0.0 && check_coverage(self.coverage).is_ok();
        ensure!(is_sound, Format, "the conformal bound or coverage is out of range");
        Ok(())
    }
}

pub(crate) fn check_coverage(coverage: f64) -> Result<()> {
    let is_share = coverage > 0.0 && coverage < 1.0;
    ensure!(is_share, Setting("coverage"), "coverage must lie between 0 and 1, but is {coverage}");
    Ok(())
}
