//! Medians and quantiles of weighted values, in linear time.

/// Values with weights, of which k means k copies. Missing values and those of weight zero are
/// left out.
///
/// ```
/// # use fitwright_core::Sample;
/// assert_eq!(Sample::new(vec![1.0, 2.0, 9.0], Some(&[1.0, 1.0, 2.0])).median(), Some(5.5));
/// assert_eq!(Sample::new(vec![1.0, 2.0, 9.0], None).quantile(0.25), Some(1.5));
/// ```
#[derive(Debug, Clone)]
pub struct Sample {
    cells: Cells,
    total: f64,
    /// What one copy weighs: 1, or the lightest weight if that is less.
    unit: f64,
}

#[derive(Debug, Clone)]
enum Cells {
    Plain(Vec<f64>),
    Weighted(Vec<(f64, f64)>),
}

/// A value, the next one in order, and the total weight up to and including the first.
struct Place {
    value: f64,
    next: f64,
    end: f64,
}

impl Sample {
    /// The sample of these values, with one [valid](crate::check_weights) weight for each.
    pub fn new(mut values: Vec<f64>, weights: Option<&[f64]>) -> Self {
        let Some(weights) = weights else {
            values.retain(|value| !value.is_nan());
            return Self { total: values.len() as f64, unit: 1.0, cells: Cells::Plain(values) };
        };
        let cells = values.into_iter().zip(weights.iter().copied());
        let cells: Vec<_> = cells.filter(|&(value, w)| w > 0.0 && !value.is_nan()).collect();
        let unit = cells.iter().fold(1.0, |unit: f64, cell| unit.min(cell.1));
        Self { total: weight_of(&cells), unit, cells: Cells::Weighted(cells) }
    }

    /// Says that some weight stands for several rows, of which the lightest has this weight.
    #[must_use]
    pub fn with_lightest(self, weight: f64) -> Self {
        Self { unit: self.unit.min(weight), ..self }
    }

    /// The value with half the weight on each side, or the midpoint if that is a gap between two.
    pub fn median(&mut self) -> Option<f64> {
        self.divider(0.5)
    }

    /// The value with this share of the weight below it, or the midpoint if that is a gap between
    /// two. Unlike the interpolated [`quantile`](Self::quantile), it minimises the pinball loss.
    pub fn divider(&mut self, share: f64) -> Option<f64> {
        let [low, high] = Self::divider_window(self.total, share);
        let Place { value, next, end } = self.locate(low)?;
        Some(match self.cells {
            _ if end > high => value,
            Cells::Plain(_) => value.midpoint(next),
            // Values lighter than the window are passed over, whatever their order among equals.
            Cells::Weighted(_) => value.midpoint(self.locate(high)?.value),
        })
    }

    /// The [`divider`](Self::divider) is midway between the values at which the cumulative weight
    /// first exceeds each of these two amounts. They are a little apart, because weights such as
    /// 0.1 do not sum exactly and a gap must still be seen.
    pub fn divider_window(total: f64, share: f64) -> [f64; 2] {
        [total * share - total * 1e-12, total * share + total * 1e-12]
    }

    /// The quantile at `level` from 0 to 1, interpolated between neighbouring copies.
    pub fn quantile(&mut self, level: f64) -> Option<f64> {
        let start = (self.total - self.unit) * level;
        let Place { value, next, end } = self.locate(start)?;
        let share = ((start - end) / self.unit + 1.0).clamp(0.0, 1.0);
        Some(if share == 0.0 || value == next { value } else { value + share * (next - value) })
    }

    /// Where the weight, summed in ascending order of value, first exceeds `target`.
    fn locate(&mut self, target: f64) -> Option<Place> {
        match &mut self.cells {
            Cells::Plain(values) => {
                let rank = (target as usize).min(values.len().checked_sub(1)?);
                let (_, &mut value, above) = values.select_nth_unstable_by(rank, f64::total_cmp);
                let next = above.iter().copied().reduce(f64::min).unwrap_or(value);
                Some(Place { value, next, end: rank as f64 + 1.0 })
            }
            Cells::Weighted(cells) => {
                let (mut low, mut high, mut before) = (0, cells.len(), 0.0);
                while high - low > 1 {
                    let half = (high - low) / 2;
                    let (below, ..) =
                        cells[low..high].select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
                    match before + weight_of(below) {
                        reached if reached > target => high = low + half,
                        reached => (low, before) = (low + half, reached),
                    }
                }
                // The cell at `high` was a pivot, so it is in its sorted place.
                let &(value, weight) = cells.get(low)?;
                let next = cells.get(high).map_or(value, |cell| cell.0);
                Some(Place { value, next, end: before + weight })
            }
        }
    }
}

/// A pairwise sum, whose error stays far below the slack of the median.
fn weight_of(cells: &[(f64, f64)]) -> f64 {
    if cells.len() <= 256 {
        return cells.iter().map(|cell| cell.1).sum();
    }
    let (first, second) = cells.split_at(cells.len() / 2);
    weight_of(first) + weight_of(second)
}
