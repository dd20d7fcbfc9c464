//! Names to "build this" and "load this".

mod build;
mod builtin;
mod entry;

use std::any::Any;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub use build::Buildable;
pub use entry::{Entry, Role};

use crate::metric::{AnyMetric, Gives, Metric};
use crate::spec::Construct;
use crate::split::Splitter;
use crate::{
    AnyClassifier, AnyEstimator, AnyModel, AnyRegressor, AnyStep, AnyTransform, Classification,
    ErrorKind, Fit, FitTransform, FromPart, Label, Part, Predict, Regression, Result, Task,
    Transform, bail,
};

type Read<Boxed> = fn(&Part, &Registry) -> Result<Boxed>;

/// What can be built from a [`Spec`](crate::Spec), and what can be loaded from a model file.
///
/// Each crate has a function `register` that adds its own types, and `fitwright::registry()` has
/// them all. Add yours to that, and they combine with ours in specs and in saved models.
#[derive(Debug)]
pub struct Registry {
    entries: Vec<Entry>,
    /// Each reader is a `Read<B>`, where `B` is the box that it fills.
    readers: Vec<(&'static str, Box<dyn Any + Send + Sync>)>,
}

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

    /// A registry that loads this crate's fitted pipelines and wrappers, and builds nothing. A
    /// program that adds only [models](Self::model) to it links no code that fits.
    pub fn for_loading<L: Label>() -> Self {
        Self::of_steps().fitted_wrappers::<Regression>().fitted_wrappers::<Classification<L>>()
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

    /// Adds a kind of model that can be loaded, though no estimator here fits it.
    #[must_use]
    pub fn model<M: Predict + FromPart>(self) -> Self {
        self.reader(M::KIND, |part, all| M::from_part(part, all).map(AnyModel::new))
    }

    /// Adds a kind of fitted step that can be loaded, though no step here fits it.
    #[must_use]
    pub fn transform<S: Transform + FromPart>(self) -> Self {
        self.reader(S::KIND, |part, all| S::from_part(part, all).map(AnyTransform::new))
    }

    fn entry(mut self, entry: Entry) -> Self {
        self.entries.push(entry);
        self
    }

    fn reader<Boxed: 'static>(mut self, kind: &'static str, read: Read<Boxed>) -> Self {
        self.readers.push((kind, Box::new(read)));
        self
    }

    /// Everything that can be built, in the order in which it was added.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The tag of each kind of model and fitted step that can be loaded.
    pub fn kinds(&self) -> BTreeSet<&'static str> {
        self.readers.iter().map(|(kind, _)| *kind).collect()
    }

    /// Reads a model of whichever task it is, and hands it to the function for that task.
    pub fn read_either<R>(
        &self,
        part: &Part,
        regressor: impl FnOnce(AnyRegressor) -> R,
        classifier: impl FnOnce(AnyClassifier) -> R,
    ) -> Result<R> {
        AnyRegressor::from_part(part, self).map(regressor).or_else(|as_regressor| {
            if as_regressor.kind() == ErrorKind::TooLarge {
                return Err(as_regressor);
            }
            AnyClassifier::from_part(part, self).map(classifier).map_err(|as_classifier| {
                match as_classifier.to_string() == as_regressor.to_string() {
                    true => as_classifier,
                    false => as_classifier
                        .within(format!("as a regressor: {as_regressor}; as a classifier")),
                }
            })
        })
    }

    /// Reads a model file as an `M`.
    pub fn load<M: FromPart>(&self, path: impl AsRef<Path>) -> Result<M> {
        let path = path.as_ref();
        M::from_part(&Part::read(path)?, self).map_err(|error| error.within(path.display()))
    }

    pub(crate) fn read<Boxed: 'static>(&self, part: &Part) -> Result<Boxed> {
        let mut of_this_kind = self.readers.iter().filter(|(kind, _)| *kind == part.kind());
        match of_this_kind.find_map(|(_, read)| read.downcast_ref::<Read<Boxed>>()) {
            Some(read) => read(part, self),
            None => bail!(
                Format,
                "cannot load a `{}` here: it is for another task, or this program lacks that kind",
                part.kind()
            ),
        }
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}
