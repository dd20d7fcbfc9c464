//! Single decision trees.

use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, Label, Regression, Result, Task, settings,
};

use crate::fit::{Weigh, fit_and_inspect};
use crate::settings::Settings;
use crate::{Criterion, PruningPath, grow, prune};

/// A decision tree that predicts numbers.
///
/// Each split is the one, over all columns and thresholds, that most lowers
/// `Σ weight(child) · impurity(child)`. Ties go to the first column and the lowest threshold.
/// By default the tree grows until each leaf is pure or its rows cannot be told apart.
///
/// A category of more than eight levels is penalised for their number, so that it cannot win by
/// fitting noise.
///
/// ```
/// use fitwright_core::prelude::*;
/// use fitwright_tree::TreeRegressor;
///
/// let data = Dataset::new([[1.0], [2.0], [3.0], [4.0]], [10.0, 12.0, 30.0, 34.0])?;
/// let stump = TreeRegressor::new().max_depth(1).fit(&data)?;
/// assert_eq!(stump.predict_one(&[3.5])?, 32.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct TreeRegressor {
    pub(crate) settings: Settings,
}

impl Default for TreeRegressor {
    fn default() -> Self {
        Self { settings: Settings::tree(Criterion::SquaredError) }
    }
}

settings! {
    impl TreeRegressor as "tree", "One decision tree",
        with [growth_settings], check Self::check_criterion,
        search [max_depth: [2, 3, 4, 6, 9, 14], min_samples_leaf: [1, 5, 20, 50]] {}
}

/// A decision tree that predicts classes, with their weighted shares in a leaf as
/// probabilities. It grows as a [`TreeRegressor`] does.
///
/// ```
/// use fitwright_core::prelude::*;
/// use fitwright_tree::{Criterion, TreeClassifier};
///
/// let data = Dataset::new([[1.4], [1.5], [4.7], [5.1]], ["short", "short", "long", "long"])?;
/// let model = TreeClassifier::new().criterion(Criterion::Entropy).fit(&data)?;
/// assert_eq!(model.predict_one(&[4.0])?, "long");
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct TreeClassifier {
    pub(crate) settings: Settings,
}

impl Default for TreeClassifier {
    fn default() -> Self {
        Self { settings: Settings::tree(Criterion::Gini) }
    }
}

settings! {
    impl TreeClassifier as "tree", "One decision tree",
        with [growth_settings, class_settings], check Self::check_criterion,
        search [max_depth: [2, 3, 4, 6, 9, 14], min_samples_leaf: [1, 5, 20, 50]] {}
}

impl TreeRegressor {
    /// Grows the tree without pruning, and lists each `ccp_alpha` at which it would lose leaves.
    pub fn pruning_path(&self, data: &Dataset<'_, Regression>) -> Result<PruningPath> {
        pruning_path(&self.settings, data, |_, data| Ok(data.clone()))
    }
}

impl TreeClassifier {
    /// Grows the tree without pruning, and lists each `ccp_alpha` at which it would lose leaves.
    pub fn pruning_path<L: Label>(
        &self,
        data: &Dataset<'_, Classification<L>>,
    ) -> Result<PruningPath> {
        pruning_path(&self.settings, data, ClassWeight::apply)
    }
}

fn pruning_path<T: Task>(
    settings: &Settings,
    data: &Dataset<'_, T>,
    weigh: Weigh<T>,
) -> Result<PruningPath> {
    let unpruned = Settings { ccp_alpha: 0.0, ..settings.clone() };
    let (fitted, impurity) = fit_and_inspect(&unpruned, data, weigh, &Context::new(), |problem| {
        grow::impurity(problem, settings.criterion)
    })?;
    Ok(prune::path(fitted.ensemble.tree(0), impurity))
}
