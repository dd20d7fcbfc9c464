//! The settings that the user left open.

use fitwright_core::Result;

use super::Rows;
use super::stopping::Stop;
use crate::grow::Rules;
use crate::settings::Settings;

/// The most rounds that a booster chooses for itself.
const MOST_ROUNDS: usize = 5000;

#[derive(Debug)]
pub(super) struct Defaults<'a> {
    settings: &'a Settings,
    directions: Vec<f64>,
    n_rows: usize,
    /// The weight of a typical row, where that is less than 1.
    unit: f64,
    is_weighted: bool,
}

impl<'a> Defaults<'a> {
    pub(super) fn new(settings: &'a Settings, rows: &Rows<'_>) -> Result<Self> {
        let mut weights = rows.objective.weights.unwrap_or(&[1.0]).to_vec();
        let middle = weights.len() / 2;
        Ok(Self {
            settings,
            directions: settings.directions(rows.x.schema())?,
            n_rows: rows.objective.n_rows,
            unit: weights.select_nth_unstable_by(middle, f64::total_cmp).1.min(1.0),
            is_weighted: rows.objective.weights.is_some(),
        })
    }

    /// The user's settings, and these where there are none.
    fn with(&self, rate: f64, max_leaves: usize, max_features: f64, random: bool) -> Rules {
        let given = self.settings;
        let max_leaves = if given.max_depth.is_some() { usize::MAX } else { max_leaves };
        Rules {
            learning_rate: given.learning_rate.unwrap_or(rate),
            max_leaves: given.max_leaves.unwrap_or(max_leaves),
            max_depth: given.max_depth.unwrap_or(usize::MAX),
            min_samples_leaf: given.min_samples_leaf.unwrap_or((self.n_rows / 20).clamp(1, 20)),
            l1: given.l1,
            l2: given.l2.unwrap_or(self.unit),
            min_gain: given.min_gain,
            subsample: given.subsample.unwrap_or(1.0),
            max_features: given.max_features.unwrap_or(max_features),
            random_thresholds: given.random_thresholds.unwrap_or(random),
            category_penalty: given.category_penalty,
            directions: self.directions.clone(),
            is_weighted: self.is_weighted,
        }
    }

    pub(super) fn usual(&self) -> Rules {
        match self.settings.n_estimators {
            Some(_) => self.with(0.1, 31, 1.0, false),
            None => self.with(0.04, 31, 0.4, false),
        }
    }

    /// Other defaults that suit some tables better.
    pub(super) fn alternatives(&self) -> Vec<Rules> {
        Vec::new()
    }

    pub(super) fn stop(&self, rules: &Rules) -> Stop {
        let Settings { n_estimators, patience, .. } = *self.settings;
        Stop {
            most_rounds: n_estimators.unwrap_or(MOST_ROUNDS),
            patience: patience.unwrap_or((3.0 / rules.learning_rate).clamp(20.0, 500.0) as usize),
            ignores_crumbs: patience.is_none(),
        }
    }

    /// The rounds for rows that are too few to hold any out.
    pub(super) fn blind_rounds(&self, rules: &Rules) -> usize {
        ((10.0 / rules.learning_rate).ceil() as usize).min(self.stop(rules).most_rounds)
    }

    /// All rows bear a little more fitting than the five sixths that a fold learns from.
    pub(super) fn rounds_for_all_rows(&self, best_on_folds: usize) -> usize {
        (best_on_folds + best_on_folds / 8).min(self.settings.n_estimators.unwrap_or(MOST_ROUNDS))
    }
}
