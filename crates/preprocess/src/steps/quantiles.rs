//! Exact medians, quantiles and modes of training rows, in memory that does not grow with partitions.

use fitwright_core::{Result, Sample, bail, check_memory};
use fitwright_kernel::ordered;

use super::statistics::{heaviest, map_columns, totals_by_value};
use super::training::{Statistics, TrainingRows};

/// The bits of a value that one pass finds, so that six passes find all.
const DIGIT: u32 = 11;
/// The most values of a column that are counted in the search for its mode.
const MOST_COUNTED: usize = 1 << 15;

/// The search for the value at which the cumulative weight first exceeds a target.
#[derive(Clone, Copy)]
struct Search {
    target: u64,
    /// The leading bits of its [`ordered`] form, as far as they are known.
    prefix: u64,
    /// The weight of the values before those with that prefix, and up to their end.
    before: u64,
    end: u64,
}

impl Search {
    fn value(&self) -> f64 {
        let is_positive = self.prefix >> 63 == 1;
        f64::from_bits(if is_positive { self.prefix ^ (1 << 63) } else { !self.prefix })
    }

    /// Takes the next digit, given the weight of each.
    fn descend(&mut self, histogram: &[u64], shift: u32) {
        let mut digit = 0;
        while digit + 1 < histogram.len() && self.before + histogram[digit] <= self.target {
            self.before += histogram[digit];
            digit += 1;
        }
        self.end = self.before + histogram[digit];
        self.prefix |= (digit as u64) << shift;
    }
}

impl TrainingRows<'_> {
    /// For each numeric column that has values, its median and then its quantile at each of the
    /// `levels`, as [`Sample`] defines them.
    pub(crate) fn median_and_quantiles(
        &self,
        levels: &[f64],
        of: &Statistics,
    ) -> Result<Vec<Option<Vec<f64>>>> {
        if self.is_whole() {
            return map_columns(self.x, self.weights, |_, column| {
                let mut sample = column.sample();
                let median = sample.median();
                [median].into_iter().chain(levels.iter().map(|&at| sample.quantile(at))).collect()
            });
        }
        // Weights become whole numbers that total under 2⁶², and so add up in any order.
        let most = of.columns.iter().map(|column| column.weight).fold(1e-250, f64::max);
        let per_unit = (60.0 - most.log2().floor()).exp2();
        let (searches, unit) =
            self.radix_select(per_unit, 2 + 2 * levels.len(), |total, unit| {
                let starts = levels.iter().map(|level| (total - unit) * level);
                let windows = starts.flat_map(|start| [start, start + unit]);
                Sample::divider_window(total, 0.5).into_iter().chain(windows).collect()
            })?;
        let of_column = |searches: Vec<Search>| {
            let ([median], quantiles) = searches.as_chunks::<2>().0.split_first_chunk()?;
            let interpolate = |[low, high]: &[Search; 2]| {
                let share = (1.0 - (low.end - low.target) as f64 / unit).clamp(0.0, 1.0);
                low.value() + share * (high.value() - low.value())
            };
            let median = median[0].value().midpoint(median[1].value());
            Some([median].into_iter().chain(quantiles.iter().map(interpolate)).collect())
        };
        Ok(searches.into_iter().map(of_column).collect())
    }

    /// Finds the values at some `targets` in each column, a digit at a time from histograms of all
    /// workers. The targets follow from the column's weight and that of one copy, which is returned.
    fn radix_select(
        &self,
        per_unit: f64,
        n_targets: usize,
        targets: impl Fn(f64, f64) -> Vec<f64>,
    ) -> Result<(Vec<Vec<Search>>, f64)> {
        let (n_columns, length) = (self.schema().n_columns(), n_targets << DIGIT);
        check_memory::<[u64; 2]>("the histograms of a median", &[n_columns, length])?;
        let start = Search { target: 0, prefix: 0, before: 0, end: 0 };
        let (mut searches, mut unit, mut known) = (vec![vec![start]; n_columns], per_unit, 0);
        while known < 64 {
            let (shift, mask) = (64_u32.saturating_sub(known + DIGIT), !(u64::MAX >> known));
            let (mut histograms, mut lightest) = (vec![0; n_columns * length], 1.0_f64);
            self.for_each(|x, weights| {
                lightest = weights.into_iter().flatten().fold(lightest, |least, &weight| {
                    if weight > 0.0 { least.min(weight) } else { least }
                });
                let counted = map_columns(x, weights, |at, column| {
                    let mut counts = vec![0; length];
                    for (value, weight) in column.present() {
                        let (bits, weight) = (ordered(value), ((weight * per_unit) as u64).max(1));
                        let digit = ((bits & !mask) >> shift) as usize;
                        for (k, search) in searches[at].iter().enumerate() {
                            counts[(k << DIGIT) + digit] +=
                                u64::from(bits & mask == search.prefix) * weight;
                        }
                    }
                    Some(counts)
                })?;
                for (all, more) in histograms.chunks_mut(length).zip(counted) {
                    all.iter_mut().zip(more.iter().flatten()).for_each(|(all, more)| *all += more);
                }
                Ok(())
            })?;
            self.workers.sum(&mut histograms)?;
            if known == 0 {
                unit *= self.workers.gather(lightest)?.into_iter().fold(1.0, f64::min);
            }
            for (searches, histograms) in searches.iter_mut().zip(histograms.chunks(length)) {
                // The first pass is the same for every target, and gives the total that they need.
                if known == 0 {
                    let total: u64 = histograms.iter().sum();
                    let search =
                        |target| Search { target: (target as u64).min(total - 1), ..start };
                    let targets = if total > 0 { targets(total as f64, unit) } else { Vec::new() };
                    *searches = targets.into_iter().map(search).collect();
                }
                for (k, search) in searches.iter_mut().enumerate() {
                    let first = if known == 0 { 0 } else { k << DIGIT };
                    search.descend(&histograms[first..][..1 << DIGIT], shift);
                }
            }
            known += DIGIT;
        }
        Ok((searches, unit))
    }

    /// The value with the most weight in each numeric column. The smallest wins a tie.
    ///
    /// Over partitions, Misra and Gries's summary keeps every value that can outweigh what it has
    /// dropped, and a second pass weighs those exactly.
    pub(crate) fn most_frequent(&self) -> Result<Vec<Option<f64>>> {
        if self.is_whole() {
            return map_columns(self.x, self.weights, |_, column| {
                heaviest(column.totals().into_iter())
            });
        }
        let counts_among = |wanted: Option<&[Counts]>| {
            let of_partition = |x: &fitwright_core::Features<'_>, weights: Option<&[f64]>| {
                let counted = map_columns(x, weights, |at, column| {
                    let mut totals = column.totals();
                    totals.retain(|(value, _)| wanted.is_none_or(|all| all[at].has(*value)));
                    Some(Counts { totals, dropped: 0.0 }.pruned())
                })?;
                Ok(Vec::from_iter(counted.into_iter().map(Option::unwrap_or_default)))
            };
            self.reduce(of_partition, |a, b| a.into_iter().zip(b).map(Counts::merged).collect())
        };
        let rough = counts_among(None)?;
        let is_exact = rough.iter().all(|counts| counts.dropped == 0.0);
        let exact = if is_exact { None } else { Some(counts_among(Some(&rough))?) };
        let mode = |(at, (exact, rough)): (usize, (&Counts, &Counts))| {
            if rough.dropped > 0.0 && exact.totals.iter().all(|total| total.1 <= rough.dropped) {
                let (name, column) = (self.schema().name(at), self.schema().describe(at));
                bail!(
                    Unsupported { column: name },
                    "`most_frequent` cannot be found over partitions for {column}, which has over \
                     {MOST_COUNTED} values and no common one; fill it with the median"
                );
            }
            Ok(heaviest(exact.totals.iter().copied()))
        };
        exact.as_ref().unwrap_or(&rough).iter().zip(&rough).enumerate().map(mode).collect()
    }
}

/// Ascending values with their weights, each of which is short by at most what was `dropped`.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Counts {
    totals: Vec<(f64, f64)>,
    dropped: f64,
}

impl Counts {
    fn has(&self, value: f64) -> bool {
        self.totals.binary_search_by(|total| total.0.total_cmp(&value)).is_ok()
    }

    fn merged((a, b): (Self, Self)) -> Self {
        let totals = totals_by_value([a.totals, b.totals].concat());
        Self { totals, dropped: a.dropped + b.dropped }.pruned()
    }

    /// Takes so much from every weight that few enough are left.
    fn pruned(mut self) -> Self {
        if self.totals.len() > MOST_COUNTED {
            let mut weights = Vec::from_iter(self.totals.iter().map(|total| total.1));
            let cut = *weights.select_nth_unstable_by(MOST_COUNTED, |a, b| b.total_cmp(a)).1;
            self.totals.retain_mut(|total| {
                total.1 -= cut;
                total.1 > 0.0
            });
            self.dropped += cut;
        }
        self
    }
}
