//! Steps: the settings of preprocessing, and fitting them.

use crate::partitioned::{Partitioned, refusal};
use crate::{
    AnyStep, Context, Dataset, Features, Learns, Needs, Pipeline, Result, Spec, Task, Transform,
};

/// The settings of a preprocessing step. [`FitTransform`] fits them.
///
/// This trait names no task, so that [`then`](Self::then) needs no annotation.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a preprocessing step",
    note = "in a pipeline, only the last item may be an estimator"
)]
pub trait Step: Send + Sync + Sized {
    /// What fitting returns.
    type Fitted: Transform;

    /// Whether both would be fitted to the same result, so that a search can fit one for both.
    fn same_as(&self, _other: &Self) -> bool {
        false
    }

    /// What this step needs done to a raw table, given the needs of what comes `next`.
    fn needs(&self, next: Needs) -> Needs {
        Needs { imputing: true, encoding: true, wide: false, ..next }
    }

    /// What this step takes from its training rows. The default is the safe answer, with which it
    /// is refitted in every fold.
    fn learns(&self) -> Learns {
        Learns::Targets
    }

    /// Refuses by name what cannot be fitted over [partitions](crate::partitioned), which by
    /// default is everything.
    fn check_partitioned(&self) -> Result<()> {
        Err(refusal::<Self>(self.spec()))
    }

    /// Its name and settings, from which a [`Registry`](crate::Registry) builds it again. One
    /// declared with [`settings!`](crate::settings) returns `Spec::of(self)`.
    fn spec(&self) -> Result<Spec> {
        crate::spec::no_spec::<Self>()
    }

    /// This step followed by another step, or by an estimator.
    fn then<B>(self, next: B) -> Pipeline<Self, B> {
        Pipeline::new(self, next)
    }
}

/// A step that can be fitted on data for task `T`.
///
/// Implement [`fit_with`](Self::fit_with); the other methods are provided.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a preprocessing step for `{T}`")]
pub trait FitTransform<T: Task>: Step {
    /// Learns from the rows. Weights must be used or refused.
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Fitted>;

    /// Learns from the rows.
    fn fit(&self, data: &Dataset<'_, T>) -> Result<Self::Fitted> {
        self.fit_with(data, &Context::new())
    }

    /// Learns from the rows, and transforms them for the next step to learn from.
    ///
    /// A step that uses the targets overrides it, so that no row's features reveal its target.
    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(Self::Fitted, Features<'a>)> {
        let fitted = self.fit_with(data, cx)?;
        let features = fitted.apply(data.features())?;
        Ok((fitted, features))
    }

    /// [`fit_transform`](Self::fit_transform) for a whole dataset, validation rows included.
    fn fit_dataset<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(Self::Fitted, Dataset<'a, T>)> {
        let (fitted, features) = self.fit_transform(data, cx)?;
        let transformed = data.map_features(features.without_inputs(), |x| fitted.transform(x))?;
        Ok((fitted, transformed))
    }

    /// [`fit_with`](Self::fit_with) for partitions, which the next step then sees
    /// [transformed](Partitioned::transformed). Override it together with [`Step::check_partitioned`].
    fn fit_partitioned(
        &self,
        _data: &Partitioned<'_, T>,
        _cx: &Context<'_>,
    ) -> Result<Self::Fitted> {
        Err(refusal::<Self>(self.spec()))
    }

    /// Hides the type, so that steps can be chosen at run time.
    fn boxed(self) -> AnyStep<T>
    where
        Self: 'static,
    {
        AnyStep::new(self)
    }
}
