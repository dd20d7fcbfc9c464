//! The mean target and the weight of each combination of levels, with and without each fold.

use fitwright_core::{Features, Levels, Result, check_memory};
use foldhash::HashMap;
use ndarray::Array2;

use super::N_FOLDS;
use crate::encode::entry;
use crate::targets::Targets;

/// For each row, one number for its levels in these columns. `schema` has the fitted levels.
pub(super) fn keys(
    x: &Features<'_>,
    schema: &fitwright_core::Schema,
    columns: &[usize],
) -> Result<Vec<u64>> {
    let mut keys = vec![0_u64; x.n_rows()];
    for &column in columns {
        let n_levels = schema.levels(column).map_or(0, Levels::len);
        for (key, code) in keys.iter_mut().zip(x.column(column)?) {
            *key = *key << 32 | entry(code, n_levels) as u64;
        }
    }
    Ok(keys)
}

/// The combinations of levels that some rows have.
pub(super) struct Combinations {
    /// Each distinct key, in order of appearance.
    pub(super) keys: Vec<u64>,
    of_row: Vec<u32>,
}

impl Combinations {
    pub(super) fn of(x: &Features<'_>, columns: &[usize]) -> Result<Self> {
        let (mut positions, mut distinct) = (HashMap::default(), Vec::new());
        let position = |key: u64| {
            *positions.entry(key).or_insert_with(|| {
                distinct.push(key);
                distinct.len() as u32 - 1
            })
        };
        let of_row = keys(x, x.schema(), columns)?.into_iter().map(position).collect();
        Ok(Self { keys: distinct, of_row })
    }
}

/// Sums of the weighted targets, and then of the weights, by combination and fold.
pub(super) struct Statistics<'a> {
    combinations: &'a Combinations,
    folds: &'a [u32],
    smoothing: f64,
    /// The columns of the targets, and one for the weight.
    width: usize,
    sums: Vec<f64>,
    /// The same sums over all combinations.
    totals: Vec<f64>,
}

impl<'a> Statistics<'a> {
    pub(super) fn new(
        combinations: &'a Combinations,
        y: &Targets<'_>,
        folds: &'a [u32],
        smoothing: f64,
    ) -> Result<Self> {
        let (width, count) = (y.width() + 1, combinations.keys.len());
        check_memory::<f64>(
            "a table of target statistics",
            &[count * N_FOLDS + folds.len(), width],
        )?;
        let (mut sums, mut totals) =
            (vec![0.0; count * N_FOLDS * width], vec![0.0; N_FOLDS * width]);
        for (row, (&combination, &fold)) in combinations.of_row.iter().zip(folds).enumerate() {
            let ((output, value), weight) = (y.of(row), y.weight(row));
            let own = &mut sums[combination as usize * N_FOLDS * width..];
            for sums in [own, &mut totals[..]] {
                sums[fold as usize * width + output] += weight * value;
                sums[fold as usize * width + width - 1] += weight;
            }
        }
        Ok(Self { combinations, folds, smoothing, width, sums, totals })
    }

    /// Adds up the folds but one. Taking a fold from the total would leave its targets behind in
    /// the rounding.
    #[inline]
    fn add_folds(&self, by_fold: &[f64], left_out: usize, out: &mut [f64]) {
        out.fill(0.0);
        for (fold, sums) in by_fold.chunks_exact(self.width).take(N_FOLDS).enumerate() {
            if fold != left_out {
                out.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            }
        }
    }

    /// The overall means and weight without a fold.
    fn prior(&self, left_out: usize) -> Vec<f64> {
        let mut prior = vec![0.0; self.width];
        self.add_folds(&self.totals, left_out, &mut prior);
        let weight = prior[self.width - 1].max(f64::MIN_POSITIVE);
        prior.iter_mut().for_each(|sum| *sum /= weight);
        prior[self.width - 1] = weight;
        prior
    }

    /// The smoothed means of a combination, and its share of the weight.
    #[inline]
    fn encode(&self, combination: usize, left_out: usize, prior: &[f64], out: &mut [f64]) {
        self.add_folds(&self.sums[combination * N_FOLDS * self.width..], left_out, out);
        let (last, weight) = (self.width - 1, out[self.width - 1]);
        for (sum, &mean) in out[..last].iter_mut().zip(prior) {
            *sum = if weight > 0.0 {
                (*sum + self.smoothing * mean) / (weight + self.smoothing)
            } else {
                mean
            };
        }
        out[last] = weight / prior[last];
    }

    /// For each row, the statistics of the other folds.
    pub(super) fn held_out(&self) -> Array2<f64> {
        let priors: Vec<_> = (0..N_FOLDS).map(|fold| self.prior(fold)).collect();
        let mut all = Array2::zeros((self.folds.len(), self.width));
        let rows = all.as_slice_mut().unwrap_or_default().chunks_exact_mut(self.width);
        for ((out, &combination), &fold) in rows.zip(&self.combinations.of_row).zip(self.folds) {
            self.encode(combination as usize, fold as usize, &priors[fold as usize], out);
        }
        all
    }

    /// For each combination the statistics of all rows, and then those of an unseen one.
    pub(super) fn table(&self) -> Array2<f64> {
        let (prior, count) = (self.prior(N_FOLDS), self.combinations.keys.len());
        let mut all = Array2::zeros((count + 1, self.width));
        for (at, out) in
            all.as_slice_mut().unwrap_or_default().chunks_exact_mut(self.width).enumerate()
        {
            match at < count {
                true => self.encode(at, N_FOLDS, &prior, out),
                false => out[..self.width - 1].copy_from_slice(&prior[..self.width - 1]),
            }
        }
        all
    }
}
