//! How far the truth may lie on each side of a prediction.

use fitwright_core::{
    AnyModel, Error, Features, Interval, Predict, Regression, Result, Schema, ensure,
};
use ndarray::{Axis, aview1};
use serde::{Deserialize, Serialize};

use super::bound::check_coverage;

/// A model of the size of the errors, and what makes intervals of it.
#[derive(Debug, Clone)]
pub(crate) struct Widths {
    pub(crate) spread: AnyModel<Regression>,
    pub(crate) ends: Ends,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ends {
    pub(crate) coverage: f64,
    pub(crate) inputs: Inputs,
    /// No spread is taken to be less than this.
    pub(crate) least_spread: f64,
    /// How many spreads an interval reaches below its prediction, and above it.
    pub(crate) below: f64,
    pub(crate) above: f64,
    /// Whether no target was negative, so that no interval need go below 0.
    pub(crate) stops_at_zero: bool,
}

impl Widths {
    pub(super) fn coverage(&self) -> f64 {
        self.ends.coverage
    }

    pub(super) fn intervals(&self, x: &Features<'_>, predictions: &[f64]) -> Result<Vec<Interval>> {
        let Ends { ref inputs, least_spread, below, above, stops_at_zero, .. } = self.ends;
        let spreads = self.spread.predict(inputs.of(x, predictions)?)?;
        let floor = if stops_at_zero { 0.0 } else { f64::NEG_INFINITY };
        let around = |(&prediction, spread): (&f64, &f64)| {
            let spread = spread.max(least_spread);
            let lower = (prediction - below * spread).max(floor).min(prediction);
            Interval { lower, prediction, upper: prediction + above * spread }
        };
        Ok(predictions.iter().zip(&spreads).map(around).collect())
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Ends { coverage, least_spread, below, above, .. } = self.ends;
        let is_sound =
            [least_spread, below, above].iter().all(|n| (0.0..f64::INFINITY).contains(n));
        let is_sound = is_sound && check_coverage(coverage).is_ok();
        ensure!(is_sound, Format, "the ends or coverage of the intervals are out of range");
        Ok(())
    }
}

/// What the spread reads: some columns, and then the prediction.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Inputs {
    pub(crate) columns: Vec<usize>,
    /// The prediction is read in whole steps from a centre. Read exactly, that of a model with few
    /// different outputs would tell which fold it came from, and the spread would learn that.
    pub(crate) centre: f64,
    pub(crate) step: f64,
}

impl Inputs {
    pub(crate) fn of(&self, x: &Features<'_>, predictions: &[f64]) -> Result<Features<'static>> {
        let coarse = |&prediction: &f64| match self.step > 0.0 {
            true => ((prediction - self.centre) / self.step).round(),
            false => prediction,
        };
        let x = x.take_columns(&self.columns)?;
        let mut cells = x.to_array()?;
        cells.push(Axis(1), aview1(predictions).map(coarse).view()).map_err(Error::other)?;
        let mut schema = Schema::new(cells.ncols());
        for (column, levels) in x.schema().categories() {
            schema = schema.with_levels(column, levels.clone())?;
        }
        Features::from(cells).with_schema(schema)
    }
}
