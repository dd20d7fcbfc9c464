//! The epochs of training, and early stopping.

use fitwright_core::network::{Embedded, Embedding, Network};
use fitwright_core::{Context, Dataset, Features, Progress, Random, Result, Task, check_memory};
use fitwright_kernel::vectorized;
use fitwright_models::mlp::Training;
use ndarray::{Array3, Axis};

use crate::embed::Inputs;
use crate::estimator::Settings;
use crate::layers::{Dense, Dropout, backward, forward};
use crate::loss::{Output, Targets};
use crate::optimize::{Parameters, Step};

/// The most epochs where the settings give no number.
const MOST_EPOCHS: usize = 60;
/// The least and most rows of a batch, and the batches of an epoch between those.
const BATCH: (usize, usize) = (32, 256);
const BATCHES: usize = 24;
/// The steps over which the learning rate first rises.
const WARM_UP: f32 = 20.0;
/// The epochs that the average of the parameters spans.
const AVERAGED: f32 = 2.0;
/// The penalty on the size of the embeddings' parameters, which silences idle columns.
const EMBEDDING_L1: f32 = 0.03;

/// Rows as the network reads them.
struct Rows {
    count: usize,
    /// See [`Inputs::locate`].
    places: Vec<f32>,
    targets: Targets,
}

/// A network in training.
struct Trainer {
    inputs: Inputs,
    output: Output,
    embeddings: Parameters,
    /// The tables of the embeddings, which the backward pass replaces by their gradient.
    tables: Vec<Embedded>,
    layers: Vec<Dense>,
    /// The outputs for the latest batch, and then their gradient.
    scores: Vec<f32>,
}

impl Trainer {
    fn new(
        settings: &Settings,
        inputs: Inputs,
        output: Output,
        random: &mut Random,
    ) -> Result<Self> {
        let Settings { width, depth, .. } = *settings;
        // One input that is always 0 stands in where no column varies.
        let (n_inputs, n_scores) =
            ((Embedding::WIDTH * inputs.len()).max(1), output.intercepts.len());
        let height = width.saturating_mul(depth).saturating_add(n_inputs + n_scores);
        check_memory::<[f32; 8]>("a network", &[height, width.max(BATCH.1)])?;
        let mut layers = vec![Dense::new(n_inputs, width, 1.0, random)];
        layers.extend((1..depth).map(|_| Dense::new(width, width, 1.0, random)));
        layers.push(Dense::new(width, n_scores, 0.1, random));
        let embeddings = Parameters::new(inputs.start(random));
        let tables = vec![Embedded::default(); inputs.n_table_rows()];
        Ok(Self { inputs, output, embeddings, tables, layers, scores: Vec::new() })
    }

    fn read<T: Task>(&self, data: &Dataset<'_, T>) -> Result<Rows> {
        let places = self.inputs.locate(data.features())?;
        Ok(Rows { count: data.n_rows(), places, targets: self.output.targets(data) })
    }

    /// The sum of these rows' losses. See [`forward`] for `dropout`.
    fn forward(&mut self, all: &Rows, rows: &[usize], dropout: Option<Dropout>) -> f64 {
        let (first, count) = (&mut self.layers[0], self.inputs.len());
        first.inputs.clear();
        first.inputs.resize(rows.len() * first.n_inputs, 0.0);
        vectorized(
            #[inline(always)]
            || {
                for (&row, out) in rows.iter().zip(first.inputs.chunks_exact_mut(first.n_inputs)) {
                    self.inputs.look_up(&self.tables, &all.places[row * count..][..count], out);
                }
            },
        );
        forward(&mut self.layers, dropout, &mut self.scores);
        self.output.loss(&all.targets, rows, &mut self.scores)
    }

    /// Finds the gradient of these rows' mean loss, and gives the sum of their losses.
    fn differentiate(&mut self, all: &Rows, rows: &[usize], dropout: Dropout) -> f64 {
        self.inputs.fill_tables(&self.embeddings.values, &mut self.tables);
        let loss = self.forward(all, rows, Some(dropout));
        backward(&mut self.layers, &self.scores);
        let (first, count) = (&self.layers[0], self.inputs.len());
        self.tables.fill(Embedded::default());
        vectorized(
            #[inline(always)]
            || {
                for (&row, of_out) in rows.iter().zip(first.inputs.chunks_exact(first.n_inputs)) {
                    let places = &all.places[row * count..][..count];
                    self.inputs.add_gradient(&mut self.tables, places, of_out);
                }
            },
        );
        self.inputs.pull_back(&self.tables, &mut self.embeddings.gradient);
        loss
    }

    fn descend(&mut self, step: Step) {
        self.embeddings.adam(Step { l1: EMBEDDING_L1, ..step });
        let last = self.layers.len() - 1;
        for (depth, layer) in self.layers.iter_mut().enumerate() {
            match depth < last {
                true => layer.weights.muon(step, layer.n_outputs),
                false => layer.weights.adam(step),
            }
            layer.biases.adam(Step { l2: 0.0, ..step });
        }
    }

    /// The mean loss of the averaged parameters.
    fn loss(&mut self, all: &Rows) -> f64 {
        self.inputs.fill_tables(&self.embeddings.average, &mut self.tables);
        let rows = Vec::from_iter(0..all.count);
        let total = rows.chunks(BATCH.1).map(|rows| self.forward(all, rows, None)).sum();
        self.mean(total, all)
    }

    /// A sum of losses as a mean in the target's own units.
    fn mean(&self, total: f64, all: &Rows) -> f64 {
        total / all.count as f64 * self.output.scale.powi(2)
    }

    /// The network of the averaged parameters.
    fn network(&mut self) -> Network {
        self.inputs.fill_tables(&self.embeddings.average, &mut self.tables);
        let mut layers = vec![self.layers[0].fitted(Embedding::WIDTH * self.inputs.len())];
        layers.extend(self.layers[1..].iter().map(|layer| layer.fitted(layer.n_inputs)));
        let Output { scale, intercepts, .. } = self.output.clone();
        Network { embeddings: self.inputs.fitted(&self.tables), layers, scale, intercepts }
    }
}

/// Trains on `data`, whose rows all have weight, and keeps the best epoch on any `held_out` rows.
pub(crate) fn train<T: Task>(
    settings: &Settings,
    data: &Dataset<'_, T>,
    held_out: Option<&Dataset<'_, T>>,
    cx: &Context<'_>,
) -> Result<(Network, Training)> {
    let mut random = Random::new(settings.seed, 0);
    let inputs = Inputs::new(data.features(), settings.knots)?;
    let trainer = Trainer::new(settings, inputs, Output::new(data), &mut random)?;
    let (rows, held_out) =
        (trainer.read(data)?, held_out.map(|all| trainer.read(all)).transpose()?);
    let (mut network, mut record) = run(trainer, settings, (&rows, held_out.as_ref()), random, cx)?;
    let (x, weight) = (data.features(), |row| data.weight(row));
    network.centre_on(x, weight);
    record.importances = importances(&network, x, weight)?;
    Ok((network, record))
}

fn run(
    mut trainer: Trainer,
    settings: &Settings,
    (all, held_out): (&Rows, Option<&Rows>),
    mut random: Random,
    cx: &Context<'_>,
) -> Result<(Network, Training)> {
    let epochs = settings.epochs.unwrap_or(MOST_EPOCHS);
    let n_batches = all.count.div_ceil((all.count / BATCHES).clamp(BATCH.0, BATCH.1));
    let step = |number: usize| {
        // The rate holds for half of the way, and then falls to zero.
        let left = 1.0 - number as f32 / (n_batches as f32 * epochs as f32 + 1.0);
        let share = (number as f32 / WARM_UP).min(1.0) * (2.0 * left).clamp(0.0, 1.0);
        let averaging = (AVERAGED * n_batches as f32).recip().max(4.0 / (number + 3) as f32);
        let (rate, l2) = (share * settings.learning_rate as f32, settings.weight_decay as f32);
        Step { number, rate, l2, l1: 0.0, averaging }
    };
    let mut record = Training { losses: vec![trainer.loss(all)], ..Training::default() };
    record.held_out_losses.extend(held_out.map(|rows| trainer.loss(rows)));
    let (mut best, mut order, mut number) = (trainer.network(), Vec::from_iter(0..all.count), 0);
    for epoch in 1..=epochs {
        random.shuffle(&mut order);
        let mut total = 0.0;
        for rows in order.chunks(all.count.div_ceil(n_batches)) {
            cx.check()?;
            let dropout = Dropout { share: settings.dropout as f32, key: random.bits() as u32 };
            total += trainer.differentiate(all, rows, dropout);
            number += 1;
            trainer.descend(step(number));
        }
        record.losses.push(trainer.mean(total, all));
        record.held_out_losses.extend(held_out.map(|rows| trainer.loss(rows)));
        let losses = if held_out.is_some() { &record.held_out_losses } else { &record.losses };
        cx.report(Progress::new("epochs", epoch, epochs).with_loss(losses[epoch]))?;
        if held_out.map_or(epoch == epochs, |_| losses[epoch] < losses[record.kept]) {
            (best, record.kept) = (trainer.network(), epoch);
        } else if held_out.is_some() && epoch - record.kept >= (epochs / 5).max(5) {
            break;
        }
    }
    Ok((best, record))
}

/// Each column's share of the squared contributions to the scores of some of the rows.
fn importances(
    network: &Network,
    x: &Features<'_>,
    weight: impl Fn(usize) -> f64,
) -> Result<Vec<f64>> {
    let n_scores = network.intercepts.len();
    let rows =
        Vec::from_iter((0..x.n_rows()).step_by(x.n_rows().div_ceil(512_usize.div_ceil(n_scores))));
    let mut contributions = Array3::zeros((rows.len(), x.n_columns(), n_scores));
    let unscaled = Network { scale: 1.0, ..network.clone() };
    unscaled.add_contributions(&x.take_rows(&rows)?, contributions.view_mut());
    let weights = ndarray::Array1::from_iter(rows.into_iter().map(weight));
    let squares = weights.dot(&contributions.pow2().sum_axis(Axis(2)));
    Ok((&squares / squares.sum().max(f64::MIN_POSITIVE)).to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares the gradient of every parameter with a central difference.
    fn assert_gradient<T: Task>(data: &Dataset<'_, T>) -> Result<()> {
        let (settings, mut random) =
            (Settings { width: 3, ..Settings::default() }, Random::new(1, 0));
        let inputs = Inputs::new(data.features(), 3)?;
        let mut trainer = Trainer::new(&settings, inputs, Output::new(data), &mut random)?;
        let (all, rows) = (trainer.read(data)?, Vec::from_iter((0..data.n_rows()).step_by(3)));
        fn group(trainer: &mut Trainer, at: usize) -> &mut Parameters {
            match trainer.layers.get_mut(at / 2) {
                Some(layer) if at.is_multiple_of(2) => &mut layer.weights,
                Some(layer) => &mut layer.biases,
                None => &mut trainer.embeddings,
            }
        }
        // The gradient is that of half the squared error.
        let half = if data.task().class_names().is_empty() { 0.5 } else { 1.0 };
        let loss = |trainer: &mut Trainer| {
            half * trainer.differentiate(&all, &rows, Dropout { share: 0.2, key: 7 })
                / rows.len() as f64
        };
        let groups = 0..=2 * trainer.layers.len();
        for at in groups.clone() {
            group(&mut trainer, at).values.fill_with(|| 0.2 * random.normal() as f32 + 0.1);
        }
        for at in groups {
            loss(&mut trainer);
            for (parameter, found) in
                group(&mut trainer, at).gradient.clone().into_iter().enumerate()
            {
                let mut moved = |by: f32| {
                    group(&mut trainer, at).values[parameter] += by;
                    loss(&mut trainer)
                };
                let (above, below, _) = (moved(0.004), moved(-0.008), moved(0.004));
                let due = (above - below) / 0.008;
                let error = (f64::from(found) - due).abs();
                assert!(error < 3e-6 + 0.01 * due.abs(), "{at}, {parameter}: {found} for {due}");
            }
        }
        Ok(())
    }

    #[test]
    fn gradients_agree_with_differences() -> Result<()> {
        let penguins = fitwright_datasets::penguins();
        let numbers = penguins.y().iter().map(|&class| f64::from(class));
        assert_gradient(&penguins.with_targets(numbers.collect::<Vec<_>>())?)?;
        let two = penguins.y().iter().map(|&class| class == 1);
        assert_gradient(&penguins.with_targets(two.collect::<Vec<_>>())?)?;
        assert_gradient(&penguins)
    }
}
