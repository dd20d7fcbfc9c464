//! One sequence of rounds.

use std::sync::Arc;

use fitwright_core::trees::{Combine, Ensemble, Tree};
use fitwright_core::{Features, Random, Result};

use super::gradients::GradientPass;
use super::{Problem, Rows};
use crate::booster::{Booster, History};
use crate::grow::{Bag, GrowContext, Grower, QuantizedGradients, TreeSettings, Workspace};
use crate::numbers::keyed_bits;
use crate::threads;

/// The rows that a run measures itself on, besides those it learns from.
#[derive(Debug)]
pub(super) enum Monitor<'a> {
    Nothing,
    /// Which of the training rows to set aside.
    HeldOut(Vec<bool>),
    Validation(&'a Rows<'a>),
}

#[derive(Debug)]
pub(super) struct Run<'a> {
    problem: &'a Problem<'a>,
    tree_settings: &'a TreeSettings,
    monitor: Monitor<'a>,
    /// The weight of the rows that it learns from, and of those that it monitors.
    pub(super) weights: [f64; 2],
    /// The model before this run's first round.
    start: Booster,
    trees: Vec<Arc<Tree>>,
    /// The mean losses before the first round and after each.
    pub(super) history: History,
    /// For each output that gets trees, the score of each training row.
    scores: Vec<Vec<f64>>,
    validation_scores: Vec<Vec<f64>>,
    gradients: Vec<QuantizedGradients>,
    growers: Vec<Grower>,
    workspace: Workspace,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        problem: &'a Problem<'a>,
        tree_settings: &'a TreeSettings,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let objective = &problem.training.objective;
        let (n_rows, outputs) = (objective.n_rows, &objective.outputs);
        problem.training.check_memory()?;
        let start = problem.start(monitor.held_out());
        let scores_of = |x: &Features<'_>| -> Result<Vec<Vec<f64>>> {
            let ensemble = &start.ensemble;
            if ensemble.n_trees() == 0 {
                return Ok(outputs
                    .iter()
                    .map(|&at| vec![ensemble.base()[at]; x.n_rows()])
                    .collect());
            }
            let scores = ensemble.predict(x)?;
            Ok(outputs.iter().map(|&output| scores.column(output).to_vec()).collect())
        };
        let weight_where = |held_out: &[bool], side: bool| {
            (0..n_rows).filter(|&row| held_out[row] == side).map(|row| objective.weight(row)).sum()
        };
        let (weights, validation_scores) = match &monitor {
            Monitor::Nothing => ([objective.total_weight, 0.0], Vec::new()),
            Monitor::HeldOut(rows) => {
                ([false, true].map(|side| weight_where(rows, side)), Vec::new())
            }
            Monitor::Validation(rows) => {
                ([objective.total_weight, rows.objective.total_weight], scores_of(rows.x)?)
            }
        };
        let mut run = Self {
            scores: scores_of(problem.training.x)?,
            gradients: outputs.iter().map(|_| QuantizedGradients::new()).collect(),
            growers: outputs.iter().map(|_| Grower::new(n_rows)).collect(),
            trees: Vec::new(),
            history: History::default(),
            workspace: Workspace::new(),
            problem,
            tree_settings,
            monitor,
            weights,
            start,
            validation_scores,
        };
        run.measure().map(|()| run)
    }

    /// The rounds of this run so far.
    pub(super) fn rounds(&self) -> usize {
        self.history.training.len() - 1
    }

    /// Grows a tree for each output.
    pub(super) fn advance(&mut self) -> Result<()> {
        let work = self.problem.matrix.work() * self.gradients.len();
        threads::keep_workers_awake(threads::workers_for(work / 2), || self.grow())
    }

    fn grow(&mut self) -> Result<()> {
        let Problem { matrix, training, .. } = self.problem;
        let context =
            GrowContext { matrix, objective: &training.objective, settings: self.tree_settings };
        let round = self.start.n_rounds() + self.rounds();
        let is_random = self.tree_settings.subsample.min(self.tree_settings.max_features) < 1.0
            || self.tree_settings.random_thresholds;
        let key = if is_random { Random::new(self.problem.seed, round as u64).bits() } else { 0 };
        let bag =
            Bag { held_out: self.monitor.held_out(), share: self.tree_settings.subsample, key };
        let outputs =
            self.growers.iter_mut().zip(&self.gradients).zip(&mut self.scores).enumerate();
        let work = 2 * matrix.work() * self.gradients.len();
        let trees =
            threads::map(work, outputs.collect(), |(output, ((grower, gradients), scores))| {
                grower.grow(
                    context,
                    &self.workspace,
                    gradients,
                    (bag, keyed_bits(!key, output)),
                    scores,
                )
            });
        for (output, tree) in trees.into_iter().enumerate() {
            let tree = Arc::new(tree?);
            if let Monitor::Validation(Rows { x, .. }) = self.monitor {
                let mut alone = Ensemble::new(x.n_columns(), Combine::Sum, vec![0.0]);
                alone.push(tree.clone(), 0)?;
                alone.accumulate(x, 0..1, &mut self.validation_scores[output])?;
            }
            self.trees.push(tree);
        }
        self.measure()
    }

    /// Records the losses, and computes the gradients for the next round.
    fn measure(&mut self) -> Result<()> {
        let (objective, held_out) = (&self.problem.training.objective, self.monitor.held_out());
        let pass = GradientPass { objective, scores: &self.scores, held_out };
        let losses = pass.fill(&mut self.gradients, self.problem.may_narrow)?;
        self.history.training.push(losses.training / self.weights[0]);
        let monitored = match self.monitor {
            Monitor::Nothing => return Ok(()),
            Monitor::HeldOut(_) => losses.held_out,
            Monitor::Validation(Rows { objective, .. }) => {
                GradientPass { objective, scores: &self.validation_scores, held_out }
                    .losses()
                    .training
            }
        };
        self.history.validation.push(monitored / self.weights[1]);
        Ok(())
    }

    /// Frees the trees so far, in a run of which only the losses are wanted.
    pub(super) fn forget_trees(&mut self) {
        self.trees.clear();
    }

    /// The model after this run's first `rounds`, with the losses of all its rounds so far.
    pub(super) fn model(&self, rounds: usize) -> Result<Booster> {
        let (mut model, outputs) = (self.start.clone(), &self.problem.training.objective.outputs);
        let trees = self.trees.iter().take(rounds * outputs.len());
        for (tree, &output) in trees.zip(outputs.iter().cycle()) {
            model.ensemble.push(tree.clone(), output)?;
        }
        model.history.continue_with(&self.history, self.start.n_rounds());
        Ok(model)
    }
}

impl Monitor<'_> {
    fn held_out(&self) -> Option<&[bool]> {
        if let Self::HeldOut(rows) = self { Some(rows) } else { None }
    }
}
