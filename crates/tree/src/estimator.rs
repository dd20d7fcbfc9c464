//! What the six estimators have in common: their builder methods, and how they are fitted.

/// Builder methods that each set the field of the same name in `self.0`.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $name: $type) -> Self {
            self.0.$name = $name.into();
            self
        }
    )*};
}

/// Declares an estimator, which wraps its `Settings`.
macro_rules! estimator {
    ($(#[$doc:meta])* $name:ident: Regression => $model:ident, $defaults:expr) => {
        estimator!(@ $(#[$doc])* $name, [], fitwright_core::Regression, $model, $defaults, |_, data| {
            Ok(data.clone())
        });
    };
    ($(#[$doc:meta])* $name:ident: Classification => $model:ident, $defaults:expr) => {
        estimator!(
            @ $(#[$doc])* $name, [L: fitwright_core::Label], fitwright_core::Classification<L>,
            $model, $defaults, fitwright_core::ClassWeight::apply
        );

        impl $name {
            setters! {
                /// Weights whole classes, on top of any row weights. By default all count alike.
                class_weight: fitwright_core::ClassWeight;
            }
        }
    };
    (
        @ $(#[$doc:meta])* $name:ident, [$($generics:tt)*], $task:ty, $model:ident,
        $defaults:expr, $weigh:expr
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $name($crate::settings::Settings);

        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }

        impl $name {
            /// The default settings.
            pub fn new() -> Self {
                Self($defaults)
            }

            setters! {
                /// The impurity that splits reduce: by default Gini for classes, and squared
                /// error for numbers.
                criterion: $crate::Criterion;
                /// The most splits between the root and a leaf. By default there is no limit.
                max_depth: impl Into<Option<usize>>;
                /// The most leaves in a tree; the split that gains most is always made next. By
                /// default there is no limit.
                max_leaves: impl Into<Option<usize>>;
                /// The fewest rows in a node that is split, whatever their weight. The default
                /// is 2.
                min_samples_split: impl Into<$crate::RowCount>;
                /// The fewest rows in a leaf, whatever their weight. The default is 1.
                min_samples_leaf: impl Into<$crate::RowCount>;
                /// The least that a split must lower the mean impurity of all training rows. The
                /// default is 0.
                min_impurity_decrease: f64;
                /// How many columns are drawn for each split to choose among. More are drawn
                /// while none of them can be split.
                max_features: impl Into<$crate::MaxFeatures>;
                /// Prunes a tree to the subtree that minimises its mean impurity plus this much
                /// for each leaf. The default, 0, prunes nothing.
                ccp_alpha: f64;
                /// The seed of all random draws. The default is 0.
                seed: u64;
            }
        }

        impl<$($generics)*> fitwright_core::Fit<$task> for $name {
            type Model = $model<$task>;

            fn fit_with(
                &self,
                data: &fitwright_core::Dataset<'_, $task>,
                cx: &fitwright_core::Context<'_>,
            ) -> fitwright_core::Result<Self::Model> {
                $crate::fit::fit_one(&self.0, data, $weigh, cx).map($model::new)
            }

            /// Ranks the columns once. Settings that differ only in the number of trees, in
            /// limits that stop growth or in pruning are cut from the same grown trees.
            fn fit_many(
                all: &[&Self],
                data: &fitwright_core::Dataset<'_, $task>,
                cx: &fitwright_core::Context<'_>,
                each: &fitwright_core::Each<'_, Self::Model>,
            ) {
                let all: Vec<_> = all.iter().map(|estimator| &estimator.0).collect();
                $crate::fit::fit_many(&all, data, $weigh, cx, &|position, fitted| {
                    each(position, fitted.map($model::new));
                });
            }

            fn needs(&self) -> fitwright_core::Needs {
                fitwright_core::Needs::NOTHING
            }
        }
    };
}

pub(crate) use {estimator, setters};
