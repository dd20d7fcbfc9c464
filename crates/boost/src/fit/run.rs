//! One sequence of rounds.

use std::sync::Arc;

use fitwright_core::trees::{Combine, Ensemble, Tree};
use fitwright_core::{Random, Result};

use super::Problem;
use super::gradients::GradientPass;
use super::problem::Rows;
use crate::grow::{Bag, GrowContext, Grower, QuantizedGradients, TreeSettings, Workspace};
use crate::keyed_random::keyed_bits;
use crate::objective::{Role, totals_by};
use crate::threads;
use fitwright_models::boost::{Booster, History};

/// The rows that a run measures itself on, besides those it learns from.
#[derive(Debug)]
pub(super) enum Monitor<'a> {
    Nothing,
    /// The role of each of the problem's own rows.
    HeldOut(Vec<Role>),
    Validation(&'a Rows<'a>),
}

#[derive(Debug)]
pub(super) struct Run<'a> {
    pub(super) problem: &'a Problem<'a>,
    tree_settings: TreeSettings,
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
        tree_settings: TreeSettings,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let objective = &problem.training.objective;
        let outputs = &objective.outputs;
        problem.training.check_memory(1)?;
        let start = problem.start(monitor.roles())?;
        let (weights, validation_scores) = match &monitor {
            Monitor::Nothing => ([objective.total_weight, 0.0], Vec::new()),
            Monitor::HeldOut(roles) => {
                let roles = roles.iter().map(|&role| role as usize);
                let totals = totals_by(objective.workers, roles, 3, objective.weights)?;
                ([Role::Training, Role::HeldOut].map(|role| totals[role as usize]), Vec::new())
            }
            Monitor::Validation(rows) => (
                [objective.total_weight, rows.objective.total_weight],
                rows.scores(&start.ensemble)?,
            ),
        };
        let mut run = Self {
            scores: problem.training.scores(&start.ensemble)?,
            gradients: outputs.iter().map(|_| QuantizedGradients::new()).collect(),
            growers: outputs.iter().map(|_| Grower::new(objective.n_own)).collect(),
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
        let round = self.start.n_rounds() + self.rounds();
        let (objective, settings) = (&training.objective, &*self.tree_settings.of_round(round));
        let context = GrowContext { matrix, objective, settings };
        let is_random =
            settings.subsample.min(settings.max_features) < 1.0 || settings.has_random_thresholds();
        let key = if is_random { Random::new(settings.seed, round as u64).bits() } else { 0 };
        let (roles, numbers) = (self.monitor.roles(), matrix.rows.numbers.as_deref());
        let bag = Bag { roles, numbers, share: settings.subsample, key };
        let work = matrix.rows.shared_work(2 * matrix.work() * self.gradients.len());
        let outputs = self.growers.iter_mut().zip(&self.gradients).zip(&mut self.scores);
        let trees = threads::map(work, outputs.enumerate(), |(at, output)| {
            let ((grower, gradients), scores) = output;
            grower.grow(context, &self.workspace, gradients, (bag, keyed_bits(!key, at)), scores)
        });
        for (output, tree) in trees.into_iter().enumerate() {
            let tree = Arc::new(tree?);
            if let Monitor::Validation(Rows { x: Some(x), .. }) = self.monitor {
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
        let (objective, roles) = (&self.problem.training.objective, self.monitor.roles());
        let pass = GradientPass { objective, scores: &self.scores, roles };
        let losses =
            pass.fill(&mut self.gradients, self.problem.matrix, self.problem.may_narrow)?;
        self.history.training.push(losses.training / self.weights[0]);
        let monitored = match self.monitor {
            Monitor::Nothing => return Ok(()),
            Monitor::HeldOut(_) => losses.held_out,
            Monitor::Validation(Rows { objective, .. }) => {
                GradientPass { objective, scores: &self.validation_scores, roles }
                    .losses()?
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
    fn roles(&self) -> Option<&[Role]> {
        if let Self::HeldOut(roles) = self { Some(roles) } else { None }
    }
}
