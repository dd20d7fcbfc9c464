//! Finding a metric by its name.

use std::sync::Arc;

use fitwright::core::bail;
use fitwright::core::metric::Metrics;
use fitwright::experiment::Classes;
use fitwright::prelude::*;
use fitwright::table::nearest;

use super::value::Value;

/// One metric, chosen at run time.
pub(super) type AnyMetric<M> = Vec<Arc<dyn Metrics<M>>>;

macro_rules! shared {
    ($($metric:expr),*) => { vec![$(Arc::new($metric)),*] };
}

/// The named metric for a regressor, or by default RMSE.
pub(super) fn for_numbers<M: Predict<Task = Regression>>(
    name: Option<&str>,
) -> Result<AnyMetric<M>> {
    pick(
        name,
        shared![
            Rmse,
            Mse,
            Mae,
            MedianAbsoluteError,
            Mape,
            R2,
            ExplainedVariance,
            PoissonDeviance,
            GammaDeviance
        ],
    )
}

/// The named metric for a classifier, or by default log loss.
pub(super) fn for_classes<M: PredictProba<Task = Classes>>(
    name: Option<&str>,
) -> Result<AnyMetric<M>> {
    let all: AnyMetric<M> = shared![
        LogLoss,
        Accuracy,
        BalancedAccuracy,
        F1(Average::Macro),
        F1(Average::Weighted),
        Precision(Average::Macro),
        Recall(Average::Macro),
        RocAuc,
        BrierScore,
        MatthewsCorrelation,
        CohenKappa
    ];
    pick(name, all)
}

impl<M: PredictProba<Task = Classes>> Value for AnyMetric<M> {
    fn parse(text: &str) -> Result<Self> {
        for_classes(Some(text))
    }
}

fn pick<M: Predict>(name: Option<&str>, mut all: AnyMetric<M>) -> Result<AnyMetric<M>> {
    let names: Vec<String> = all.describe().into_iter().map(|metric| metric.name).collect();
    let name = name.map_or_else(|| names[0].clone(), |name| name.to_lowercase().replace('-', "_"));
    let Some(position) = names.iter().position(|known| *known == name) else {
        let hint = nearest(&name, names.iter().map(String::as_str))
            .map(|near| format!(" (did you mean `{near}`?)"));
        bail!(
            Setting,
            "there is no metric `{name}` for this task{}; there are {}",
            hint.unwrap_or_default(),
            names.join(", ")
        );
    };
    Ok(vec![all.swap_remove(position)])
}
