//! The fitted map from a model's outputs to probabilities.

use fitwright_core::{Result, ensure};
use ndarray::{Array2, ArrayView1, ArrayViewMut1, Zip};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::isotonic::Isotonic;
use super::sigmoid::Sigmoid;
use super::{BLOCK, Calibration, temperature};
use crate::held_out::{HeldOut, Output};

/// The map of a [`CalibratedModel`](super::CalibratedModel). It is the last of that model's
/// [stages](fitwright_core::Predict::stages), after the model whose outputs it corrects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibrator {
    reading: Reading,
    /// For each class, whether it can have any probability.
    possible: Vec<bool>,
    map: Map,
}

/// With two classes, a list has one member, for the second class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Map {
    Sigmoid(Vec<Sigmoid>),
    Isotonic(Vec<Isotonic>),
    Temperature(f64),
}

/// How outputs become finite numbers on a logarithmic scale.
///
/// A forest's probability of 0 means "less than one vote". A fixed tiny floor would make outliers
/// of those rows, and one mistake among them would flatten the whole map. So outputs are held to a
/// little beyond the range that was seen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reading {
    Probabilities { floor: f64 },
    Scores { limit: f64 },
}

impl Reading {
    fn of(held_out: &HeldOut<u32>) -> Self {
        let values = held_out.values.iter().copied();
        if held_out.output == Output::Probabilities {
            let least = values.filter(|&p| p > 0.0).fold(1.0, f64::min);
            return Self::Probabilities { floor: (least / 2.0).max(f64::MIN_POSITIVE) };
        }
        let largest = values.filter(|score| score.is_finite()).map(f64::abs).fold(0.0, f64::max);
        Self::Scores { limit: (2.0 * largest).min(1e100) }
    }

    fn logit(self, value: f64) -> f64 {
        match self {
            Self::Probabilities { floor } => value.max(floor).ln(),
            Self::Scores { limit } => value.min(limit).max(-limit),
        }
    }

    /// The logits of a row's classes. Two scores are each other's negative, so they are halved.
    fn logits(self, row: ArrayView1<'_, f64>) -> impl Iterator<Item = f64> {
        let is_doubled = row.len() == 2 && matches!(self, Self::Scores { .. });
        row.into_iter().map(move |&value| self.logit(value) * if is_doubled { 0.5 } else { 1.0 })
    }

    fn log_odds(self, row: ArrayView1<'_, f64>, class: usize) -> f64 {
        let own = row[class];
        let rest = match self {
            Self::Scores { .. } => return self.logit(own),
            _ if own < 0.5 && row.len() > 2 => 1.0 - own,
            // Near 1, only the other probabilities still have their digits.
            _ => row.iter().enumerate().filter(|&(other, _)| other != class).map(|(_, p)| p).sum(),
        };
        self.logit(own) - self.logit(rest)
    }
}

impl Calibrator {
    pub(super) fn fit(
        method: Calibration,
        held_out: &HeldOut<u32>,
        possible: Vec<bool>,
    ) -> Result<Self> {
        let (reading, (weights, copy)) = (Reading::of(held_out), held_out.relative_weights());
        let rows = || held_out.values.outer_iter();
        let classes = (usize::from(possible.len() == 2)..possible.len()).into_par_iter();
        let against_rest = |class: usize| -> Vec<Point> {
            let point = |((row, &truth), &weight)| Point {
                z: reading.log_odds(row, class),
                is_class: truth == class as u32,
                weight,
            };
            rows().zip(&held_out.truth).zip(&weights).map(point).collect()
        };
        let map = match method {
            Calibration::Sigmoid => {
                let fit = |class| Sigmoid::fit(against_rest(class), copy);
                Map::Sigmoid(classes.map(fit).collect::<Result<_>>()?)
            }
            Calibration::Isotonic => {
                Map::Isotonic(classes.map(|k| Isotonic::fit(against_rest(k), copy)).collect())
            }
            Calibration::Temperature => {
                let kept = |row| reading.logits(row).zip(&possible).filter(|(_, kept)| **kept);
                let logits = rows().flat_map(kept).map(|(logit, _)| logit).collect();
                let rank = |&class: &u32| possible[..class as usize].iter().filter(|p| **p).count();
                let truth: Vec<usize> = held_out.truth.iter().map(rank).collect();
                Map::Temperature(temperature::fit(logits, &truth, &weights, copy)?)
            }
        };
        Ok(Self { reading, possible, map })
    }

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

    pub(super) fn reads(&self) -> Output {
        match self.reading {
            Reading::Probabilities { .. } => Output::Probabilities,
            Reading::Scores { .. } => Output::Scores,
        }
    }

    pub(super) fn apply(&self, outputs: &Array2<f64>) -> Array2<f64> {
        let mut proba = Array2::zeros(outputs.dim());
        let rows = Zip::from(proba.rows_mut()).and(outputs.rows());
        rows.into_par_iter().with_min_len(BLOCK).for_each(|(out, row)| self.apply_row(row, out));
        proba
    }

    fn apply_row(&self, row: ArrayView1<'_, f64>, mut out: ArrayViewMut1<'_, f64>) {
        let mut by_class = |chances: &dyn Fn(usize, f64) -> [f64; 2]| match row.len() {
            2 => [out[0], out[1]] = chances(0, self.reading.log_odds(row, 1)),
            n => (0..n).for_each(|k| out[k] = chances(k, self.reading.log_odds(row, k))[1]),
        };
        match &self.map {
            Map::Sigmoid(maps) => by_class(&|at, z| maps[at].chances(z)),
            Map::Isotonic(maps) => by_class(&|at, z| maps[at].chances(z)),
            Map::Temperature(temperature) => {
                out.iter_mut().zip(self.reading.logits(row)).for_each(|(to, logit)| *to = logit);
                let kept = out.iter().zip(&self.possible).filter(|(_, kept)| **kept);
                let top = kept.map(|(&logit, _)| logit).fold(f64::MIN, f64::max);
                out.mapv_inplace(|logit| ((logit - top) / temperature).exp());
            }
        }
        for (p, &possible) in out.iter_mut().zip(&self.possible) {
            *p = if possible { p.max(f64::MIN_POSITIVE) } else { 0.0 };
        }
        let total = out.sum();
        out /= total;
    }

    pub(super) fn validate(&self, n_classes: usize) -> Result<()> {
        let n_maps = if n_classes == 2 { 1 } else { n_classes };
        let is_sound = match &self.map {
            Map::Sigmoid(maps) => maps.len() == n_maps,
            Map::Isotonic(maps) => maps.len() == n_maps && maps.iter().all(Isotonic::is_sound),
            Map::Temperature(temperature) => *temperature > 0.0,
        };
        let fits = is_sound && self.possible.len() == n_classes && self.possible.contains(&true);
        ensure!(fits, Format, "the calibration does not suit a model of {n_classes} classes");
        Ok(())
    }
}

/// A held-out row, as the map of one class sees it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub(super) z: f64,
    pub(super) is_class: bool,
    pub(super) weight: f64,
}
