//! Finding rows that are copies of one another.
//!
//! A model that is tested on a copy of a training row is scored on its memory. But a table of a
//! few categories repeats its rows by nature, and new rows will repeat them too, so there the
//! repeats are left alone.

use std::sync::OnceLock;

use fitwright_kernel::prefetch;
use foldhash::{HashMap, HashSet};
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::{Features, Float, Matrix, Random, Result};

/// Where a splitter learns of copies.
#[derive(Debug, Clone, Copy)]
pub(crate) enum CopySource<'a> {
    Search(CopyFinder<'a>),
    Known(&'a Copies),
}

impl<'a> CopySource<'a> {
    pub(super) fn find(self) -> Option<&'a Copies> {
        match self {
            Self::Search(finder) => finder.find(),
            Self::Known(copies) => Some(copies),
        }
    }
}

/// Looks for a dataset's copies when a splitter first asks for them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CopyFinder<'a> {
    pub(crate) features: &'a Features<'a>,
    pub(crate) classes: Option<&'a [u32]>,
    pub(crate) numbers: Option<&'a [f64]>,
    pub(crate) found: &'a OnceLock<Option<Copies>>,
}

/// The rows that have the same features as another.
#[derive(Debug)]
pub(crate) struct Copies {
    /// For each row, the first row with its features.
    originals: Vec<u32>,
    /// The rows that are not their own original.
    later: Vec<usize>,
}

/// With no more different rows than this, each is a kind of row, not an individual.
const FEW_ROWS: usize = 32;
/// The columns that are hashed in every row. Only rows that agree in these are read whole.
const SCREENED_COLUMNS: usize = 8;
/// The rows from which the variety of each column is estimated.
const SAMPLED_ROWS: usize = 2000;
const ROWS_PER_TASK: usize = 1024;

impl<'a> CopyFinder<'a> {
    fn find(self) -> Option<&'a Copies> {
        // Not `get_or_init`: a thread that waits in the search may take up another fold that
        // asks for the same copies, and would then wait for itself.
        if self.found.get().is_none() {
            _ = self.found.set(self.repeats().filter(|copies| !self.are_natural(copies)));
        }
        self.found.get()?.as_ref()
    }

    fn repeats(&self) -> Option<Copies> {
        let (n_rows, n_columns) = (self.features.n_rows(), self.features.n_columns());
        let all: Vec<u32> = (0..u32::try_from(n_rows).ok()?).collect();
        let step = n_columns.div_ceil(SCREENED_COLUMNS).max(1);
        let screened = hashes(self.features, &all, step);
        Copies::by_hash(&screened, |rows| match step == 1 || self.features.is_sparse() {
            true => rows.iter().map(|&row| screened[row as usize]).collect(),
            false => hashes(self.features, rows, 1),
        })
    }

    /// Whether independent rows would repeat as these do.
    fn are_natural(&self, copies: &Copies) -> bool {
        let least = copies.least_natural_chance(self.classes, self.numbers);
        least.is_none_or(|least| rows_agree_by_chance(self.features, &copies.sample(), least))
    }
}

/// A hash of every `step`th column in each of these rows. A sparse row is hashed whole.
pub(super) fn hashes(features: &Features<'_>, rows: &[u32], step: usize) -> Vec<u64> {
    fn dense<F: Float>(x: ArrayView2<'_, F>, rows: &[u32], step: usize, hashes: &mut [u64]) {
        for column in x.columns().into_iter().step_by(step) {
            for (hash, &row) in hashes.iter_mut().zip(rows) {
                *hash = mix(*hash, bits(column[row as usize].into()));
            }
        }
    }
    let mut hashes = vec![0; rows.len()];
    let tasks = hashes.par_chunks_mut(ROWS_PER_TASK).zip(rows.par_chunks(ROWS_PER_TASK));
    tasks.for_each(|(hashes, rows)| match features.matrix() {
        Matrix::F32(x) => dense(x, rows, step, hashes),
        Matrix::F64(x) => dense(x, rows, step, hashes),
        Matrix::Sparse(x) => {
            for (hash, &row) in hashes.iter_mut().zip(rows) {
                let (columns, values) = x.row(row as usize);
                for (&column, &value) in columns.iter().zip(values).filter(|(_, v)| **v != 0.0) {
                    *hash = mix(mix(*hash, column.into()), bits(value));
                }
            }
        }
    });
    hashes
}

/// Whether two of these rows agree with at least this probability, if the columns are independent.
fn rows_agree_by_chance(features: &Features<'_>, rows: &[usize], least: f64) -> bool {
    let transposed = match features.matrix() {
        Matrix::Sparse(x) => Some(x.take_rows(rows).transposed()),
        _ => None,
    };
    let mut chance = 1.0;
    (0..features.n_columns()).all(|column| {
        let values: Vec<f64> = match (features.matrix(), &transposed) {
            (Matrix::F32(x), _) => rows.iter().map(|&row| x[[row, column]].into()).collect(),
            (Matrix::F64(x), _) => rows.iter().map(|&row| x[[row, column]]).collect(),
            (_, stored) => stored.iter().flat_map(|x| x.row(column).1).copied().collect(),
        };
        chance *= chance_of_agreeing(&values, rows.len());
        chance >= least
    })
}

impl Copies {
    /// The copies among rows with these [`hashes`] of all columns, unless they repeat by nature.
    /// `take_rows` is asked for the features of at most a few thousand rows.
    pub(super) fn among(
        hashes: &[u64],
        (classes, numbers): (Option<&[u32]>, Option<&[f64]>),
        take_rows: impl FnOnce(&[usize]) -> Result<Features<'static>>,
    ) -> Result<Option<Self>> {
        let whole = |rows: &[u32]| rows.iter().map(|&row| hashes[row as usize]).collect();
        let Some(copies) = Self::by_hash(hashes, whole) else { return Ok(None) };
        let Some(least) = copies.least_natural_chance(classes, numbers) else { return Ok(None) };
        let sample = take_rows(&copies.sample())?;
        let all = Vec::from_iter(0..sample.n_rows());
        Ok((!rows_agree_by_chance(&sample, &all, least)).then_some(copies))
    }

    /// Rows that agree in a `screened` hash are compared by the hash that `whole` gives them. A
    /// collision of its 64 bits would only keep two rows on one side.
    fn by_hash(screened: &[u64], whole: impl FnOnce(&[u32]) -> Vec<u64>) -> Option<Self> {
        let mut originals: Vec<u32> = (0..u32::try_from(screened.len()).ok()?).collect();
        let (rows, mut first) = (possibly_repeated(screened), HashMap::default());
        for (&row, hash) in rows.iter().zip(whole(&rows)) {
            originals[row as usize] = *first.entry(hash).or_insert(row);
        }
        let later = rows.iter().filter(|&&row| originals[row as usize] != row);
        let later: Vec<usize> = later.map(|&row| row as usize).collect();
        (!later.is_empty()).then_some(Self { originals, later })
    }

    /// How likely two independent rows must be to agree, for so many repeats to be natural. It is
    /// `None` if they are natural in any case.
    fn least_natural_chance(
        &self,
        classes: Option<&[u32]>,
        numbers: Option<&[f64]>,
    ) -> Option<f64> {
        let n_different = self.originals.len() - self.count();
        let original = |&row: &usize| self.originals[row] as usize;
        let target = |row: usize| (classes.map(|all| all[row]), numbers.map(|all| all[row]));
        let repeated: HashSet<usize> = self.later.iter().map(original).collect();
        // A copy has the target of its original, where a new row with the same features may not.
        let disputed = self.later.iter().filter(|row| target(**row) != target(original(row)));
        let disputed: HashSet<usize> = disputed.map(original).collect();
        // Columns that depend on each other repeat more often than independent ones, for which
        // the factor of ten allows.
        (n_different > FEW_ROWS && 4 * disputed.len() < repeated.len())
            .then(|| repeated.len() as f64 / 10.0 / (n_different as f64).powi(2))
    }

    /// Different rows, from which the variety of each column is estimated.
    fn sample(&self) -> Vec<usize> {
        let n_rows = self.originals.len();
        let different = (0..n_rows).filter(|&row| self.originals[row] as usize == row);
        different.step_by((n_rows - self.count()).div_ceil(SAMPLED_ROWS)).collect()
    }

    pub(super) fn originals(&self) -> &[u32] {
        &self.originals
    }

    /// The number of rows that repeat an earlier one.
    pub(super) fn count(&self) -> usize {
        self.later.len()
    }

    /// Moves each copy to the part of its original. In exchange a row of the same stratum that
    /// has no copies moves the other way, so that the parts keep their sizes and class shares.
    pub(super) fn gather(&self, part_of: &mut [u32], strata: &[Vec<usize>], random: &mut Random) {
        const TRIES: usize = 1000;
        let mut is_repeated = vec![false; part_of.len()];
        for &row in &self.later {
            is_repeated[row] = true;
            is_repeated[self.originals[row] as usize] = true;
        }
        for stratum in strata {
            for &row in stratum.iter().filter(|&&row| is_repeated[row]) {
                let (from, to) = (part_of[row], part_of[self.originals[row] as usize]);
                if from == to {
                    continue;
                }
                part_of[row] = to;
                let mut others = (0..TRIES).map(|_| stratum[random.below(stratum.len())]);
                if let Some(other) = others.find(|&row| !is_repeated[row] && part_of[row] == to) {
                    part_of[other] = from;
                }
            }
        }
    }
}

/// The rows whose hash may be another's too: all that are, and about one in sixteen of the rest.
fn possibly_repeated(hashes: &[u64]) -> Vec<u32> {
    const AHEAD: usize = 32;
    // Each slot has two bits: seen, and seen again. One thread fills the table sooner than several
    // that lock its words.
    let n_words = (hashes.len() / 2).next_power_of_two();
    let slot = |hash: u64| ((hash >> 5) as usize & (n_words - 1), 1_u64 << (2 * (hash & 31)));
    let mut words = vec![0_u64; n_words];
    for (row, &hash) in hashes.iter().enumerate() {
        prefetch(words.as_ptr().wrapping_add(slot(*hashes.get(row + AHEAD).unwrap_or(&0)).0));
        let (word, seen) = slot(hash);
        words[word] |= seen | (words[word] & seen) << 1;
    }
    let seen_again = |(task, hashes): (usize, &[u64])| {
        let (mut rows, mut length) = (vec![0; hashes.len()], 0);
        for (row, &hash) in (task * ROWS_PER_TASK..).zip(hashes) {
            let (word, seen) = slot(hash);
            rows[length] = row as u32;
            length += usize::from(words[word] & (seen << 1) != 0);
        }
        rows.truncate(length);
        rows
    };
    hashes
        .par_chunks(ROWS_PER_TASK)
        .enumerate()
        .with_min_len(16)
        .flat_map_iter(seen_again)
        .collect()
}

/// The probability that two of `n_rows` rows agree in a column of these values, and otherwise 0s.
fn chance_of_agreeing(values: &[f64], n_rows: usize) -> f64 {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    counts.insert(bits(0.0), n_rows - values.len());
    values.iter().for_each(|&value| *counts.entry(bits(value)).or_default() += 1);
    let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
    let seen = counts.into_values().map(pairs).sum::<f64>() / pairs(n_rows);
    // Codes and counts have only so many values to take, even if the sample repeats none.
    let present = || values.iter().copied().filter(|value| !value.is_nan());
    match present().all(|value| value.fract() == 0.0) {
        true => {
            let range = present().fold(f64::MIN, f64::max) - present().fold(f64::MAX, f64::min);
            seen.max(1.0 / (range.max(1.0) + 1.0))
        }
        false => seen,
    }
}

/// The bits of a value, with all NaNs alike and −0 as 0.
fn bits(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}

#[inline]
fn mix(hash: u64, bits: u64) -> u64 {
    crate::record::mix(hash ^ bits)
}
