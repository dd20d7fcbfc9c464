//! The training data in the form that every tree of a fit shares.

use std::sync::OnceLock;

use fitwright_core::{Dataset, Features, Matrix, Result, Task};

use super::ranks::{Ranks, Spacing};

/// One row of a tree's training set.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sample {
    pub(super) weight: f64,
    /// A number, or the code of a class.
    pub(super) target: f64,
    pub(super) row: u32,
}

/// Ranked columns, with targets and weights in units that keep their squares within range.
pub(crate) struct Problem<'a> {
    pub(super) x: &'a Features<'a>,
    pub(super) ranks: Ranks,
    samples: Vec<Sample>,
    /// 0 for regression.
    pub(super) n_classes: usize,
    pub(super) target_unit: f64,
    pub(super) weight_unit: f64,
    pub(super) is_weighted: bool,
    entropy_terms: OnceLock<Vec<f64>>,
}

impl<'a> Problem<'a> {
    /// Every row of `data` must have some weight.
    pub(crate) fn new<T: Task>(data: &'a Dataset<'_, T>, spacing: Spacing) -> Result<Self> {
        let numbers = T::as_numbers(data.y()).unwrap_or_default();
        let classes = T::as_classes(data.y()).unwrap_or_default();
        let (target_unit, weight_unit) = (unit(numbers), unit(data.weights().unwrap_or_default()));
        let targets = (numbers.iter().map(|number| number / target_unit))
            .chain(classes.iter().map(|&class| f64::from(class)));
        let sample = |(row, target)| Sample {
            weight: (data.weight(row) / weight_unit).max(f64::MIN_POSITIVE),
            target,
            row: row as u32,
        };
        Ok(Self {
            x: data.features(),
            ranks: Ranks::new(data.features(), spacing)?,
            samples: targets.enumerate().map(sample).collect(),
            n_classes: data.task().class_names().len(),
            target_unit,
            weight_unit,
            is_weighted: data.weights().is_some(),
            entropy_terms: OnceLock::new(),
        })
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.samples.len()
    }

    #[inline]
    pub(super) fn n_columns(&self) -> usize {
        self.ranks.columns.len()
    }

    /// The value that the caller gave.
    #[inline(always)]
    pub(super) fn cell(&self, row: u32, column: usize) -> f64 {
        match self.x.matrix() {
            Matrix::F32(x) => x[[row as usize, column]].into(),
            Matrix::F64(x) => x[[row as usize, column]],
            Matrix::Sparse(x) => fitwright_core::SparseRows::value_in(x.row(row as usize), column),
        }
    }

    /// The number of values in a node.
    pub(crate) fn n_values(&self) -> usize {
        self.n_classes.max(1)
    }

    /// The rows in ascending order: all once, or each as many times over as a bootstrap drew it,
    /// with any factors on the weight of each draw.
    pub(crate) fn samples(&self, drawn: Option<(&[u32], Option<&[f64]>)>) -> Vec<Sample> {
        let Some((copies, factors)) = drawn else { return self.samples.clone() };
        let n_drawn = copies.iter().filter(|&&copies| copies > 0).count();
        let (mut samples, mut kept) = (vec![Sample::default(); n_drawn + 1], 0);
        for (sample, &copies) in self.samples.iter().zip(copies) {
            samples[kept] = Sample { weight: sample.weight * f64::from(copies), ..*sample };
            kept += usize::from(copies > 0);
        }
        samples.truncate(n_drawn);
        if let Some(factors) = factors {
            samples.iter_mut().for_each(|sample| sample.weight *= factors[sample.row as usize]);
        }
        samples
    }

    /// `n·log₂(n)` for each count up to the number of rows, unless rows are weighted.
    pub(super) fn entropy_terms(&self) -> &[f64] {
        let count = if self.is_weighted { 0 } else { self.n_rows() + 1 };
        self.entropy_terms.get_or_init(|| (0..count).map(|n| entropy_term(n as f64)).collect())
    }
}

#[inline]
pub(super) fn entropy_term(weight: f64) -> f64 {
    if weight > 0.0 { weight * weight.log2() } else { 0.0 }
}

/// A power of two near the largest magnitude, so that dividing by it is exact.
fn unit(numbers: &[f64]) -> f64 {
    let largest = numbers.iter().fold(0.0, |largest, number| number.abs().max(largest));
    let power = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
    if largest == 0.0 { 1.0 } else { power.max(f64::MIN_POSITIVE) }
}
