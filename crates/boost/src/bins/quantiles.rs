//! Choosing the edges of one column of numbers.

use fitwright_kernel::vectorized;

use super::{ColumnBins, Kind};
use fitwright_kernel::{between, ordered};

/// A distinct value and the total weight of its rows.
pub(super) type Mass = (f64, f64);

/// Quantile `q` counts `1 + TAIL_SHARE / (min(q, 1 - q) + TAIL_FLOOR)` times, which gives the tails
/// about an eighth of the bins. The few most extreme values often have the most extreme targets.
const TAIL_SHARE: f64 = 0.01;
const TAIL_FLOOR: f64 = 5e-4;

/// The number whose [`ordered`] bits these are.
#[inline]
pub(crate) fn from_ordered(key: u64) -> f64 {
    f64::from_bits(key ^ (!(key as i64 >> 63) as u64 | 1 << 63))
}

/// The distinct values that are present, in ascending order.
pub(super) fn distinct(cells: impl Iterator<Item = Mass>, weighted: bool) -> Vec<Mass> {
    // With nothing to test while the cells are read, their cache misses overlap.
    let mut distinct = Vec::new();
    if weighted {
        let mut cells: Vec<_> = cells.map(|(value, weight)| (ordered(value), weight)).collect();
        cells.retain(|&(key, weight)| key != ordered(f64::NAN) && weight > 0.0);
        cells.sort_unstable_by_key(|&(key, _)| key);
        distinct.reserve(cells.len());
        let runs = cells.chunk_by(|a, b| a.0 == b.0);
        distinct
            .extend(runs.map(|run| (from_ordered(run[0].0), run.iter().map(|cell| cell.1).sum())));
    } else {
        let mut keys: Vec<_> = cells.map(|(value, _)| ordered(value)).collect();
        keys.retain(|&key| key != ordered(f64::NAN));
        keys.sort_unstable();
        distinct.reserve(keys.len());
        distinct.extend(
            keys.chunk_by(|a, b| a == b).map(|run| (from_ordered(run[0]), run.len() as f64)),
        );
    }
    distinct
}

/// At most `max_bins` bins for these distinct values.
pub(super) fn bins(distinct: &[Mass], max_bins: usize) -> ColumnBins {
    let edge_after = |at: usize| between(distinct[at].0, distinct[at + 1].0, 0.5);
    if distinct.len() <= max_bins {
        let edges = (0..distinct.len().saturating_sub(1)).map(edge_after).collect();
        let values = Some(distinct.iter().map(|&(value, _)| value).collect());
        return ColumnBins(Kind::Numbers { edges, values });
    }
    // A change of sign often means something, as between a loss and a profit, so it gets an edge.
    let first_positive = distinct.partition_point(|&(value, _)| value <= 0.0);
    let splits_signs = max_bins > 2 && (2..distinct.len()).contains(&first_positive);
    let n_quantiles = max_bins - usize::from(splits_signs);
    let shares = vectorized(
        #[inline(always)]
        || shares(distinct, n_quantiles),
    );
    let mut edges = Vec::with_capacity(max_bins - 1);
    let (mut below, mut last) = (0.0, 0);
    for (at, share) in shares.iter().enumerate() {
        // A value belongs to the bin that its middle falls in.
        let bin = ((below + share / 2.0) as u32 as usize).min(n_quantiles - 1);
        if (bin > last && at > 0) || (splits_signs && at == first_positive) {
            edges.push(edge_after(at - 1));
        }
        (below, last) = (below + share, bin);
    }
    ColumnBins(Kind::Numbers { edges, values: None })
}

/// How much of a bin each value fills. None fills more than one, and together they fill all.
#[inline(always)]
fn shares(distinct: &[Mass], max_bins: usize) -> Vec<f64> {
    let total: f64 = distinct.iter().map(|&(_, weight)| weight).sum();
    let (mut masses, mut quantiles) = (vec![0.0; distinct.len()], vec![0.0; distinct.len()]);
    // The divisions are in loops of their own, which vectorise.
    for (share, &(_, weight)) in masses.iter_mut().zip(distinct) {
        *share = weight / total;
    }
    let mut below = 0.0;
    for (quantile, share) in quantiles.iter_mut().zip(&masses) {
        (*quantile, below) = (below + share / 2.0, below + share);
    }
    for (mass, &quantile) in masses.iter_mut().zip(&quantiles) {
        *mass *= 1.0 + TAIL_SHARE / (f64::min(quantile, 1.0 - quantile) + TAIL_FLOOR);
    }
    // Each value that overfills a bin leaves less for the other bins, so more may overfill them.
    let mut capacity = f64::INFINITY;
    loop {
        let light = masses.iter().filter(|&&mass| mass <= capacity);
        let (n_light, light) = light.fold((0, 0.0), |(n, sum), mass| (n + 1, sum + mass));
        let next = light / max_bins.saturating_sub(masses.len() - n_light) as f64;
        if !(next > 0.0 && next < capacity) {
            break;
        }
        capacity = next;
        if masses.iter().filter(|&&mass| mass <= capacity).count() == n_light {
            break;
        }
    }
    for mass in &mut masses {
        *mass = (*mass / capacity).min(1.0);
    }
    masses
}
