//! The two tasks, and how their targets are coded.

use std::fmt::Debug;
use std::sync::Arc;

use foldhash::HashMap;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Schema;
use super::label::{self, Label};
use super::schema::first_repeat;
use crate::{Result, bail};

mod sealed {
    pub trait Sealed {}
}

/// What is predicted: numbers ([`Regression`]) or labels ([`Classification`]).
pub trait Task: sealed::Sealed + Clone + Debug + Send + Sync + Serialize + 'static {
    /// A target as the user sees it.
    type Value: Clone + Debug + PartialEq + Send + Sync + 'static;
    /// A target as estimators see it: the number itself, or the position of the class.
    type Code: Copy + Debug + Default + PartialEq + Send + Sync + 'static;

    /// The values that these codes stand for.
    fn decode(&self, codes: Vec<Self::Code>) -> Result<Vec<Self::Value>> {
        codes.into_iter().map(|code| self.decode_one(code)).collect()
    }

    /// The value that this code stands for.
    fn decode_one(&self, code: Self::Code) -> Result<Self::Value>;

    /// Turns codes of `other` into codes of this task, matching classes by name.
    fn recode(&self, other: &Self, codes: &[Self::Code]) -> Result<Vec<Self::Code>>;

    /// The name of each class; empty for regression.
    fn class_names(&self) -> &[String];

    /// The codes as class positions, if they are that.
    fn as_classes(codes: &[Self::Code]) -> Option<&[u32]>;

    /// The codes as numbers, if they are that.
    fn as_numbers(codes: &[Self::Code]) -> Option<&[f64]>;

    /// A number, or the position of a class, as a code.
    fn code_from(number: f64) -> Self::Code;

    /// A code as a number.
    fn number_from(code: Self::Code) -> f64;
}

/// The task of predicting a number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Regression;

impl sealed::Sealed for Regression {}

impl Task for Regression {
    type Value = f64;
    type Code = f64;

    fn decode(&self, codes: Vec<f64>) -> Result<Vec<f64>> {
        Ok(codes)
    }

    #[inline]
    fn decode_one(&self, code: f64) -> Result<f64> {
        Ok(code)
    }

    fn recode(&self, _: &Self, codes: &[f64]) -> Result<Vec<f64>> {
        Ok(codes.to_vec())
    }

    fn class_names(&self) -> &[String] {
        &[]
    }

    fn as_classes(_: &[f64]) -> Option<&[u32]> {
        None
    }

    fn as_numbers(codes: &[f64]) -> Option<&[f64]> {
        Some(codes)
    }

    fn code_from(number: f64) -> f64 {
        number
    }

    fn number_from(code: f64) -> f64 {
        code
    }
}

/// The task of predicting one of a list of classes.
///
/// A dataset lists its classes in ascending order, and keeps the whole list when rows are taken
/// from it, so a class may have no rows.
///
/// Classes are saved by [name](Label::name). They load as strings, integers, `bool`, `char` or
/// the variants of a plain enum, and the classes of any model load as `String`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Classification<L> {
    labels: Arc<[L]>,
    names: Arc<[String]>,
}

impl<L: Label> Classification<L> {
    /// The task with these classes, in this order.
    pub fn new(labels: impl IntoIterator<Item = L>) -> Result<Self> {
        let labels: Arc<[L]> = labels.into_iter().collect();
        let names: Arc<[String]> = labels.iter().map(Label::name).collect();
        if labels.is_empty() {
            bail!(Shape, "there are no classes");
        }
        if let Some(name) = first_repeat(&names) {
            bail!(Data, "two classes are both called `{name}`");
        }
        Ok(Self { labels, names })
    }

    /// The classes, in the order of their codes and of the columns of probabilities.
    pub fn classes(&self) -> &[L] {
        &self.labels
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.labels.len()
    }

    /// The code of the class with this name.
    pub fn code_of(&self, name: &str) -> Result<u32> {
        match self.names.iter().position(|known| known == name) {
            Some(code) => Ok(code as u32),
            None => {
                let shown = &self.names[..self.names.len().min(20)];
                let more = if shown.len() < self.names.len() { " and more" } else { "" };
                bail!(Data, "there is no class `{name}`; the classes are {shown:?}{more}")
            }
        }
    }
}

impl<L: Label> sealed::Sealed for Classification<L> {}

impl<L: Label> Task for Classification<L> {
    type Value = L;
    type Code = u32;

    #[inline]
    fn decode_one(&self, code: u32) -> Result<L> {
        match self.labels.get(code as usize) {
            Some(label) => Ok(label.clone()),
            None => bail!(Data, "class code {code} is beyond the {} classes", self.labels.len()),
        }
    }

    fn recode(&self, other: &Self, codes: &[u32]) -> Result<Vec<u32>> {
        other.decode_one(codes.iter().copied().max().unwrap_or(0))?;
        let positions: HashMap<&String, u32> = self.names.iter().zip(0..).collect();
        let known: Vec<_> = other.names.iter().map(|name| positions.get(name).copied()).collect();
        let recode = |&code: &u32| match known[code as usize] {
            Some(code) => Ok(code),
            None => self.code_of(&other.names[code as usize]),
        };
        codes.iter().map(recode).collect()
    }

    fn class_names(&self) -> &[String] {
        &self.names
    }

    fn as_classes(codes: &[u32]) -> Option<&[u32]> {
        Some(codes)
    }

    fn as_numbers(_: &[u32]) -> Option<&[f64]> {
        None
    }

    fn code_from(number: f64) -> u32 {
        number as u32
    }

    fn number_from(code: u32) -> f64 {
        code.into()
    }
}

impl<L> Serialize for Classification<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.names.serialize(serializer)
    }
}

impl<'de, L: Label + DeserializeOwned> Deserialize<'de> for Classification<L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parse = |name: &String| {
            label::named(name).ok_or_else(|| {
                let wanted = std::any::type_name::<L>();
                D::Error::custom(format!(
                    "class `{name}` is not a `{wanted}`; load the model with `String` labels"
                ))
            })
        };
        let names = Vec::<String>::deserialize(deserializer)?;
        let labels = names.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        Self::new(labels).map_err(D::Error::custom)
    }
}

/// What a model takes and gives: the columns and the task of the data it was fitted on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Signature<T> {
    /// The columns.
    pub schema: Schema,
    /// The task, with its classes.
    pub task: T,
}
