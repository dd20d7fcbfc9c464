//! What a model has to say about its own fit.

use ndarray::Array2;
use serde::Serialize;

use super::{Leaderboard, ModelRef, Sources, View};
use crate::select::SearchResults;
use crate::{Schema, Spec};

/// What a model has to say about its own fit, as plain data. Start from the default, or from the
/// diagnostics of the model inside, and set the fields that apply.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The settings that fitting used or chose, under the names of their builder methods.
    pub settings: Vec<(&'static str, f64)>,
    /// The held-out score along each setting that the model tuned for itself.
    pub curves: Vec<TuningCurve>,
    /// The coefficients along a penalty.
    pub paths: Option<CoefficientPaths>,
    /// The steps or sweeps that an iterative solver took, as its `max_iter` counts them.
    pub iterations: Option<usize>,
    /// The loss round by round.
    pub history: Option<LossHistory>,
    /// Each column's name and share of the gain. They are the model's own input columns, unless
    /// an opaque step hides where the later ones come from.
    pub importances: Option<Vec<(String, f64)>>,
    /// What a reader should know before trusting the fit, a sentence each.
    pub cautions: Vec<String>,
    /// The ranked candidates of a search.
    pub search: Option<SearchResults>,
    /// The candidates that a blend was chosen from.
    pub leaderboard: Option<Leaderboard>,
    /// For an estimator that works against the clock: its spec with what it chose spelt out, which
    /// fits the same model with no clock.
    pub resolved: Option<Spec>,
}

/// The held-out score at each value of a setting.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TuningCurve {
    /// The name of the setting.
    pub setting: &'static str,
    /// The values that were tried.
    pub values: Vec<f64>,
    /// The name of the metric.
    pub metric: String,
    /// The mean score of each value.
    pub means: Vec<f64>,
    /// The standard error of each mean.
    pub standard_errors: Vec<f64>,
    /// The value that was chosen.
    pub chosen: f64,
}

/// The coefficients at each value of a penalty.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CoefficientPaths {
    /// The name of the penalty.
    pub setting: &'static str,
    /// Its values.
    pub values: Vec<f64>,
    /// The name of each column.
    pub names: Vec<String>,
    /// A row for each value, and a column for each name.
    pub coefficients: Array2<f64>,
    /// The value that was chosen.
    pub chosen: f64,
}

/// The mean loss before the first round and after each.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LossHistory {
    /// On the rows that were learnt from.
    pub training: Vec<f64>,
    /// On held-out rows; empty if there were none.
    pub validation: Vec<f64>,
    /// The number of rounds that the model kept.
    pub kept: usize,
}

impl Diagnostics {
    /// What follows from a model's view alone: the importances of trees, and whatever the models
    /// inside have to say. It is what [`Predict::diagnostics`](crate::Predict::diagnostics) gives
    /// by default.
    pub fn from_view(model: &impl crate::Predict) -> Self {
        let schema = model.schema();
        match model.view() {
            View::Opaque | View::Constant(_) | View::Linear(_) | View::Network { .. } => {
                Self::default()
            }
            View::Trees { ensemble, .. } => {
                Self { importances: Some(named(schema, ensemble.importances())), ..Self::default() }
            }
            View::Wrapper(wrapper) => wrapper.inner.diagnostics(),
            View::Pipeline { step, model } => {
                let mut inner = model.diagnostics();
                if let Some(shares) = shares_by_column(&inner, model)
                    && let Some(sources) = Sources::through(schema, &[step])
                    && let Some(sources) = sources.aligned_to(model.schema())
                {
                    inner.importances = Some(named(schema, sources.add_up(shares)));
                }
                inner
            }
            View::Blend(members) => Self::of_blend(schema, &members),
        }
    }

    /// The members' cautions, and the weighted mean of the importances of those that have any.
    fn of_blend(schema: &Schema, members: &[(f64, ModelRef<'_>)]) -> Self {
        let (mut all, mut sums, mut total) = (Self::default(), vec![0.0; schema.n_columns()], 0.0);
        for &(weight, member) in members {
            let own = member.diagnostics();
            if let Some(shares) = shares_by_column(&own, member)
                && let Some(sources) = Sources::through(schema, &[])
                && let Some(sources) = sources.aligned_to(member.schema())
            {
                let terms = sums.iter_mut().zip(sources.add_up(shares));
                terms.for_each(|(sum, share)| *sum += share * weight.abs());
                total += weight.abs();
            }
            for caution in own.cautions {
                if !all.cautions.contains(&caution) {
                    all.cautions.push(caution);
                }
            }
        }
        let means = (total > 0.0).then(|| sums.into_iter().map(|sum| sum / total).collect());
        Self { importances: means.map(|means| named(schema, means)), ..all }
    }
}

fn named(schema: &Schema, shares: Vec<f64>) -> Vec<(String, f64)> {
    (0..).map(|column| schema.name(column).into_owned()).zip(shares).collect()
}

/// The importances, if they are those of the model's own columns.
fn shares_by_column(diagnostics: &Diagnostics, model: ModelRef<'_>) -> Option<Vec<f64>> {
    let (shares, schema) = (diagnostics.importances.as_ref()?, model.schema());
    let are_own = shares.len() == schema.n_columns()
        && shares.iter().enumerate().all(|(column, (name, _))| *name == schema.name(column));
    are_own.then(|| shares.iter().map(|(_, share)| *share).collect())
}
