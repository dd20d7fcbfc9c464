//! Adding what can be built from a spec.

use std::sync::Arc;

use super::Entry;
use crate::metric::{AnyMetric, Gives, Metric};
use crate::spec::Construct;
use crate::split::Splitter;
use crate::{
    AnyEstimator, AnyModel, AnyStep, Classification, Fit, FitTransform, FromPart, Label, Registry,
    Regression, Task,
};

impl Registry {
    /// A registry of this crate's splitters, pipelines and searches. Classes are `String`s.
    pub fn new() -> Self {
        Self::for_labels::<String>()
    }

    /// Like [`new`](Self::new), for classes of type `L`.
    pub fn for_labels<L: Label>() -> Self {
        Self::for_loading::<L>()
            .splitters()
            .wrappers::<Regression>()
            .wrappers::<Classification<L>>()
    }

    /// Adds a regressor and its model.
    #[must_use]
    pub fn regressor<E>(self) -> Self
    where
        E: Construct + Fit<Regression, Model: FromPart> + 'static,
    {
        self.estimator::<E, Regression>()
    }

    /// Adds a classifier and its model, for labels of type `L`. The command's are `String`.
    #[must_use]
    pub fn classifier<E, L: Label>(self) -> Self
    where
        E: Construct + Fit<Classification<L>, Model: FromPart> + 'static,
    {
        self.estimator::<E, Classification<L>>()
    }

    /// Adds an estimator for task `T`, and its model.
    #[must_use]
    pub fn estimator<E, T: Task>(self) -> Self
    where
        E: Construct + Fit<T, Model: FromPart> + 'static,
    {
        let entry =
            Entry::new::<E, AnyEstimator<T>>(|spec, all| Ok(E::from_spec(spec, all)?.boxed()));
        self.entry(entry).model::<E::Model>()
    }

    /// Adds a preprocessing step for task `T`, and what it fits.
    #[must_use]
    pub fn step<S, T: Task>(self) -> Self
    where
        S: Construct + FitTransform<T, Fitted: FromPart> + 'static,
    {
        let entry = Entry::new::<S, AnyStep<T>>(|spec, all| Ok(S::from_spec(spec, all)?.boxed()));
        self.entry(entry).transform::<S::Fitted>()
    }

    /// Adds a splitter.
    #[must_use]
    pub fn splitter<S: Construct + Splitter + 'static>(self) -> Self {
        self.entry(Entry::new::<S, Arc<dyn Splitter>>(|spec, all| {
            Ok(Arc::new(S::from_spec(spec, all)?))
        }))
    }

    /// Adds a metric for task `T`.
    #[must_use]
    pub fn metric<M: Construct + Metric + 'static, T: Task>(self) -> Self
    where
        AnyModel<T>: Gives<M::Input>,
    {
        let entry =
            Entry::new::<M, AnyMetric<T>>(|spec, all| Ok(AnyMetric::new(M::from_spec(spec, all)?)));
        self.entry(entry.or_as::<Arc<dyn Metric<Input = M::Input>>>(|spec, all| {
            Ok(Arc::new(M::from_spec(spec, all)?))
        }))
    }

    /// Gives what was added last a second name.
    #[must_use]
    pub fn also_called(mut self, alias: &'static str) -> Self {
        self.entries.last_mut().into_iter().for_each(|entry| entry.alias = Some(alias));
        self
    }

    pub(super) fn entry(mut self, entry: Entry) -> Self {
        self.entries.push(entry);
        self
    }

    /// Everything that can be built, in the order in which it was added.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}
