//! Greedy ensemble selection (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004).

use fitwright_core::{Dataset, OffsetUse, Predict, Result, Task, ensure};
use fitwright_kernel::vectorized;
use fitwright_objective::Family;
use ndarray::Array2;
use rayon::prelude::*;

use crate::held_out::outputs;

/// A probability below this counts as this, so that one row cannot make a loss infinite.
const LEAST_PROBABILITY: f64 = 1e-15;
/// How far from 1 the best factor on a blend's predictions usually is.
const USUAL_STRETCH: f64 = 0.1;

/// Chooses the weights of a blend from its members' outputs for held-out rows.
///
/// The loss is the weighted mean squared error, the Poisson deviance where rows have an exposure, or
/// the log loss. Each depends on one number for each row, the prediction or the true class's
/// probability, so a member is a list of those.
#[derive(Debug, Clone)]
pub struct Selection {
    /// The targets, in regression.
    targets: Option<Vec<f64>>,
    has_exposure: bool,
    /// Each row's share of the weight.
    shares: Vec<f64>,
    members: Vec<Vec<f64>>,
}

impl Selection {
    /// A selection on these `rows` of the data, with no members yet.
    pub fn new<T: Task>(data: &Dataset<'_, T>, rows: &[usize]) -> Self {
        let total: f64 = rows.iter().map(|&row| data.weight(row)).sum();
        Self {
            targets: T::as_numbers(data.y()).map(|y| rows.iter().map(|&row| y[row]).collect()),
            has_exposure: data.exposure().is_some(),
            shares: rows.iter().map(|&row| data.weight(row) / total).collect(),
            members: Vec::new(),
        }
    }

    /// What the loss needs of a model's outputs for these rows, with any offsets that they have.
    pub fn predictions<M: Predict>(model: &M, rows: &Dataset<'_, M::Task>) -> Result<Vec<f64>> {
        let (x, classes) = (rows.features(), M::Task::as_classes(rows.y()));
        let Some(offsets) = rows.offsets() else {
            return Ok(of_truth(&outputs(model, x)?, classes));
        };
        let OffsetUse::Added(link) = model.offset_use() else {
            fitwright_core::bail!(Unsupported, "this model cannot use an offset or exposure")
        };
        let scores = match classes {
            Some(_) => model.compute_scores(&model.schema().align(x)?)?,
            None => outputs(model, x)?.mapv(|prediction| link.score_of(prediction)),
        };
        let shifted = |(row, (score, offset)): (usize, (&f64, &f64))| {
            let output = link.prediction(score + offset);
            if classes.is_some_and(|classes| classes[row] == 0) { 1.0 - output } else { output }
        };
        Ok(scores.iter().zip(offsets).enumerate().map(shifted).collect())
    }

    /// The name of the metric that [`reported`](Self::reported) gives.
    pub fn metric(&self) -> &'static str {
        match self.targets {
            None => "log_loss",
            Some(_) if self.has_exposure => "deviance",
            Some(_) => "rmse",
        }
    }

    /// A loss as users know it, which for a squared error is its root.
    pub fn reported(&self, loss: f64) -> f64 {
        if self.targets.is_some() && !self.has_exposure { loss.sqrt() } else { loss }
    }

    /// Adds a member with these [`predictions`](Self::predictions) for the rows, and gives its loss.
    ///
    /// # Errors
    /// Unless there is a finite prediction for each row that has weight.
    pub fn add(&mut self, predictions: Vec<f64>) -> Result<f64> {
        let (given, due) = (predictions.len(), self.shares.len());
        ensure!(given == due, Shape, "there are {due} held-out rows but {given} predictions");
        let is_sound =
            predictions.iter().zip(&self.shares).all(|(p, &share)| p.is_finite() || share == 0.0);
        ensure!(is_sound, Undefined, "a member's held-out predictions are not all finite");
        let loss = self.loss_of(|row| predictions[row]);
        self.members.push(predictions);
        Ok(loss)
    }

    /// How often each member is chosen, and the loss of that blend.
    ///
    /// Each of the `rounds` adds the member that helps most, which may be there already, and the
    /// best round is kept. Once `max_members` are in, only those can be added. The first wins a tie.
    pub fn choose(&self, rounds: usize, max_members: usize) -> (Vec<usize>, f64) {
        let (mut counts, mut sums) = (vec![0; self.members.len()], vec![0.0; self.shares.len()]);
        let mut best: Option<(Vec<usize>, f64)> = None;
        for round in 1..=rounds {
            let has_room = counts.iter().filter(|&&count| count > 0).count() < max_members;
            let loss_with = |member: usize| {
                let (added, share) = (&self.members[member], (round as f64).recip());
                (self.loss_of(|row| (sums[row] + added[row]) * share), member)
            };
            let open =
                (0..counts.len()).into_par_iter().filter(|&member| has_room || counts[member] > 0);
            let next = open.map(loss_with).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let Some((loss, member)) = next else { break };
            counts[member] += 1;
            sums.iter_mut().zip(&self.members[member]).for_each(|(sum, added)| *sum += added);
            if best.as_ref().is_none_or(|best| loss < best.1 * (1.0 - 1e-12)) {
                best = Some((counts.clone(), loss));
            }
        }
        best.unwrap_or((counts, f64::INFINITY))
    }

    /// The loss of the blend whose members are in proportion to these weights.
    pub fn loss(&self, weights: &[f64]) -> f64 {
        self.loss_of(self.blend(weights))
    }

    /// By what factor that blend's predictions should move away from the mean target.
    ///
    /// Models that shrink or stop early stay too close to the mean. The factor is the slope of the
    /// targets on the predictions, drawn towards 1 as far as it is uncertain. It is at least 1, and
    /// at most what keeps all but 1% of the predictions at each end within the targets' range. It is
    /// 1 unless the loss is the squared error.
    pub fn stretch(&self, weights: &[f64]) -> f64 {
        let Some(y) = self.targets.as_ref().filter(|_| !self.has_exposure) else { return 1.0 };
        let rows = || (0..y.len()).filter(|&row| self.shares[row] > 0.0);
        let sum = |term: &dyn Fn(usize) -> f64| rows().map(term).sum::<f64>();
        let (mean, blend) = (sum(&|row| self.shares[row] * y[row]), self.blend(weights));
        let predicted: Vec<f64> = (0..y.len()).map(|row| blend(row) - mean).collect();
        let square = sum(&|row| self.shares[row] * predicted[row].powi(2));
        let leverage = |row: usize| self.shares[row] * predicted[row] / square;
        let slope = sum(&|row| leverage(row) * (y[row] - mean));
        let variance =
            sum(&|row| (leverage(row) * (y[row] - mean - slope * predicted[row])).powi(2));
        let likely = 1.0 + (slope - 1.0) / (1.0 + variance / USUAL_STRETCH.powi(2));

        let room = |side: f64| {
            let mut reaches: Vec<f64> = rows().map(|row| side * predicted[row]).collect();
            let far = reaches.len() - 1 - reaches.len() / 100;
            let reach = *reaches.select_nth_unstable_by(far, f64::total_cmp).1;
            rows().map(|row| side * (y[row] - mean)).fold(0.0, f64::max) / reach.max(0.0)
        };
        if likely > 1.0 { likely.min(room(1.0)).min(room(-1.0)).max(1.0) } else { 1.0 }
    }

    /// Each row's prediction by the members in proportion to these weights.
    fn blend(&self, weights: &[f64]) -> impl Fn(usize) -> f64 {
        let (total, members) = (weights.iter().sum::<f64>(), self.members.iter().zip(weights));
        move |row| members.clone().map(|(own, weight)| weight / total * own[row]).sum()
    }

    fn loss_of(&self, prediction: impl Fn(usize) -> f64) -> f64 {
        let rows = self.shares.iter().enumerate().filter(|(_, share)| **share > 0.0);
        match &self.targets {
            Some(y) if self.has_exposure => vectorized(
                #[inline(always)]
                || {
                    let mut loss = 0.0;
                    for (row, share) in rows {
                        loss += share * Family::Poisson.deviance(y[row], prediction(row));
                    }
                    loss
                },
            ),
            Some(y) => rows.map(|(row, share)| share * (prediction(row) - y[row]).powi(2)).sum(),
            None => {
                rows.map(|(row, share)| -share * prediction(row).max(LEAST_PROBABILITY).ln()).sum()
            }
        }
    }
}

/// Each row's prediction, or the probability of its class.
pub(crate) fn of_truth(outputs: &Array2<f64>, classes: Option<&[u32]>) -> Vec<f64> {
    match classes {
        Some(classes) => {
            outputs.outer_iter().zip(classes).map(|(row, &class)| row[class as usize]).collect()
        }
        None => outputs.column(0).to_vec(),
    }
}
