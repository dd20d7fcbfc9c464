//! The fitted map from a model's outputs to probabilities.

use fitwright_core::view::{Adjustment, CalibrationMap};
use fitwright_core::{Result, ensure};
use fitwright_kernel::{exp_each, vectorized};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::isotonic::Isotonic;
use super::reading::Reading;
use super::sigmoid::Sigmoid;
use super::{Calibration, rows_per_block};
use crate::fitted::output::Output;

/// The map of a [`CalibratedModel`](crate::CalibratedModel).
/// [`find`](fitwright_core::Predict::find) reaches it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibrator {
    pub(crate) reading: Reading,
    /// For each class, whether it can have any probability.
    pub(crate) possible: Vec<bool>,
    pub(crate) map: Map,
}

/// With two classes, a list has one member, for the second class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Map {
    Sigmoid(Vec<Sigmoid>),
    Isotonic(Vec<Isotonic>),
    Temperature(f64),
}

impl Calibrator {
    /// The shape of the map.
    pub fn method(&self) -> Calibration {
        match self.map {
            Map::Sigmoid(_) => Calibration::Sigmoid,
            Map::Isotonic(_) => Calibration::Isotonic,
            Map::Temperature(_) => Calibration::Temperature,
        }
    }

    /// The temperature, for that method. Above 1, the model was overconfident.
    pub fn temperature(&self) -> Option<f64> {
        if let Map::Temperature(temperature) = self.map { Some(temperature) } else { None }
    }

    pub(super) fn adjustment(&self) -> Adjustment<'_> {
        let Reading::Probabilities { floor } = self.reading else {
            return Adjustment::Other("calibration");
        };
        let map = match &self.map {
            Map::Sigmoid(maps) => CalibrationMap::Sigmoid(maps.iter().map(Sigmoid::line).collect()),
            Map::Isotonic(maps) => {
                CalibrationMap::Isotonic(maps.iter().map(Isotonic::knots).collect())
            }
            Map::Temperature(temperature) => CalibrationMap::Temperature(*temperature),
        };
        Adjustment::Calibration { floor, map, possible: &self.possible }
    }

    pub(super) fn reads(&self) -> Output {
        self.reading.output()
    }

    /// Turns outputs, in row-major order, into probabilities.
    pub(super) fn apply(&self, mut outputs: Array2<f64>) -> Array2<f64> {
        let n_classes = self.possible.len();
        let cells = outputs.as_slice_mut().unwrap_or_default();
        cells.par_chunks_mut(rows_per_block(n_classes) * n_classes).for_each(|cells| {
            self.apply_to_rows(cells, &mut vec![0.0; cells.len() / n_classes * n_maps(n_classes)]);
        });
        outputs
    }

    /// Turns a few rows of outputs into probabilities where they lie. `scratch` has room for as many.
    #[doc(hidden)]
    pub fn apply_to_rows(&self, cells: &mut [f64], scratch: &mut [f64]) {
        match &self.map {
            Map::Sigmoid(maps) => self.map_each_class(
                cells,
                scratch,
                maps,
                #[inline(always)]
                |map, z| map.chances(z),
            ),
            Map::Isotonic(maps) => self.map_each_class(cells, scratch, maps, Isotonic::chances),
            Map::Temperature(temperature) => self.cool(cells, *temperature),
        }
        // A length that is known unrolls the loops.
        match self.possible[..] {
            [first, second] => normalize(cells, &[first, second]),
            _ => normalize(cells, &self.possible),
        }
    }

    /// `chances` gives the probabilities of the rest and of a class.
    fn map_each_class<M>(
        &self,
        cells: &mut [f64],
        scratch: &mut [f64],
        maps: &[M],
        chances: impl Fn(&M, f64) -> [f64; 2],
    ) {
        let n_classes = self.possible.len();
        let z = &mut scratch[..cells.len() / n_classes * maps.len()];
        self.reading.log_odds(cells, n_classes, z);
        vectorized(
            #[inline(always)]
            || {
                if let [map] = maps {
                    for (row, &z) in cells.as_chunks_mut().0.iter_mut().zip(&*z) {
                        *row = chances(map, z);
                    }
                    return;
                }
                for (row, z) in cells.chunks_exact_mut(n_classes).zip(z.chunks_exact(n_classes)) {
                    for ((cell, &z), map) in row.iter_mut().zip(z).zip(maps) {
                        *cell = chances(map, z)[1];
                    }
                }
            },
        );
    }

    fn cool(&self, cells: &mut [f64], temperature: f64) {
        self.reading.to_logits(cells, self.possible.len());
        for row in cells.chunks_exact_mut(self.possible.len()) {
            let kept = row.iter().zip(&self.possible).filter(|(_, kept)| **kept);
            let top = kept.map(|(&logit, _)| logit).fold(f64::MIN, f64::max);
            row.iter_mut().for_each(|logit| *logit = ((*logit - top) / temperature).min(0.0));
        }
        exp_each(cells);
    }

    pub(super) fn validate(&self, n_classes: usize) -> Result<()> {
        let n_maps = n_maps(n_classes);
        let is_sound = match &self.map {
            Map::Sigmoid(maps) => maps.len() == n_maps && maps.iter().all(Sigmoid::is_sound),
            Map::Isotonic(maps) => maps.len() == n_maps && maps.iter().all(Isotonic::is_sound),
            Map::Temperature(temperature) => *temperature > 0.0,
        };
        let fits = is_sound
            && self.reading.is_sound()
            && self.possible.len() == n_classes
            && self.possible.contains(&true);
        ensure!(fits, Format, "the calibration does not suit a model of {n_classes} classes");
        Ok(())
    }
}

pub(crate) fn n_maps(n_classes: usize) -> usize {
    if n_classes == 2 { 1 } else { n_classes }
}

/// Scales each row to sum to 1, with 0 for the classes that are not possible and for no other.
#[inline(always)]
fn normalize(cells: &mut [f64], possible: &[bool]) {
    for row in cells.chunks_exact_mut(possible.len()) {
        for (p, &possible) in row.iter_mut().zip(possible) {
            *p = if possible { p.max(f64::MIN_POSITIVE) } else { 0.0 };
        }
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|p| *p /= total);
    }
}
