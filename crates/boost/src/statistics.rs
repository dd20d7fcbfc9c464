//! Weighted means and quantiles of values that may be spread over workers. No bit of a result
//! depends on how they are spread.

use fitwright_core::partitioned::Workers;
use fitwright_core::{Result, Sample};
use fitwright_kernel::ordered;

use crate::bins::from_ordered;
use crate::reproducible_sum::{ROUNDER, ReproducibleSum};
use crate::threads;

/// One worker's part of a list of values.
#[derive(Debug, Clone, Default)]
pub(crate) struct Weighted {
    pub(crate) values: Vec<f64>,
    /// Either all workers have them, or none.
    pub(crate) weights: Option<Vec<f64>>,
}

/// Some lists of values, of each of which every worker has a part.
#[derive(Debug)]
pub(crate) struct Lists<'a> {
    workers: Workers<'a>,
    lists: Vec<Weighted>,
    /// The weight of each whole list.
    totals: Vec<f64>,
}

impl<'a> Lists<'a> {
    pub(crate) fn new(workers: Workers<'a>, lists: Vec<Weighted>) -> Result<Self> {
        let own = |list: &Weighted| match &list.weights {
            Some(weights) => ReproducibleSum::of_slice(weights),
            None => ReproducibleSum::of_slice(&[list.values.len() as f64]),
        };
        let totals = ReproducibleSum::across(workers, &Vec::from_iter(lists.iter().map(own)))?;
        Ok(Self { workers, lists, totals })
    }

    /// `job` of each list, with its position.
    fn map<R: Send>(&self, job: impl Fn(usize, &Weighted) -> R + Sync) -> Vec<R> {
        let work = 16 * self.lists.iter().map(|list| list.values.len()).sum::<usize>();
        threads::map(work, self.lists.iter().enumerate(), |(at, list)| job(at, list))
    }

    /// For each list, the weighted mean of `term(its centre, value)`, or 0 if it is empty.
    pub(crate) fn means(
        &self,
        centres: &[f64],
        term: impl Fn(f64, f64) -> f64 + Sync,
    ) -> Result<Vec<f64>> {
        let own = self.map(|at, Weighted { values, weights }| {
            let (centre, total) = (centres[at], self.totals[at]);
            let terms: Vec<f64> = match weights {
                Some(all) => {
                    values.iter().zip(all).map(|(&v, w)| term(centre, v) * (w / total)).collect()
                }
                None => values.iter().map(|&v| term(centre, v) * total.recip()).collect(),
            };
            ReproducibleSum::of_slice(&terms)
        });
        ReproducibleSum::across(self.workers, &own)
    }

    /// The mean of a lone list. A second pass corrects its rounding, so equal values give theirs.
    pub(crate) fn precise_mean(&self) -> Result<f64> {
        let rough = self.means(&[0.0], |_, value| value)?[0];
        Ok(rough + self.means(&[rough], |centre, value| value - centre)?[0])
    }

    /// For each list, the value with this `share` of the weight below it, as [`Sample::divider`]
    /// defines that, or 0 if it is empty.
    pub(crate) fn quantiles(&self, share: f64) -> Result<Vec<f64>> {
        if self.workers.is_alone() {
            // Adding zero makes −0 and 0 one value, as they are to a radix.
            return Ok(self.map(|at, list| {
                let mut sample =
                    Sample::new(list.values.clone(), self.whole_weights(at).as_deref());
                sample.divider(share).unwrap_or(0.0) + 0.0
            }));
        }
        let keyed = self.map(|at, list| {
            let weights = self.whole_weights(at);
            let weight = |row: usize| weights.as_ref().map_or(1, |all| all[row] as u64);
            list.values.iter().enumerate().map(|(row, &v)| (ordered(v), weight(row))).collect()
        });
        radix_select(self.workers, keyed, share)
    }

    /// A list's weights, scaled to whole numbers that total under 2⁵³ and so add up in any order.
    fn whole_weights(&self, at: usize) -> Option<Vec<f64>> {
        let per_unit = f64::from_bits((2096 - (self.totals[at].to_bits() >> 52)).min(2046) << 52);
        let whole = |weight: &f64| ((weight * per_unit + ROUNDER) - ROUNDER).max(1.0);
        self.lists[at].weights.as_ref().map(|weights| weights.iter().map(whole).collect())
    }
}

/// The search for the value at which the cumulative weight first exceeds a `target`.
struct Search {
    /// The leading bytes of its ordered bits, as far as they are known.
    prefix: u64,
    target: u64,
    /// The ordered bits and weight of this worker's values with that prefix.
    candidates: Vec<(u64, u64)>,
}

/// The quantile of each list of ordered bits and whole weights, found a byte at a time from
/// histograms of all workers.
fn radix_select(workers: Workers<'_>, keyed: Vec<Vec<(u64, u64)>>, share: f64) -> Result<Vec<f64>> {
    let mut totals: Vec<u64> = keyed.iter().map(|list| list.iter().map(|v| v.1).sum()).collect();
    workers.sum(&mut totals)?;
    let mut searches = Vec::new();
    for (candidates, &total) in keyed.into_iter().zip(&totals) {
        let targets = Sample::divider_window(total as f64, share);
        let [low, high] = targets.map(|target| (target as u64).min(total.saturating_sub(1)));
        searches.push(Search { prefix: 0, target: low, candidates: candidates.clone() });
        searches.push(Search { prefix: 0, target: high, candidates });
    }
    for shift in (0..64).step_by(8).rev() {
        let work = searches.iter().map(|search| search.candidates.len()).sum();
        let mut histograms = threads::map(work, searches.iter_mut(), |search| {
            let (known, mut histogram) = (search.prefix >> shift >> 8, [0; 256]);
            search.candidates.retain(|(key, _)| key >> shift >> 8 == known);
            for (key, weight) in &search.candidates {
                histogram[usize::from((key >> shift) as u8)] += weight;
            }
            histogram
        });
        workers.sum(histograms.as_flattened_mut())?;
        for (search, histogram) in searches.iter_mut().zip(histograms) {
            let mut byte = 0;
            while byte < 255 && histogram[byte] <= search.target {
                search.target -= histogram[byte];
                byte += 1;
            }
            search.prefix |= (byte as u64) << shift;
        }
    }
    let middle = |(pair, &total): (&[Search], &u64)| match total {
        0 => 0.0,
        _ => from_ordered(pair[0].prefix).midpoint(from_ordered(pair[1].prefix)) + 0.0,
    };
    Ok(searches.chunks(2).zip(&totals).map(middle).collect())
}
