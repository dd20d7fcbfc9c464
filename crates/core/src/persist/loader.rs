//! Loading models whose types the caller does not spell.

use std::any::Any;
use std::path::Path;

use crate::boxed::Identity;
use crate::select::SearchModel;
use crate::{
    AnyModel, AnyTransform, FromPart, Part, PipelineModel, Predict, Result, Task, Transform, bail,
};

type Read<Boxed> = fn(&Part, &Loader) -> Result<Boxed>;

/// The kinds of model and step that may be found inside an [`AnyModel`] or [`AnyTransform`].
///
/// The `fitwright` crate has one that knows every built-in kind. Add your own types to it to
/// load compositions that mix them with ours.
#[derive(Debug)]
pub struct Loader {
    /// Each reader is a `Read<B>`, where `B` is the box that it fills.
    readers: Vec<(&'static str, Box<dyn Any + Send + Sync>)>,
}

impl Loader {
    /// A loader that knows only pipelines of steps.
    pub fn new() -> Self {
        let loader = Self { readers: Vec::new() };
        loader.step::<Identity>().step::<PipelineModel<AnyTransform, AnyTransform>>()
    }

    /// Adds pipelines and searches around any model for task `T`.
    #[must_use]
    pub fn wrappers<T: Task>(self) -> Self {
        self.model::<PipelineModel<AnyTransform, AnyModel<T>>>().model::<SearchModel<AnyModel<T>>>()
    }

    /// Adds a kind of model.
    #[must_use]
    pub fn model<M: Predict + FromPart>(self) -> Self {
        self.add(M::KIND, |part, loader| M::from_part(part, loader).map(AnyModel::new))
    }

    /// Adds a kind of fitted step.
    #[must_use]
    pub fn step<S: Transform + FromPart>(self) -> Self {
        self.add(S::KIND, |part, loader| S::from_part(part, loader).map(AnyTransform::new))
    }

    fn add<Boxed: 'static>(mut self, kind: &'static str, read: Read<Boxed>) -> Self {
        self.readers.push((kind, Box::new(read)));
        self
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

impl Default for Loader {
    fn default() -> Self {
        Self::new()
    }
}
