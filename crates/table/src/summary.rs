//! The small summary of a column that a model keeps.

use std::cmp::Reverse;

use fitwright_core::Summary;
use fitwright_kernel::vectorized;

/// The most values that are sorted to find the tenths.
const SAMPLE: usize = 1 << 10;
/// The most levels whose counts are kept.
const COMMONEST: usize = 20;

/// What one pass finds in some values. With `T` an array, it is kept for each of several lanes.
struct Totals<T> {
    least: T,
    greatest: T,
    n_finite: T,
    n_missing: T,
    sum: T,
    squares: T,
}

impl Totals<f64> {
    /// The sums are about `origin`, one of the finite values, so that a large offset costs no digits.
    #[inline(always)]
    fn of<F: Copy + Into<f64>>(values: &[F], origin: f64) -> Self {
        const LANES: usize = 64;
        let (ends, zeros) = ([origin; LANES], [0.0; LANES]);
        let mut lanes = Totals {
            least: ends,
            greatest: ends,
            n_finite: zeros,
            n_missing: zeros,
            sum: zeros,
            squares: zeros,
        };
        for values in values.chunks(LANES) {
            for (at, &value) in values.iter().enumerate() {
                let given: f64 = value.into();
                let value = if given.is_finite() { given } else { origin };
                let (least, greatest) = (lanes.least[at], lanes.greatest[at]);
                lanes.least[at] = if value < least { value } else { least };
                lanes.greatest[at] = if value > greatest { value } else { greatest };
                lanes.n_finite[at] += f64::from(given.is_finite());
                lanes.n_missing[at] += f64::from(given.is_nan());
                lanes.sum[at] += value - origin;
                lanes.squares[at] += (value - origin) * (value - origin);
            }
        }
        Self {
            least: lanes.least.into_iter().fold(origin, f64::min),
            greatest: lanes.greatest.into_iter().fold(origin, f64::max),
            n_finite: lanes.n_finite.iter().sum(),
            n_missing: lanes.n_missing.iter().sum(),
            sum: lanes.sum.iter().sum(),
            squares: lanes.squares.iter().sum(),
        }
    }
}

pub(crate) fn of_values<F: Copy + Into<f64>>(values: &[F]) -> Summary {
    let finite =
        || values.iter().map(|&value| value.into()).filter(|value: &f64| value.is_finite());
    let first = finite().next();
    let Totals { least, greatest, n_finite, n_missing, sum, squares } = vectorized(
        #[inline(always)]
        || Totals::of(values, first.unwrap_or(0.0)),
    );
    let n = n_finite as usize;
    let counted = Summary { rows: values.len(), missing: n_missing as usize, ..Summary::default() };
    if first.is_none() {
        return counted;
    }
    let variance = squares / n as f64 - (sum / n as f64).powi(2);
    let sd =
        if variance.is_finite() { variance.max(0.0).sqrt() } else { greatest / 2.0 - least / 2.0 };

    // Steps of the golden ratio cover the rows evenly, and fall in with no period that they may have.
    let row =
        |k: usize| ((k as f64 * 0.618_033_988_749_895).fract() * values.len() as f64) as usize;
    let mut sample: Vec<f64> = match n <= SAMPLE || n < values.len() / 2 {
        true => finite().step_by(n.div_ceil(SAMPLE)).collect(),
        false => (0..SAMPLE)
            .map(|k| values[row(k)].into())
            .filter(|value: &f64| value.is_finite())
            .collect(),
    };
    sample.sort_unstable_by(f64::total_cmp);
    let width = (greatest / 2.0 - least / 2.0).max(f64::MIN_POSITIVE);
    // Each value is ten units long, and each tenth as many units as there are values.
    let (mut tenths, size) = ([0.0; 10], sample.len());
    for (at, value) in sample.iter().enumerate() {
        let (start, end, part) = (10 * at, 10 * at + 10, (value / 2.0 - least / 2.0) / width);
        for (tenth, sum) in
            tenths.iter_mut().enumerate().take(end.div_ceil(size)).skip(start / size)
        {
            *sum += part * (end.min((tenth + 1) * size) - start.max(tenth * size)) as f64;
        }
    }
    let tenths = tenths.iter().map(|sum| (sum / size.max(1) as f64) as f32).collect();
    Summary { range: Some([least, greatest]), sd, tenths, ..counted }
}

/// From the number of rows that hold each level.
pub(crate) fn of_levels(counts: &[usize], rows: usize) -> Summary {
    let mut commonest: Vec<(u32, usize)> =
        (0..).zip(counts.iter().copied()).filter(|level| level.1 > 1).collect();
    commonest.sort_unstable_by_key(|&(level, count)| (Reverse(count), level));
    commonest.truncate(COMMONEST);
    let singletons = counts.iter().filter(|&&count| count == 1).count();
    Summary {
        rows,
        missing: rows - counts.iter().sum::<usize>(),
        commonest,
        singletons,
        ..Summary::default()
    }
}
