//! Names to "build this" and "load this".

#[cfg(feature = "fit")]
mod add;
#[cfg(feature = "fit")]
mod build;
#[cfg(feature = "fit")]
mod builtin;
#[cfg(feature = "fit")]
mod entry;

use std::any::Any;
use std::collections::BTreeSet;
use std::path::Path;

#[cfg(feature = "fit")]
pub use build::Buildable;
#[cfg(feature = "fit")]
pub use entry::{Entry, Role};

use crate::boxed::Identity;
use crate::select::SearchModel;
use crate::{
    AnyClassifier, AnyModel, AnyRegressor, AnyTransform, Classification, ErrorKind, FromPart,
    Label, OffsetModel, Part, PipelineModel, Predict, RecordedModel, Regression, Result, Task,
    Transform, bail,
};

type Read<Boxed> = fn(&Part, &Registry) -> Result<Boxed>;

/// What can be built from a [`Spec`](crate::Spec), and what can be loaded from a model file.
///
/// Each crate has a function `register` that adds its own types, and `fitwright::registry()` has
/// them all. Add yours to that, and they combine with ours in specs and in saved models.
#[derive(Debug)]
pub struct Registry {
    #[cfg(feature = "fit")]
    entries: Vec<Entry>,
    /// Each reader is a `Read<B>`, where `B` is the box that it fills.
    readers: Vec<(&'static str, Box<dyn Any + Send + Sync>)>,
}

impl Registry {
    /// A registry that loads this crate's fitted pipelines and wrappers, and builds nothing. It is
    /// the only one that needs no feature `fit`.
    pub fn for_loading<L: Label>() -> Self {
        Self::of_steps().fitted_wrappers::<Regression>().fitted_wrappers::<Classification<L>>()
    }

    /// Enough to load a model whose type is spelt out: its only boxes are steps.
    pub(crate) fn of_steps() -> Self {
        let empty = Self {
            #[cfg(feature = "fit")]
            entries: Vec::new(),
            readers: Vec::new(),
        };
        empty.transform::<Identity>().transform::<PipelineModel<AnyTransform, AnyTransform>>()
    }

    fn fitted_wrappers<T: Task>(self) -> Self {
        self.model::<PipelineModel<AnyTransform, AnyModel<T>>>()
            .model::<RecordedModel<AnyModel<T>>>()
            .model::<SearchModel<AnyModel<T>>>()
            .model::<OffsetModel<AnyModel<T>>>()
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

    fn reader<Boxed: 'static>(mut self, kind: &'static str, read: Read<Boxed>) -> Self {
        self.readers.push((kind, Box::new(read)));
        self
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
