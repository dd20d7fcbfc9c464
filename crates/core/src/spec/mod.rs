//! Settings as data.
//!
//! A [`Spec`] names an estimator, step, splitter or metric and lists its settings. A
//! [`Registry`](crate::Registry) builds the thing from it, and the thing gives it back through its
//! `spec` method. The command's `--set` and `--config`, Python's parameters and a model's
//! [`Record`](crate::Record) are all this one form.
//!
//! A type joins in through [`settings!`](crate::settings), which writes its builder methods and
//! its [`Configure`] from one list.

mod value;

#[cfg(feature = "fit")]
mod configure;
#[cfg(feature = "fit")]
mod convert;
#[cfg(feature = "fit")]
mod kind;

use std::fmt;

#[cfg(feature = "fit")]
pub(crate) use configure::no_spec;
use serde::{Deserialize, Serialize};
pub use value::Value;

#[cfg(feature = "fit")]
pub use self::{
    configure::{Configure, Construct, Setting, SettingInfo, penalty_grid},
    convert::{NamedVariants, SettingValue},
    kind::Kind,
};
use crate::{Error, Result, bail, ensure};

/// The name of a spec that has `steps`, a `model` or both. It is implied where none is given.
pub(crate) const PIPELINE: &str = "pipeline";

/// The name and settings of an estimator, step, splitter or metric.
///
/// It serialises as a map with the key `name` beside the settings. A pipeline has the keys `steps`
/// and `model`, and needs no name.
///
/// ```
/// use fitwright_core::Spec;
///
/// let mut spec = Spec::pipeline([Spec::new("polynomial")], Spec::new("lasso").with("tol", 1e-9));
/// spec.set("polynomial.degree", 3)?;
/// spec.set("alpha", 0.5)?;
/// assert_eq!(spec.to_string(), "polynomial(degree=3), then lasso(tol=1e-9, alpha=0.5)");
/// # Ok::<(), fitwright_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Value", try_from = "Value")]
pub struct Spec {
    name: String,
    settings: Vec<(String, Value)>,
}

impl Spec {
    /// The thing with this name, with its default settings.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), settings: Vec::new() }
    }

    /// These steps in order, and then a model. With `None` for the model, the whole is a step.
    pub fn pipeline(steps: impl IntoIterator<Item = Self>, model: impl Into<Option<Self>>) -> Self {
        let (inner_steps, model) = model.into().map(Self::into_stages).unwrap_or_default();
        let steps = steps.into_iter().flat_map(|step| match step.is_pipeline() {
            true => step.into_stages().0,
            false => vec![step.into()],
        });
        let spec = Self::new(PIPELINE).with("steps", steps.chain(inner_steps).collect::<Vec<_>>());
        model.into_iter().fold(spec, |spec, model| spec.with("model", model))
    }

    fn into_stages(self) -> (Vec<Value>, Option<Value>) {
        match self.is_pipeline() {
            true => (
                self.get("steps").map(Value::items).unwrap_or_default(),
                self.get("model").cloned(),
            ),
            false => (Vec::new(), Some(self.into())),
        }
    }

    /// The same spec with one more setting, or another value for one that it has.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        match self.settings.iter_mut().find(|(known, _)| same_name(known, key)) {
            Some((_, old)) => *old = value,
            None => self.settings.push((key.to_owned(), value)),
        }
        self
    }

    /// Sets a setting of this spec, or of one inside it.
    ///
    /// `estimator.max_depth` reaches into the setting `estimator`. In a pipeline, a plain key goes
    /// to the model, and a step is reached by its name or position: `polynomial.degree`, `0.degree`.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) -> Result<()> {
        let (head, rest) = path.split_once('.').unwrap_or((path, ""));
        if self.is_pipeline() && !["steps", "model"].contains(&head) {
            let mut steps = self.get("steps").map(Value::items).unwrap_or_default();
            let is_meant = |(position, step): &(usize, &mut Value)| {
                head.parse() == Ok(*position)
                    || Self::try_from((*step).clone()).is_ok_and(|step| same_name(&step.name, head))
            };
            let mut meant: Vec<_> = steps.iter_mut().enumerate().filter(is_meant).collect();
            match (&mut meant[..], rest) {
                ([], _) | (_, "") => return self.set(&format!("model.{path}"), value),
                ([(_, step)], _) => set_inside(step, rest, value.into())?,
                _ => bail!(Setting(path), "several steps are `{head}`; give the position of one"),
            }
            return self.set("steps", steps);
        }
        if rest.is_empty() {
            *self = self.clone().with(head, value);
            return Ok(());
        }
        match self.settings.iter_mut().find(|(known, _)| same_name(known, head)) {
            Some((_, inner)) => set_inside(inner, rest, value.into()),
            None => bail!(Setting(path), "`{path}` cannot be set: {} has no `{head}`", self.name),
        }
    }

    /// The same spec, with `other` in place of the model that has its name or has `seconds`, inside
    /// any pipelines and wrappers.
    #[must_use]
    pub fn replacing(self, other: &Self) -> Self {
        let key = self.inner_key();
        match self.inner() {
            _ if same_name(&self.name, &other.name) || self.get("seconds").is_some() => {
                other.clone()
            }
            Some(inner) => self.with(key, inner.replacing(other)),
            None => self,
        }
    }

    /// Takes a setting out, and gives its value.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let position = self.settings.iter().position(|(known, _)| same_name(known, key))?;
        Some(self.settings.remove(position).1)
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the model at the end of a pipeline and inside any wrappers.
    pub fn model_name(&self) -> String {
        self.inner().map_or_else(|| self.name.clone(), |inner| inner.model_name())
    }

    /// A pipeline's model, or a wrapper's estimator.
    fn inner(&self) -> Option<Self> {
        self.get(self.inner_key())?.clone().try_into().ok()
    }

    fn inner_key(&self) -> &'static str {
        if self.is_pipeline() { "model" } else { "estimator" }
    }

    /// The settings, in the order in which they were given.
    pub fn settings(&self) -> &[(String, Value)] {
        &self.settings
    }

    /// The value of a setting, if it is given.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.settings.iter().find(|(known, _)| same_name(known, key)).map(|(_, value)| value)
    }

    pub(crate) fn is_pipeline(&self) -> bool {
        self.name == PIPELINE
    }
}

fn set_inside(inner: &mut Value, path: &str, value: Value) -> Result<()> {
    let mut spec = Spec::try_from(inner.clone())?;
    spec.set(path, value)?;
    *inner = spec.into();
    Ok(())
}

/// Whether two names differ only in case, hyphens and underscores.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

impl From<&str> for Spec {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<Spec> for Value {
    fn from(spec: Spec) -> Self {
        let name = (!spec.is_pipeline()).then(|| ("name".to_owned(), spec.name.into()));
        Self::Map(name.into_iter().chain(spec.settings).collect())
    }
}

impl TryFrom<Value> for Spec {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let settings = match value {
            Value::Text(name) => return Ok(Self::new(name)),
            Value::List(_) => vec![("steps".to_owned(), value)],
            Value::Map(settings) => settings,
            _ => bail!(Setting, "expected a name, or a table with a `name` and settings"),
        };
        let mut spec = Self::new(PIPELINE);
        for (key, value) in settings {
            ensure!(spec.get(&key).is_none(), Setting(&key), "`{key}` is set more than once");
            spec.settings.push((key, value));
        }
        match spec.remove("name") {
            Some(Value::Text(name)) => spec.name = name,
            Some(other) => bail!(Setting("name"), "`name` must be text, but is {other}"),
            None => ensure!(
                spec.get("model").or(spec.get("steps")).is_some(),
                Setting("name"),
                "a spec needs a `name`, or for a pipeline `steps` and a `model`"
            ),
        }
        Ok(spec)
    }
}

/// One line, as in `standard-scaler, then lasso(alpha=0.5)`.
impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_pipeline() {
            let (steps, model) = self.clone().into_stages();
            let stages: Vec<String> = steps.iter().chain(&model).map(Value::to_string).collect();
            return f.write_str(&stages.join(", then "));
        }
        let settings: Vec<_> =
            self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        match settings.is_empty() {
            true => f.write_str(&self.name),
            false => write!(f, "{}({})", self.name, settings.join(", ")),
        }
    }
}
