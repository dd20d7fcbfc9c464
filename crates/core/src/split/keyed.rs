//! Dividing so many rows that no worker should hold a list of them all.
//!
//! A shuffle needs every row. Here each row has a key instead, and the key alone decides its part.
//! The key is a hash of its features, which keeps copies together without finding them, or its
//! number where rows repeat by nature. With times, a sample gives the times at which to cut. Sizes
//! and class shares are then right to within chance, which among so many rows is small.

use std::ops::Range;

use foldhash::HashMap;

use super::copies::Copies;
use super::timeline::Timeline;
use super::{Fold, Holdout, LocalRows, Rows};
use crate::record::mix;
use crate::{Features, Result, ensure};

/// A model that validates itself on more rows than this divides them by key.
pub(super) const MOST_SHUFFLED: usize = 1 << 20;
const SAMPLED_ROWS: usize = 1 << 16;
/// Features that occur so often in the sample are a kind of row, too large to keep on one side.
const COMMON: usize = 8;
/// Chance could leave a side empty that should have fewer rows than this.
const LEAST_SIDE: usize = 100;

/// One worker's rows, ready to be divided.
#[derive(Debug)]
pub(crate) struct KeyedRows {
    n_all: usize,
    own: Vec<Range<usize>>,
    order: Order,
}

#[derive(Debug)]
enum Order {
    Keys(Vec<u32>),
    Times { own: Vec<f64>, sample: Vec<f64> },
}

impl KeyedRows {
    /// `take_rows` may be asked for the features of a few thousand rows, in ascending order.
    pub(super) fn new(
        local: &LocalRows<'_>,
        take_rows: impl FnOnce(&[usize]) -> Result<Features<'static>>,
    ) -> Result<Self> {
        let (n_all, own) = (local.n_all, local.ranges.to_vec());
        // One row from each stretch, at a place that no period in the rows can line up with.
        let stride = n_all.div_ceil(SAMPLED_ROWS);
        let place = |at: usize| at * stride + (mix(at as u64) % stride as u64) as usize;
        let sampled = Vec::from_iter((0..n_all / stride).map(place));
        let gathered = local.gather(Some(&sampled))?;
        if let (Some(times), Some(sample)) = (local.times, &gathered.times)
            && Timeline::of(&timed(sample)).is_some()
        {
            let order = Order::Times { own: times.to_vec(), sample: sample.clone() };
            return Ok(Self { n_all, own, order });
        }
        let mut counts: HashMap<u64, usize> = HashMap::default();
        gathered.hashes.iter().flatten().for_each(|&hash| *counts.entry(hash).or_default() += 1);
        let mut hashes = local.hashes;
        if let Some(sample) = gathered.hashes.as_ref().filter(|all| counts.len() < all.len()) {
            let targets = (gathered.classes.as_deref(), gathered.numbers.as_deref());
            let among_all =
                |rows: &[usize]| take_rows(&Vec::from_iter(rows.iter().map(|&at| sampled[at])));
            if Copies::among(sample, targets, among_all)?.is_none() {
                hashes = None;
            }
        }
        counts.retain(|_, count| *count >= COMMON);
        let key = |(at, row): (usize, usize)| {
            let hash = hashes.map(|all| all[at]).filter(|hash| !counts.contains_key(hash));
            mix(hash.unwrap_or(row as u64)) as u32
        };
        let mut keys = Vec::with_capacity(own.iter().map(Range::len).sum());
        keys.extend(own.iter().cloned().flatten().enumerate().map(key));
        Ok(Self { n_all, own, order: Order::Keys(keys) })
    }

    /// The fold that tests about this share of the rows.
    pub(super) fn holdout(&self, share: f64, seed: u64) -> Result<Fold> {
        let n_test = Holdout::new(share).n_test(self.n_all)?;
        ensure!(
            n_test.min(self.n_all - n_test) >= LEAST_SIDE,
            Shape,
            "a hold-out with fraction {share} of {} rows leaves under {LEAST_SIDE} on one side",
            self.n_all
        );
        Ok(match &self.order {
            Order::Keys(keys) => self.between(keys, 0.0..share, seed),
            Order::Times { own, sample } => {
                self.forward(own, sample, &[Holdout::new(share).fold(&timed(sample))?]).remove(0)
            }
        })
    }

    /// `k` folds, or fewer if there are few different times.
    pub(super) fn folds(&self, k: usize, seed: u64) -> Result<Vec<Fold>> {
        let edge = |fold: usize| fold as f64 / k as f64;
        Ok(match &self.order {
            Order::Keys(keys) => {
                (0..k).map(|fold| self.between(keys, edge(fold)..edge(fold + 1), seed)).collect()
            }
            Order::Times { own, sample } => {
                self.forward(own, sample, &timed(sample).default_folds(k, seed)?)
            }
        })
    }

    /// The fold that tests the rows whose key draws a number in this part of 0..1.
    fn between(&self, keys: &[u32], part: Range<f64>, seed: u64) -> Fold {
        let salt = mix(seed);
        let draw = |key: u32| (mix(u64::from(key) ^ salt) >> 11) as f64 / (1_u64 << 53) as f64;
        let n_test = ((part.end - part.start) * self.n_all as f64) as usize;
        let test = self.rows_where(keys, |key| part.contains(&draw(key)));
        Fold::of_own_rows(self.n_all, None, test, n_test)
    }

    /// The folds that cut at the same times as these folds of the sample do.
    fn forward(&self, times: &[f64], sample: &[f64], of_sample: &[Fold]) -> Vec<Fold> {
        let start = |at: usize| {
            let tested = of_sample.get(at).map_or(&[][..], Fold::test);
            tested.iter().map(|&row| sample[row]).fold(f64::INFINITY, f64::min)
        };
        let fold = |at: usize| {
            let tested = start(at)..start(at + 1);
            let train =
                (tested.end.is_finite()).then(|| self.rows_where(times, |t| t < tested.start));
            let share = of_sample[at].test().len() as f64 / sample.len() as f64;
            let test = self.rows_where(times, |time| tested.contains(&time));
            Fold::of_own_rows(self.n_all, train, test, (share * self.n_all as f64) as usize)
        };
        (0..of_sample.len()).map(fold).collect()
    }

    fn rows_where<V: Copy>(&self, values: &[V], passes: impl Fn(V) -> bool) -> Vec<usize> {
        let rows = self.own.iter().cloned().flatten().zip(values);
        let mut rows =
            Vec::from_iter(rows.filter(|&(_, &value)| passes(value)).map(|(row, _)| row));
        rows.shrink_to_fit();
        rows
    }
}

fn timed(times: &[f64]) -> Rows<'_> {
    Rows { times: Some(times), ..Rows::independent(times.len(), None) }
}
