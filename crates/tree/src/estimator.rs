//! What the six estimators have in common: their settings, and how they are fitted.

use fitwright_core::partitioned::no_work_to_spread;
use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, Each, Fit, Label, MaxFeatures, Needs,
    Regression, Result, RowCount, Spec, settings,
};

use crate::fit::{fit_many, fit_one};
use crate::{
    Criterion, ExtraTreesClassifier, ExtraTreesRegressor, ForestClassifier, ForestModel,
    ForestRegressor, TreeClassifier, TreeModel, TreeRegressor,
};

settings! {
    fn growth_settings for TreeRegressor, TreeClassifier, ForestRegressor, ForestClassifier,
        ExtraTreesRegressor, ExtraTreesClassifier
    {
        /// The impurity that splits reduce: by default Gini for classes, and squared
        /// error for numbers.
        criterion: Criterion => settings.criterion;
        /// The most splits between the root and a leaf. By default there is no limit.
        max_depth: impl Into<Option<usize>> => settings.max_depth;
        /// The most leaves in a tree; the split that gains most is always made next. By
        /// default there is no limit.
        max_leaves: impl Into<Option<usize>> => settings.max_leaves;
        /// The fewest rows in a node that is split, whatever their weight. The default
        /// is 2.
        min_samples_split: impl Into<RowCount> => settings.min_samples_split;
        /// The fewest rows in a leaf, whatever their weight. The default is 1.
        min_samples_leaf: impl Into<RowCount> => settings.min_samples_leaf;
        /// The least that a split must lower the mean impurity of all training rows. The
        /// default is 0.
        min_impurity_decrease: f64 => settings.min_impurity_decrease;
        /// The least share of a tree's total weight in a leaf, from 0 to 0.5. The default is 0.
        min_weight_fraction_leaf: f64 => settings.min_weight_fraction_leaf;
        /// How many columns are drawn for each split to choose among. More are drawn
        /// while none of them can be split.
        max_features: impl Into<MaxFeatures> => settings.max_features;
        /// Prunes a tree to the subtree that minimises its mean impurity plus this much
        /// for each leaf. The default, 0, prunes nothing.
        ccp_alpha: f64 => settings.ccp_alpha;
        /// The seed of all random draws. The default is 0.
        seed: u64 => settings.seed;
    }
}

settings! {
    fn class_settings for TreeClassifier, ForestClassifier, ExtraTreesClassifier {
        /// Weights whole classes, on top of any row weights. By default all count alike.
        class_weight: ClassWeight => settings.class_weight;
    }
}

/// Implements `Fit` for an estimator with a field `settings`. `$weigh` applies its class weights.
macro_rules! estimator {
    ($type:ident => $model:ident, Regression) => {
        estimator!($type, $model, [], Regression, false, |_, data| Ok(data.clone()));
    };
    ($type:ident => $model:ident, Classification) => {
        estimator!($type, $model, [L: Label], Classification<L>, true, ClassWeight::apply);
    };
    ($type:ident, $model:ident, [$($generics:tt)*], $task:ty, $has_classes:literal, $weigh:expr) => {
        impl $type {
            /// The default settings.
            pub fn new() -> Self {
                Self::default()
            }

            pub(crate) fn check_criterion(&self) -> Result<()> {
                self.settings.check_criterion($has_classes)
            }
        }

        impl<$($generics)*> Fit<$task> for $type {
            type Model = $model<$task>;

            fn fit_with(&self, data: &Dataset<'_, $task>, cx: &Context<'_>) -> Result<Self::Model> {
                fit_one(&self.settings, data, $weigh, cx).map($model::from)
            }

            /// Ranks the columns once. Settings that differ only in the number of trees, in
            /// limits that stop growth or in pruning are cut from the same grown trees.
            fn fit_many(
                all: &[&Self],
                data: &Dataset<'_, $task>,
                cx: &Context<'_>,
                each: &Each<'_, Self::Model>,
            ) {
                let all: Vec<_> = all.iter().map(|estimator| &estimator.settings).collect();
                fit_many(&all, data, $weigh, cx, &|position, fitted| {
                    each(position, fitted.map($model::from));
                });
            }

            fn needs(&self) -> Needs {
                Needs::NOTHING
            }

            fn check_spreads(&self) -> Result<()> {
                match self.settings.is_one_tree {
                    true => Err(no_work_to_spread::<Self>(Spec::of(self))),
                    false => Ok(()),
                }
            }

            fn spec(&self) -> Result<Spec> {
                Spec::of(self)
            }
        }
    };
}

estimator!(TreeRegressor => TreeModel, Regression);
estimator!(TreeClassifier => TreeModel, Classification);
estimator!(ForestRegressor => ForestModel, Regression);
estimator!(ForestClassifier => ForestModel, Classification);
estimator!(ExtraTreesRegressor => ForestModel, Regression);
estimator!(ExtraTreesClassifier => ForestModel, Classification);
