//! The settings that the user left open.

use fitwright_core::Result;

use super::Problem;
use super::stopping::StoppingRule;
use crate::Link;
use crate::grow::TreeSettings;
use crate::settings::Settings;
use crate::statistics::{Lists, Weighted};

/// The most rounds that a booster chooses for itself.
const MOST_ROUNDS: usize = 5000;
/// The histogram updates in a round of about a millisecond, which leaves time to spend on accuracy.
const CHEAP_ROUND: usize = 2_500_000;

/// Rounds times learning rate, beyond which a table has more detail than small trees can hold.
pub(super) const SLOW_FIT: f64 = 50.0;

/// The rows from which trees are large, and all alike.
const LARGE_ROWS: usize = 100_000;
/// The fewest rows whose trees vary.
const LEAST_ROWS_TO_VARY: usize = 200;
/// The `l2` and `path_smoothing` of presets that shrink, and the rows from which they apply in full.
const SHRINKAGE: (f64, f64, usize) = (4.0, 20.0, 500);

/// The defaults that go together.
#[derive(Debug, Clone, Copy)]
struct Preset {
    /// It is doubled if the trees vary, since most of those are smaller than the limit.
    max_leaves: usize,
    min_samples_leaf: usize,
    max_features: f64,
    random_thresholds: bool,
    varies: bool,
    shrinks: bool,
}

/// With a given number of rounds nothing is random, as in the textbook.
const PLAIN: Preset = Preset {
    max_leaves: 31,
    min_samples_leaf: 20,
    max_features: 1.0,
    random_thresholds: false,
    varies: false,
    shrinks: false,
};
const LARGE: Preset = Preset { max_leaves: 63, max_features: 0.7, ..PLAIN };
/// For a target with next to no noise, which shrinking and random thresholds would only blur.
const SHARP: Preset = Preset { max_leaves: 24, min_samples_leaf: 5, max_features: 0.45, ..PLAIN };
const USUAL: Preset = Preset { varies: true, shrinks: true, ..SHARP };
/// Small tables often do better with small trees whose steps are scattered, and so blur.
const SMOOTH: Preset =
    Preset { max_leaves: 10, max_features: 0.4, random_thresholds: true, varies: false, ..USUAL };
const NEARLY_ADDITIVE: Preset = Preset { max_leaves: 4, ..SMOOTH };

#[derive(Debug)]
pub(super) struct Defaults<'a> {
    settings: &'a Settings,
    directions: Vec<f64>,
    n_rows: usize,
    n_columns: usize,
    work_of_round: usize,
    /// The weight of a typical row, where that is less than 1.
    unit: f64,
    is_weighted: bool,
    link: Link,
}

impl<'a> Defaults<'a> {
    pub(super) fn new(settings: &'a Settings, problem: &Problem<'_>) -> Result<Self> {
        let objective = &problem.training.objective;
        let n_rows = problem.matrix.rows.n_all;
        let median_weight = match objective.weights {
            None => 1.0,
            Some(weights) => {
                // The upper of the two middle weights, if their number is even.
                let share = ((n_rows / 2) as f64 + 0.5) / n_rows as f64;
                let weights = Weighted { values: weights.to_vec(), weights: None };
                Lists::new(objective.workers, vec![weights])?.quantiles(share)?[0]
            }
        };
        Ok(Self {
            settings,
            directions: settings.directions(problem.schema)?,
            n_rows,
            n_columns: problem.schema.n_columns(),
            work_of_round: problem.matrix.work_of_tree() * objective.outputs.len(),
            unit: median_weight.min(1.0),
            is_weighted: objective.weights.is_some(),
            link: objective.link(),
        })
    }

    /// The user's settings, and those of the `preset` where there are none.
    fn tree_settings(&self, preset: Preset) -> TreeSettings {
        let given = self.settings;
        let rate = match self.work_of_round / CHEAP_ROUND {
            0 if given.n_estimators.is_none() => 0.04,
            1..8 if given.n_estimators.is_none() => 0.06,
            _ => 0.1,
        };
        // One who sets the penalty or the depth gets those trees, and nothing besides.
        let is_free = given.l2.is_none() && given.max_depth.is_none();
        let may_vary = preset.varies
            && is_free
            && given.max_leaves.is_none()
            && self.n_rows >= LEAST_ROWS_TO_VARY;
        let varies = given.vary_trees.unwrap_or(may_vary);
        let max_leaves = match given.max_depth {
            Some(depth) if varies => 2_usize.saturating_pow(depth.min(64) as u32),
            Some(_) => usize::MAX,
            None => preset.max_leaves * if varies { 2 } else { 1 },
        };
        let (l2, smoothing, enough) = SHRINKAGE;
        let shrinkage = if preset.shrinks && is_free {
            self.n_rows.min(enough) as f64 / enough as f64
        } else {
            0.0
        };
        let min_samples_leaf = (self.n_rows / 20).clamp(1, preset.min_samples_leaf);
        TreeSettings {
            learning_rate: given.learning_rate.unwrap_or(rate),
            max_leaves: given.max_leaves.unwrap_or(max_leaves),
            max_depth: given.max_depth.unwrap_or(usize::MAX),
            min_samples_leaf: given
                .min_samples_leaf
                .map_or(min_samples_leaf, |rows| rows.of(self.n_rows)),
            l1: given.l1,
            l2: given.l2.unwrap_or(self.unit * (shrinkage * l2).max(1.0)),
            min_gain: given.min_gain,
            subsample: given.subsample,
            max_features: given
                .max_features
                .map_or(preset.max_features, |given| given.share_of(self.n_columns)),
            random_thresholds: given.random_thresholds.or(preset.random_thresholds.then_some(true)),
            varies,
            path_smoothing: given.path_smoothing.unwrap_or(shrinkage * smoothing),
            category_penalty: given.category_penalty,
            directions: self.directions.clone(),
            is_weighted: self.is_weighted,
            seed: given.seed,
        }
    }

    pub(super) fn usual(&self) -> TreeSettings {
        self.tree_settings(match self.settings.n_estimators {
            Some(_) => PLAIN,
            None if self.n_rows < LARGE_ROWS => USUAL,
            None => LARGE,
        })
    }

    /// The defaults to try on the same folds if the usual ones leave next to no loss.
    pub(super) fn sharp(&self) -> Option<TreeSettings> {
        let is_usual = self.settings.n_estimators.is_none() && self.n_rows < LARGE_ROWS;
        Some(self.tree_settings(SHARP)).filter(|sharp| is_usual && *sharp != self.usual())
    }

    /// Ever simpler defaults to try on the same folds, where there is time.
    pub(super) fn alternatives(&self) -> Vec<TreeSettings> {
        let is_free = self.settings.n_estimators.is_none() && self.work_of_round < CHEAP_ROUND;
        let presets: &[Preset] = match self.n_rows {
            ..5_000 if is_free => &[SMOOTH, NEARLY_ADDITIVE],
            ..10_000 if is_free => &[SMOOTH],
            _ => &[],
        };
        let mut all: Vec<TreeSettings> =
            presets.iter().map(|&preset| self.tree_settings(preset)).collect();
        all.dedup();
        all.retain(|tree_settings| *tree_settings != self.usual());
        all
    }

    /// How many of six folds to start with: enough to hold out 3,000 rows, or fewer if it is slow.
    pub(super) fn n_folds(&self) -> usize {
        let rows = if self.work_of_round < CHEAP_ROUND { 3_000_usize } else { 600 };
        (6 * rows).div_ceil(self.n_rows).min(6)
    }

    pub(super) fn stop(&self, tree_settings: &TreeSettings) -> StoppingRule {
        let Settings { n_estimators, patience, .. } = *self.settings;
        // The log loss of classes that can be told apart falls for ever, but to no purpose. Few rows
        // cannot vouch for probabilities near 1, so there it is given up sooner.
        let of_first = match self.link {
            Link::Logit | Link::Softmax => (0.03 / self.n_rows as f64).max(1e-4),
            _ => 1e-10,
        };
        StoppingRule {
            most_rounds: n_estimators.unwrap_or(MOST_ROUNDS),
            patience: patience
                .unwrap_or((3.0 / tree_settings.learning_rate).clamp(20.0, 500.0) as usize),
            min_delta: if patience.is_some() { [0.0; 2] } else { [2e-4, of_first] },
        }
    }

    /// The rounds for rows that are too few to hold any out.
    pub(super) fn blind_rounds(&self, tree_settings: &TreeSettings) -> usize {
        ((10.0 / tree_settings.learning_rate).ceil() as usize)
            .min(self.stop(tree_settings).most_rounds)
    }

    /// All rows bear a little more fitting than the five sixths that a fold learns from.
    pub(super) fn rounds_for_all_rows(&self, best_on_folds: usize) -> usize {
        (best_on_folds + best_on_folds / 8).min(self.settings.n_estimators.unwrap_or(MOST_ROUNDS))
    }
}
