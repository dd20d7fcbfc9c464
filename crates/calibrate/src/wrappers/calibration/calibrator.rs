//! Fitting a map of any shape to held-out rows.

use fitwright_core::Result;
use rayon::prelude::*;

use super::temperature;
use crate::fitted::calibration::calibrator::{Calibrator, Map, n_maps};
use crate::fitted::calibration::isotonic::Isotonic;
use crate::fitted::calibration::reading::Reading;
use crate::fitted::calibration::sigmoid::Sigmoid;
use crate::fitted::calibration::{Calibration, rows_per_block};
use crate::fitted::output::Output;
use crate::wrappers::held_out::HeldOut;

impl Calibrator {
    pub(super) fn fit(
        method: Calibration,
        held_out: &HeldOut<u32>,
        possible: Vec<bool>,
    ) -> Result<Self> {
        let (reading, (weights, copy)) = (Reading::of(held_out), held_out.relative_weights());
        let (cells, n_classes, n_maps) = (held_out.cells(), possible.len(), n_maps(possible.len()));
        let n_rows = rows_per_block(n_classes);
        if method == Calibration::Temperature {
            let mut logits = cells.to_vec();
            let blocks = logits.par_chunks_mut(n_rows * n_classes);
            blocks.for_each(|block| reading.to_logits(block, n_classes));
            let temperature = temperature::fit(logits, &held_out.truth, &weights, copy, &possible)?;
            return Ok(Self { reading, possible, map: Map::Temperature(temperature) });
        }
        let mut z = vec![0.0; weights.len() * n_maps];
        let blocks = z.par_chunks_mut(n_rows * n_maps).zip(cells.par_chunks(n_rows * n_classes));
        blocks.for_each(|(z, cells)| reading.log_odds(cells, n_classes, z));
        let against_rest = (0..n_maps).into_par_iter().map(|at| {
            let class = (n_classes - n_maps + at) as u32;
            let rows = z[at..].iter().step_by(n_maps).zip(&held_out.truth).zip(&weights);
            rows.map(|((&z, &truth), &weight)| Point::new(z, truth == class, weight)).collect()
        });
        let map = match method {
            Calibration::Isotonic => {
                Map::Isotonic(against_rest.map(|points| Isotonic::fit(points, copy)).collect())
            }
            _ => {
                let maps = against_rest.map(|points| Sigmoid::fit(points, copy));
                Map::Sigmoid(maps.collect::<Result<_>>()?)
            }
        };
        Ok(Self { reading, possible, map })
    }
}

impl Reading {
    fn of(held_out: &HeldOut<u32>) -> Self {
        let values = held_out.cells().iter().copied();
        if held_out.output == Output::Probabilities {
            let least = values.map(|p| if p > 0.0 { p } else { 1.0 }).fold(1.0, f64::min);
            return Self::Probabilities { floor: (least / 2.0).max(f64::MIN_POSITIVE) };
        }
        let largest = values.filter(|score| score.is_finite()).map(f64::abs).fold(0.0, f64::max);
        Self::Scores { limit: (2.0 * largest).min(1e100) }
    }
}

/// A held-out row, as the map of one class sees it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub(super) z: f64,
    /// Negative if the row is of another class.
    signed_weight: f64,
}

impl Point {
    fn new(z: f64, is_class: bool, weight: f64) -> Self {
        Self { z, signed_weight: if is_class { weight } else { -weight } }
    }

    #[inline]
    pub(super) fn weight(self) -> f64 {
        self.signed_weight.abs()
    }

    #[inline]
    pub(super) fn is_class(self) -> bool {
        self.signed_weight > 0.0
    }

    /// The weight if the row is of the class, and otherwise 0.
    #[inline]
    pub(super) fn own_weight(self) -> f64 {
        self.signed_weight.max(0.0)
    }
}
