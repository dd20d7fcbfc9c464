//! Histograms: for each bin of a feature group, the sum of the gradients of the rows in it.

use std::ops::Range;

use fitwright_core::Result;
use fitwright_core::partitioned::Workers;
use fitwright_kernel::vectorized;

use super::binned_matrix::BinnedMatrix;
use super::buffer_pool::{Buffer, Workspace};
use super::feature_group::{ActiveFeatures, Feature};
use super::histogram_kernel::add_rows;
use super::prefix_sum::prefix_sums;
use super::quantize::{GradientSum, NARROW_ROWS, Quantization, QuantizedGradients, add};
use super::row_sets::RowSet;
use crate::threads::{self, SHARED_WORK};

/// A narrow sum with this bit of its count clear has room for this many more rows.
const HALF_FULL: usize = NARROW_ROWS.div_ceil(2);

/// Builds the histograms of one tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct HistogramBuilder<'a> {
    pub(super) matrix: &'a BinnedMatrix<'a>,
    pub(super) gradients: &'a QuantizedGradients,
    pub(super) workspace: &'a Workspace,
}

impl<'a> HistogramBuilder<'a> {
    /// The total of the rows in the bag.
    pub(super) fn total(self, row_set: &RowSet<'_>) -> GradientSum {
        fn total<const WORDS: usize>(
            gradients: &QuantizedGradients,
            row_set: &RowSet<'_>,
        ) -> GradientSum {
            let of_shard = &gradients.words.as_chunks::<WORDS>().0[row_set.first..];
            row_set.bag.rows().chunks(NARROW_ROWS).fold(GradientSum::default(), |total, rows| {
                let mut sum = [0; WORDS];
                if usize::from(rows[rows.len() - 1] - rows[0]) < rows.len() {
                    let run = &of_shard[rows[0].into()..][..rows.len()];
                    run.iter().for_each(|&packed| add(&mut sum, packed));
                } else {
                    rows.iter().for_each(|&row| add(&mut sum, of_shard[usize::from(row)]));
                }
                total + gradients.quantization.decode(sum)
            })
        }
        let is_narrow = self.gradients.quantization.words() == 1;
        if is_narrow {
            total::<1>(self.gradients, row_set)
        } else {
            total::<2>(self.gradients, row_set)
        }
    }

    /// How many threads should share these rows, given that each needs a histogram of its own.
    pub(super) fn workers_for(
        self,
        ActiveFeatures { group, .. }: ActiveFeatures<'_>,
        rows: usize,
    ) -> usize {
        let repaid = rows * group.width / (SHARED_WORK / 4 + group.room);
        let idle = (fitwright_core::thread_budget() * group.width).div_ceil(self.matrix.width);
        repaid.min(idle).max(1)
    }

    /// The histogram of the bag's rows in these row sets, which are `rows` in all.
    pub(super) fn build(
        self,
        columns: ActiveFeatures<'a>,
        row_sets: &[RowSet<'_>],
        rows: usize,
    ) -> Histogram<'a> {
        if let [only] = row_sets {
            let mut histogram = self.empty(columns);
            histogram.add(only);
            return histogram;
        }
        let (mut row_sets, workers) = (Vec::from_iter(row_sets), self.workers_for(columns, rows));
        let empty = || self.empty(columns);
        threads::fold(
            workers,
            &mut row_sets,
            empty,
            |histogram, row_set| histogram.add(row_set),
            Histogram::merge,
        )
        .unwrap_or_else(empty)
    }

    pub(super) fn empty(self, columns: ActiveFeatures<'a>) -> Histogram<'a> {
        let bins = self.zeros(columns, self.gradients.quantization.words());
        Histogram {
            builder: self,
            columns,
            bins,
            spilled: None,
            rows: 0,
            free: NARROW_ROWS,
            is_finished: false,
        }
    }

    /// Bins of so many words each. Only those of the active features are set to zero.
    fn zeros(self, columns: ActiveFeatures<'_>, words: usize) -> Buffer<'a> {
        let mut bins = self.workspace.scratch(words * columns.group.histogram_len);
        if columns.are_packed() {
            bins[..words * columns.group.histogram_len].fill(0);
        } else {
            columns.parts().for_each(|part| bins[in_words(&part, words)].fill(0));
        }
        bins
    }
}

#[derive(Debug)]
pub(super) struct Histogram<'a> {
    builder: HistogramBuilder<'a>,
    pub(super) columns: ActiveFeatures<'a>,
    /// Packed as the rows' own gradients are.
    bins: Buffer<'a>,
    /// Wide sums, for what narrow ones had no room for.
    spilled: Option<Buffer<'a>>,
    rows: usize,
    /// The rows that every narrow sum is sure to have room for.
    free: usize,
    is_finished: bool,
}

impl Histogram<'_> {
    fn quantization(&self) -> Quantization {
        self.builder.gradients.quantization
    }

    fn is_wide(&self) -> bool {
        self.quantization().words() == 2
    }

    /// Adds the rows of a row set that are in the bag.
    pub(super) fn add(&mut self, row_set: &RowSet<'_>) {
        let (HistogramBuilder { matrix, gradients, .. }, group) =
            (self.builder, self.columns.group);
        let (mut done, count) = (0, row_set.bag.rows().len());
        self.rows += count;
        if self.columns.is_empty() {
            return;
        } else if self.is_wide() {
            let (packed, histogram) = (gradients.words.as_chunks().0, self.bins.as_chunks_mut().0);
            return add_rows::<2>(matrix, group, packed, (row_set, 0..count), histogram);
        }
        while done < count {
            if self.free == 0 {
                self.spill(None, HALF_FULL as u64);
                self.free = HALF_FULL;
            }
            let now = self.free.min(count - done);
            let (packed, histogram) = (gradients.words.as_chunks().0, self.bins.as_chunks_mut().0);
            add_rows::<1>(matrix, group, packed, (row_set, done..done + now), histogram);
            (done, self.free) = (done + now, self.free - now);
        }
    }

    /// Moves narrow sums into the wide ones before they overflow: all bins of each column in which
    /// any bin has one of these `bits`. They are its own sums, or else `others`.
    fn spill(&mut self, others: Option<&mut [u64]>, bits: u64) {
        let (quantization, Self { builder, columns, bins, spilled, .. }) =
            (self.quantization(), self);
        let bins = others.unwrap_or(bins);
        vectorized(
            #[inline(always)]
            || {
                for part in columns.parts() {
                    let bins = &mut bins[part.clone()];
                    if bins.iter().fold(0, |any, packed| any | packed) & bits == 0 {
                        continue;
                    }
                    let wide = spilled.get_or_insert_with(|| builder.zeros(*columns, 2));
                    for (wide, packed) in wide.as_chunks_mut().0[part].iter_mut().zip(bins) {
                        let GradientSum { g, hc } = quantization.decode([std::mem::take(packed)]);
                        add(wide, [g, hc]);
                    }
                }
            },
        );
    }

    /// The histogram of the rows of both, to which no more can be added.
    pub(super) fn merge(mut self, mut other: Self) -> Self {
        let (columns, words) = (self.columns, self.quantization().words());
        let add = |to: &mut [u64], from: &[u64], words| {
            vectorized(
                #[inline(always)]
                || {
                    for part in columns.parts() {
                        for (to, from) in
                            to[in_words(&part, words)].iter_mut().zip(&from[in_words(&part, words)])
                        {
                            *to = to.wrapping_add(*from);
                        }
                    }
                },
            );
        };
        self.rows += other.rows;
        if self.is_wide() || self.rows <= NARROW_ROWS {
            add(&mut self.bins, &other.bins, words);
            return self;
        }
        match (&mut self.spilled, other.spilled.take()) {
            (Some(own), Some(others)) => add(own, &others, 2),
            (None, others) => self.spilled = others,
            (_, None) => {}
        }
        self.spill(Some(&mut other.bins), u64::MAX);
        self
    }

    /// Widens the sums if a whole column would overflow a narrow one, and unpacks the bundles.
    #[inline(always)]
    pub(super) fn finish(&mut self) {
        if std::mem::replace(&mut self.is_finished, true) {
            return;
        }
        if !self.is_wide() && self.rows > NARROW_ROWS {
            self.spill(None, u64::MAX);
        }
        let group = self.columns.group;
        let (bins, is_narrow) = self.totals();
        for bundle in &group.bundles {
            match is_narrow {
                true => bundle.unpack::<1>(bins.as_chunks_mut().0),
                false => bundle.unpack::<2>(bins.as_chunks_mut().0),
            }
        }
    }

    /// Replaces each of these histograms by its sum over all workers, in one exchange.
    pub(super) fn sum_across(workers: Workers<'_>, histograms: &mut [&mut Self]) -> Result<()> {
        let Some(workspace) = histograms.first().map(|first| first.builder.workspace) else {
            return Ok(());
        };
        let all_used = histograms.iter().flat_map(|histogram| histogram.columns.used_bins());
        let n_bins = all_used.map(|used| used.len()).sum();
        let mut buffer = workspace.scratch(2 * n_bins);
        let sums = &mut buffer.as_chunks_mut::<2>().0[..n_bins];
        let mut room = &mut *sums;
        for histogram in &mut *histograms {
            histogram.finish();
            let (columns, quantization) = (histogram.columns, histogram.quantization());
            let (bins, is_narrow) = histogram.totals();
            for used in columns.used_bins() {
                let sums = room.split_off_mut(..used.len()).unwrap_or_default();
                match is_narrow {
                    true => sums.iter_mut().zip(&bins[used]).for_each(|(sum, &packed)| {
                        let GradientSum { g, hc } = quantization.decode([packed]);
                        *sum = [g, hc];
                    }),
                    false => sums.copy_from_slice(&bins.as_chunks().0[used]),
                }
            }
        }
        workers.sum(sums.as_flattened_mut())?;
        let mut rest = &*sums;
        for histogram in histograms {
            let mut wide = histogram.builder.zeros(histogram.columns, 2);
            for used in histogram.columns.used_bins() {
                let sums = rest.split_off(..used.len()).unwrap_or_default();
                wide.as_chunks_mut().0[used].copy_from_slice(sums);
            }
            histogram.spilled = Some(wide);
        }
        Ok(())
    }

    /// The bins that hold all rows in the end, and whether they are narrow.
    #[inline(always)]
    fn totals(&mut self) -> (&mut [u64], bool) {
        let is_narrow = !self.is_wide() && self.spilled.is_none();
        (self.spilled.as_mut().unwrap_or(&mut self.bins), is_narrow)
    }

    /// Writes the cumulative sums of a column, once, after [`finish`](Self::finish).
    #[inline(always)]
    pub(super) fn accumulate(&mut self, feature: &Feature, g: &mut [u64], hc: &mut [u64]) {
        let (quantization, (bins, is_narrow)) = (self.quantization(), self.totals());
        if is_narrow {
            accumulate::<1>(&mut bins[feature.bins()], quantization, g, hc);
        } else {
            accumulate::<2>(&mut bins[in_words(&feature.bins(), 2)], quantization, g, hc);
        }
    }
}

#[inline(always)]
fn in_words(bins: &Range<usize>, words: usize) -> Range<usize> {
    words * bins.start..words * bins.end
}

#[inline(always)]
fn accumulate<const WORDS: usize>(
    bins: &mut [u64],
    quantization: Quantization,
    g: &mut [u64],
    hc: &mut [u64],
) {
    prefix_sums::<WORDS>(bins);
    for ((g, hc), &packed) in g.iter_mut().zip(hc).zip(bins.as_chunks::<WORDS>().0) {
        GradientSum { g: *g, hc: *hc } = quantization.decode(packed);
    }
}
