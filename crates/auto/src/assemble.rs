//! Putting the chosen members together, as a model and as the spec that fits it again.

use fitwright_core::view::Leaderboard;
use fitwright_core::{AnyEstimator, AnyModel, AnyTransform, Fit, PipelineModel, Result, Spec};
use fitwright_ensemble::{Bagged, Blend, BlendModel};
use fitwright_models::ensemble::Choice;
use fitwright_preprocess::Prepared;

use crate::AutoModel;
use crate::candidate::Members;
use crate::derived::DerivedFold;

/// A candidate that has a place in the blend.
pub(crate) struct Member<T: Members> {
    pub(crate) estimator: AnyEstimator<T>,
    /// One for each fold, or one of all rows.
    pub(crate) models: Vec<AnyModel<T>>,
    pub(crate) weight: f64,
}

/// The steps, and then the blend. Each member's estimator fits the mean of its models.
pub(crate) fn after_steps<T: Members>(
    steps: &AnyTransform,
    derive: bool,
    members: Vec<Member<T>>,
) -> Result<AutoModel<T>> {
    let mean = |member: &Member<T>| match &member.models[..] {
        [only] => Ok(only.clone()),
        all => BlendModel::mean(all.to_vec()).map(AnyModel::new),
    };
    let model = blend_after(steps, members.iter().map(mean).collect::<Result<_>>()?, &members)?;
    Ok(auto_model(model, Prepared::new(blend(members)).derive(derive).spec()?))
}

/// The mean over the folds of each one's own steps and blend. `bag` fits an estimator on those folds.
pub(crate) fn in_each_fold<T: Members>(
    folds: &[DerivedFold<'_, T>],
    members: Vec<Member<T>>,
    bag: impl FnOnce(AnyEstimator<T>) -> Bagged<AnyEstimator<T>>,
) -> Result<AutoModel<T>> {
    let of_fold = |k: usize| {
        let models = members.iter().map(|member| member.models[k].clone());
        blend_after(&folds[k].train.steps, models.collect(), &members)
    };
    let models = (0..members[0].models.len()).map(of_fold).collect::<Result<_>>()?;
    let model = AnyModel::new(BlendModel::mean(models)?);
    Ok(auto_model(model, bag(Prepared::new(blend(members)).boxed()).spec()?))
}

fn blend<T: Members>(members: Vec<Member<T>>) -> Blend<AnyEstimator<T>> {
    let (estimators, weights): (Vec<_>, Vec<_>) =
        members.into_iter().map(|member| (member.estimator, member.weight)).unzip();
    Blend::new(estimators).weights(weights)
}

/// The steps, and then one model for each member, with its weight.
fn blend_after<T: Members>(
    steps: &AnyTransform,
    models: Vec<AnyModel<T>>,
    members: &[Member<T>],
) -> Result<AnyModel<T>> {
    let weights: Vec<f64> = members.iter().map(|member| member.weight).collect();
    let blend = AnyModel::new(BlendModel::new(models, &weights)?);
    Ok(AnyModel::new(PipelineModel::new(steps.clone(), blend)))
}

fn auto_model<T: Members>(model: AnyModel<T>, spec: Spec) -> AutoModel<T> {
    let leaderboard = Leaderboard::default();
    AutoModel {
        model,
        choice: Choice { spec, leaderboard, was_cut_short: false, importances: None },
    }
}
