//! What a setting takes, for help texts and type hints.

use serde::Serialize;

/// The values that a setting takes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind", content = "of")]
pub enum Kind {
    /// True or false.
    Bool,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Text.
    Text,
    /// One of these names.
    Names(&'static [&'static str]),
    /// Any number of these.
    List(Box<Kind>),
    /// These by name, or as a list of pairs.
    Map(Box<Kind>),
    /// This, or nothing.
    Optional(Box<Kind>),
    /// Any of these kinds.
    Either(Vec<Kind>),
    /// An estimator's spec.
    Estimator,
    /// A step's spec.
    Step,
    /// A splitter's spec, or a number of folds.
    Splitter,
    /// A metric's spec.
    Metric,
    /// Anything.
    Any,
}
