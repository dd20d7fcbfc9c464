//! The models that the command knows, and how to build each from text.

mod build;
mod metric;
mod settings;
mod value;

use std::fmt;

pub(crate) use build::Buildable;
use clap::ValueEnum;
pub(crate) use settings::Settings;

use crate::args::TaskName;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Model {
    /// The mean, or the shares of the classes
    Baseline,
    /// Least squares
    Ols,
    /// Least squares with an L2 penalty
    Ridge,
    /// Ridge, with the penalty chosen by cross-validation
    RidgeCv,
    /// Least squares with an L1 penalty
    Lasso,
    /// The lasso, with the penalty chosen by cross-validation
    LassoCv,
    /// Least squares with both penalties
    ElasticNet,
    /// The elastic net, with the penalty chosen by cross-validation
    ElasticNetCv,
    /// Logistic regression
    Logistic,
    /// Logistic regression, with the penalty chosen by cross-validation
    LogisticCv,
    /// One decision tree
    Tree,
    /// A random forest
    Forest,
    /// Extremely randomized trees
    ExtraTrees,
    /// Gradient boosting
    Boost,
    /// Nearest neighbours
    Knn,
}

impl Model {
    /// The task, for a model that has only one.
    pub(crate) fn only_task(self) -> Option<TaskName> {
        match self {
            Self::Baseline
            | Self::Tree
            | Self::Forest
            | Self::ExtraTrees
            | Self::Boost
            | Self::Knn => None,
            Self::Logistic | Self::LogisticCv => Some(TaskName::Classification),
            _ => Some(TaskName::Regression),
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().iter().try_for_each(|value| f.write_str(value.get_name()))
    }
}
