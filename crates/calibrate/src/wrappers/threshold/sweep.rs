//! Trying every threshold.

use std::collections::BTreeMap;

use fitwright_core::metric::{Labels, Metric};
use fitwright_core::{Error, ErrorKind, Result};
use rayon::prelude::*;

use crate::fitted::output::Output;
use crate::fitted::threshold::likeliest_other;
use crate::wrappers::held_out::HeldOut;

/// The thresholds tried when each costs a pass over the rows.
const FEW: usize = 256;
/// The most cells of confusion matrices that are read. Only hundreds of classes come near it.
const MAX_CELLS: usize = 1 << 30;

struct Row {
    value: f64,
    truth: u32,
    /// What is predicted at or below the threshold.
    otherwise: u32,
    weight: f64,
}

/// A threshold, and how many of the sorted rows are at or below it.
type Cut = (f64, usize);

struct Sweep<'a> {
    /// In ascending order of value.
    rows: Vec<Row>,
    class: u32,
    names: &'a [String],
    metric: &'a dyn Metric<Input = Labels>,
}

/// The best threshold for `class`, and its score.
pub(super) fn best(
    held_out: &HeldOut<u32>,
    class: u32,
    names: &[String],
    metric: &dyn Metric<Input = Labels>,
) -> Result<(f64, f64)> {
    let row = |(at, values): (usize, ndarray::ArrayView1<'_, f64>)| Row {
        value: values[class as usize].clamp(-1e300, 1e300),
        truth: held_out.truth[at],
        otherwise: likeliest_other(values, class),
        weight: held_out.weights[at],
    };
    let mut rows: Vec<Row> = held_out.values.outer_iter().enumerate().map(row).collect();
    rows.par_sort_by(|a, b| a.value.total_cmp(&b.value));
    let sweep = Sweep { rows, class, names, metric };

    let [low, high] =
        if held_out.output == Output::Probabilities { [0.0, 1.0] } else { [f64::MIN, f64::MAX] };
    let mut cuts = sweep.cuts(low, high);
    let n_cells = names.len().saturating_pow(2).min(sweep.rows.len()) + names.len();
    thin(&mut cuts, (MAX_CELLS / n_cells).max(FEW));
    let mut scores = sweep.by_tally(&cuts)?;
    if !sweep.agrees_with_rows(&cuts, &scores)? {
        thin(&mut cuts, FEW);
        scores = cuts.par_iter().map(|cut| sweep.by_rows(cut.1)).collect::<Result<_>>()?;
    }
    let distance = |threshold: f64| (threshold - low.midpoint(high)).abs();
    let defined = cuts.iter().zip(scores).filter_map(|(cut, score)| Some((cut.0, score?)));
    let best = defined.min_by(|a, b| {
        metric.direction().order(a.1, b.1).then(distance(a.0).total_cmp(&distance(b.0)))
    });
    best.ok_or_else(|| {
        let message = format!("{} is undefined at every threshold", metric.name());
        Error::new(ErrorKind::Undefined, message)
    })
}

/// Keeps at most so many cuts, evenly spread.
fn thin(cuts: &mut Vec<Cut>, most: usize) {
    if cuts.len() > most {
        *cuts = (0..most).map(|at| cuts[at * (cuts.len() - 1) / (most - 1)]).collect();
    }
}

impl Sweep<'_> {
    /// The middle of each gap, including the gaps to the ends of the scale.
    fn cuts(&self, low: f64, high: f64) -> Vec<Cut> {
        let (mut cuts, mut below, mut count) = (Vec::new(), low, 0);
        for tied in self.rows.chunk_by(|a, b| a.value == b.value) {
            let above = tied[0].value;
            cuts.push((below.midpoint(above).min(above.next_down()), count));
            (below, count) = (above, count + tied.len());
        }
        cuts.push((below.midpoint(high).max(below), count));
        cuts
    }

    /// The score at each cut, from one weighted row for each cell of its confusion matrix.
    fn by_tally(&self, cuts: &[Cut]) -> Result<Vec<Option<f64>>> {
        // A cell counts its rows too, so that an emptied one leaves no rounding error behind.
        let mut cells: BTreeMap<(u32, u32), (usize, f64)> = BTreeMap::new();
        let add = |cells: &mut BTreeMap<_, (usize, f64)>, row: &Row, said: u32| {
            let cell = cells.entry((row.truth, said)).or_default();
            *cell = (cell.0 + 1, cell.1 + row.weight);
        };
        self.rows.iter().for_each(|row| add(&mut cells, row, self.class));
        let (mut labels, mut moved) = (self.no_labels(), 0);
        let score = |&(_, count): &Cut| {
            for row in &self.rows[std::mem::replace(&mut moved, count)..count] {
                let cell = cells.entry((row.truth, self.class)).or_default();
                *cell = (cell.0 - 1, (cell.1 - row.weight).max(f64::MIN_POSITIVE));
                add(&mut cells, row, row.otherwise);
            }
            let filled = cells.iter().filter(|(_, cell)| cell.0 > 0);
            self.measure(&mut labels, filled.map(|(&(truth, said), cell)| (truth, said, cell.1)))
        };
        cuts.iter().map(score).collect()
    }

    fn by_rows(&self, count: usize) -> Result<Option<f64>> {
        let label = |(at, row): (usize, &Row)| {
            (row.truth, if at < count { row.otherwise } else { self.class }, row.weight)
        };
        self.measure(&mut self.no_labels(), self.rows.iter().enumerate().map(label))
    }

    /// Whether the metric takes a weight of k for k rows, as a closure may not.
    fn agrees_with_rows(&self, cuts: &[Cut], scores: &[Option<f64>]) -> Result<bool> {
        for at in (0..=4).map(|quarter| quarter * (cuts.len() - 1) / 4) {
            match (scores[at], self.by_rows(cuts[at].1)?) {
                (Some(a), Some(b)) if (a - b).abs() <= 1e-9 * b.abs().max(1.0) => {}
                (a, b) if a == b => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn no_labels(&self) -> Labels {
        let (truth, predicted, weights) = Default::default();
        Labels { classes: self.names.to_vec(), truth, predicted, weights }
    }

    /// The metric on rows of truth, prediction and weight, if it has a value there.
    fn measure(
        &self,
        labels: &mut Labels,
        rows: impl Iterator<Item = (u32, u32, f64)>,
    ) -> Result<Option<f64>> {
        let weights = labels.weights.get_or_insert_default();
        labels.truth.clear();
        labels.predicted.clear();
        weights.clear();
        for (truth, said, weight) in rows {
            labels.truth.push(truth);
            labels.predicted.push(said);
            weights.push(weight);
        }
        match self.metric.measure(labels) {
            Err(error) if error.kind() == ErrorKind::Undefined => Ok(None),
            score => score.map(Some),
        }
    }
}
