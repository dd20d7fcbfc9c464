//! The name of each metric and baseline in a spec.

use fitwright_core::{Classification, Label, Registry, Regression, settings};
use serde::de::DeserializeOwned;

use crate::measures::*;

/// Adds every metric and baseline, with labels of type `L` for classes.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    let registry = registry
        .regressor::<MeanBaseline>()
        .also_called("baseline")
        .regressor::<MedianBaseline>()
        .regressor::<QuantileBaseline>()
        .classifier::<PriorBaseline, L>()
        .also_called("baseline")
        .classifier::<MajorityBaseline, L>();
    register_metrics::<L>(registry)
}

/// Declares each metric's settings and registers it, from one line.
macro_rules! metrics {
    ($($task:ty { $($type:ident as $name:literal, $about:literal $(with $groups:tt)? $({ $($list:tt)* })?;)* })*) => {
        $($(settings! { impl $type as $name, $about $(, with $groups)? { $($($list)*)? } })*)*

        fn register_metrics<L: Label>(registry: Registry) -> Registry {
            registry $($(.metric::<$type, $task>())*)*
        }
    };
}

metrics! {
    Regression {
        Mse as "mse", "The mean squared error";
        Rmse as "rmse", "The root of the mean squared error";
        Mae as "mae", "The mean absolute error";
        MedianAbsoluteError as "median-absolute-error", "The median of the absolute errors";
        Mape as "mape", "The mean absolute error as a fraction of the truth";
        R2 as "r2", "The share of the variance that is explained";
        ExplainedVariance as "explained-variance", "R² that forgives a constant bias";
        PoissonDeviance as "poisson-deviance", "The mean Poisson deviance";
        GammaDeviance as "gamma-deviance", "The mean gamma deviance";
        Deviance as "deviance", "The mean deviance of any family" {
            /// The family, such as `poisson` or `tweedie:1.5`.
            family => 0;
        };
        Gini as "gini", "How well the predictions order the amounts";
        PinballLoss as "pinball-loss", "The loss of a predicted quantile" {
            /// The quantile, from 0 to 1.
            quantile => 0;
        };
    }
    Classification<L> {
        Accuracy as "accuracy", "The share of rows that are predicted right";
        ErrorRate as "error-rate", "The share of rows that are predicted wrong";
        BalancedAccuracy as "balanced-accuracy", "The mean recall of the classes";
        MatthewsCorrelation as "matthews-correlation", "The correlation of truth and prediction";
        CohenKappa as "cohen-kappa", "Agreement beyond chance";
        Precision as "precision", "The share of predictions of a class that are right" with [average_setting];
        Recall as "recall", "The share of the rows of a class that are found" with [average_setting];
        Specificity as "specificity", "The share of the other rows that are not taken for a class" with [average_setting];
        F1 as "f1", "The harmonic mean of precision and recall" with [average_setting];
        LogLoss as "log-loss", "The mean log loss";
        BrierScore as "brier-score", "The mean squared error of the probabilities";
        RocAucOvr as "roc-auc-ovr", "The ROC AUC of each class against the rest" with [average_setting];
        AveragePrecision as "average-precision", "The precision averaged over recall" with [average_setting];
        RocAuc as "roc-auc", "The area under the ROC curve";
        RocAucOvo as "roc-auc-ovo", "The mean ROC AUC of each pair of classes";
        Lift as "lift", "How many times as common the second class is among the top-scoring rows" {
            /// The share of the rows that are taken, above 0 and up to 1.
            share => 0;
        };
        FBeta as "f-beta", "Like F1, with recall some times as important as precision" {
            /// How many times as important recall is.
            beta => 0;
            /// `macro`, `micro`, `weighted`, or the name of the one class to judge.
            average => 1;
        };
    }
}

settings! {
    fn average_setting for Precision, Recall, Specificity, F1, RocAucOvr, AveragePrecision {
        /// `macro`, `micro`, `weighted`, or the name of the one class to judge.
        average => 0;
    }
}
