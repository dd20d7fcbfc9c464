//! What the columns leave unexplained when each acts alone, which is what a pair of them may add.
//!
//! The model is a sum of one step function for each column, fitted by backfitting. It is rough, and
//! serves only to choose pairs.

use fitwright_core::{Context, Dataset, Features, Result, Task};
use rayon::prelude::*;

use super::encode::entry;
use super::statistics::descending;
use super::targets::{Targets, sample};

/// The bins of a number, and the most values that their edges come from.
const N_BINS: usize = 16;
const MOST_SORTED: usize = 500;
/// The most columns in the model, and the rows that choose them from more.
const MOST_COLUMNS: usize = 32;
const SCREENING_ROWS: usize = 2000;
/// Each class takes a model, so only this many of the commonest get one.
const MOST_OUTPUTS: usize = 6;
/// The share of the Newton step that each pass takes. Columns that are alike then share an effect.
const PASSES: [f64; 5] = [0.3, 0.6, 0.6, 0.6, 0.6];

/// The bin of each row.
pub(crate) struct Bins {
    of_row: Vec<u32>,
    count: usize,
}

impl Bins {
    /// Bins between quantiles, and one for values that are not finite.
    pub(crate) fn of_numbers(values: &[f64]) -> Self {
        let some = values.iter().step_by(values.len().div_ceil(MOST_SORTED).max(1));
        let mut sorted: Vec<f64> = some.copied().filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let edge = |at: usize| sorted.get((at + 1) * sorted.len() / N_BINS).copied();
        let edges: [f64; N_BINS] = std::array::from_fn(|at| edge(at).unwrap_or(f64::INFINITY));
        let bin = |value: &f64| match value.is_finite() {
            true => edges.iter().map(|edge| u32::from(edge < value)).sum(),
            false => N_BINS as u32,
        };
        Self { of_row: values.iter().map(bin).collect(), count: N_BINS + 1 }
    }

    fn of_column(x: &Features<'_>, column: usize) -> Result<Self> {
        let values = x.column(column)?;
        let Some(levels) = x.schema().levels(column) else { return Ok(Self::of_numbers(&values)) };
        let of_row = values.into_iter().map(|code| entry(code, levels.len()) as u32).collect();
        Ok(Self { of_row, count: levels.len() + 2 })
    }

    /// Two sums for each bin.
    fn sums(&self, terms: impl Fn(usize) -> [f64; 2]) -> Vec<[f64; 2]> {
        let mut sums = vec![[0.0; 2]; self.count];
        for (row, &bin) in self.of_row.iter().enumerate() {
            let (sums, terms) = (&mut sums[bin as usize], terms(row));
            *sums = [sums[0] + terms[0], sums[1] + terms[1]];
        }
        sums
    }
}

/// What a model leaves of some columns of the targets.
pub(crate) struct Residuals {
    /// Which columns of the targets those are.
    pub(crate) outputs: Vec<usize>,
    pub(crate) by_output: Vec<Vec<f64>>,
    /// Their mean is 1.
    pub(crate) weights: Vec<f64>,
}

impl Residuals {
    /// Those of the mean.
    fn of_mean(y: &Targets<'_>, rows: &[usize]) -> Self {
        let total: f64 = rows.iter().map(|&row| y.weight(row)).sum();
        let weights: Vec<f64> =
            rows.iter().map(|&row| y.weight(row) / total * rows.len() as f64).collect();
        let centred = |output| {
            let values = || rows.iter().map(|&row| y.value(row, output));
            let mean = values().zip(&weights).map(|(y, w)| y * w).sum::<f64>() / rows.len() as f64;
            values().map(|y| y - mean).collect()
        };
        let outputs = y.commonest(MOST_OUTPUTS);
        Self { by_output: outputs.iter().copied().map(centred).collect(), outputs, weights }
    }

    /// By how many standard deviations the residuals differ more between these bins than by chance.
    /// It is a score test, which a few large residuals cannot sway.
    pub(crate) fn evidence(&self, bins: &Bins) -> f64 {
        let (mut statistic, mut freedom) = (0.0, 0.0);
        for residuals in &self.by_output {
            let terms = |row: usize| {
                let term = self.weights[row] * residuals[row];
                [term, term * term]
            };
            for [sum, squares] in bins.sums(terms).into_iter().filter(|sums| sums[1] > 0.0) {
                (statistic, freedom) = (statistic + sum * sum / squares, freedom + 1.0);
            }
        }
        Some((statistic - freedom) / f64::sqrt(2.0 * freedom))
            .filter(|z| z.is_finite())
            .unwrap_or(0.0)
    }

    /// Takes away this share of each bin's mean.
    pub(crate) fn remove(&mut self, bins: &Bins, share: f64) {
        for residuals in &mut self.by_output {
            let sums = bins.sums(|row| [self.weights[row] * residuals[row], self.weights[row]]);
            for (residual, &bin) in residuals.iter_mut().zip(&bins.of_row) {
                let [sum, weight] = sums[bin as usize];
                *residual -= share * sum / weight;
            }
        }
    }
}

/// The fitted model.
pub(crate) struct Additive {
    pub(crate) residuals: Residuals,
    /// Its columns, those with the largest effects first.
    pub(crate) columns: Vec<usize>,
}

impl Additive {
    /// Fits these columns. Every row must have weight.
    pub(crate) fn fit<T: Task>(
        data: &Dataset<'_, T>,
        mut columns: Vec<usize>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (x, y) = (data.features(), Targets::new(data));
        columns.sort_unstable();
        columns.dedup();
        let bins = columns.par_iter().map(|&column| Bins::of_column(x, column));
        let bins = bins.collect::<Result<Vec<_>>>()?;
        let mut residuals = Residuals::of_mean(&y, &Vec::from_iter(0..x.n_rows()));
        let outputs = residuals.by_output.par_iter_mut().zip(residuals.outputs.clone());
        let fit = |(own, output): (&mut Vec<f64>, usize)| {
            let mean = y.are_classes().then(|| y.value(0, output) - own[0]);
            cx.check().map(|()| backfit(&bins, own, &residuals.weights, mean))
        };
        let sizes = outputs.map(fit).collect::<Result<Vec<_>>>()?;
        let size = |at: usize| sizes.iter().map(|own| own[at]).sum::<f64>();
        let order = descending(&Vec::from_iter((0..columns.len()).map(size)));
        Ok(Self { residuals, columns: order.into_iter().map(|at| columns[at]).collect() })
    }
}

/// All columns, or of many those that say most alone.
pub(crate) fn promising<T: Task>(data: &Dataset<'_, T>) -> Result<Vec<usize>> {
    let (x, y) = (data.features(), Targets::new(data));
    if x.n_columns() <= MOST_COLUMNS {
        return Ok((0..x.n_columns()).collect());
    }
    let rows = sample(x.n_rows(), SCREENING_ROWS);
    let (x, residuals) = (x.take_rows(&rows)?, Residuals::of_mean(&y, &rows));
    let evidence = |column| Ok(residuals.evidence(&Bins::of_column(&x, column)?));
    let evidence = (0..x.n_columns()).into_par_iter().map(evidence).collect::<Result<Vec<_>>>()?;
    Ok(descending(&evidence)[..MOST_COLUMNS].to_vec())
}

/// Replaces the `residuals` of the mean by those of the model, and gives the sum of squares of each
/// column's effect. If the mean is the `probability` of a class, the effects add to its log-odds.
fn backfit(
    columns: &[Bins],
    residuals: &mut [f64],
    weights: &[f64],
    probability: Option<f64>,
) -> Vec<f64> {
    let mut effects: Vec<Vec<f64>> = columns.iter().map(|bins| vec![0.0; bins.count]).collect();
    let mut chances = vec![probability.unwrap_or(0.0); residuals.len()];
    for share in PASSES {
        for (bins, effects) in columns.iter().zip(&mut effects) {
            let curvature =
                |row: usize| probability.map_or(1.0, |_| chances[row] * (1.0 - chances[row]));
            let sums =
                bins.sums(|row| [weights[row] * residuals[row], weights[row] * curvature(row)]);
            let step = |[sum, curvature]: [f64; 2]| match probability {
                Some(_) => (share * sum / (curvature + 3.0)).clamp(-1.0, 1.0),
                None => share * sum / (curvature + 10.0),
            };
            let steps: Vec<f64> = sums.into_iter().map(step).collect();
            effects.iter_mut().zip(&steps).for_each(|(effect, step)| *effect += step);
            let rows = residuals.iter_mut().zip(&bins.of_row);
            if probability.is_none() {
                rows.for_each(|(residual, &bin)| *residual -= steps[bin as usize]);
                continue;
            }
            let factors: Vec<f64> = steps.into_iter().map(f64::exp).collect();
            for ((residual, &bin), chance) in rows.zip(&mut chances) {
                let raised = *chance * factors[bin as usize];
                let moved = raised / (raised + 1.0 - *chance);
                *residual -= moved - std::mem::replace(chance, moved);
            }
        }
    }
    let squares = |(bins, effects): (&Bins, Vec<f64>)| {
        bins.of_row.iter().zip(weights).map(|(&bin, w)| w * effects[bin as usize].powi(2)).sum()
    };
    columns.iter().zip(effects).map(squares).collect()
}
