//! Turning a score for each class into one.

use std::fmt;

use fitwright_core::spec::{Kind, SettingValue, Value};
use fitwright_core::{Label, Registry, Result, bail};

/// How a metric that judges one class against the rest becomes a single score.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Average {
    /// The score of the class with this name alone. [`Average::positive`] makes it from a label.
    Positive(String),
    /// The score of the counts pooled over all classes.
    Micro,
    /// The plain mean over the classes that occur.
    #[default]
    Macro,
    /// The mean over the classes, each weighted by its true rows.
    Weighted,
}

impl Average {
    /// The score of this class against all others, as is usual for two classes.
    pub fn positive(class: impl Label) -> Self {
        Self::Positive(class.name())
    }

    /// What a class with this much true weight counts for in a mean.
    pub(crate) fn share(&self, support: f64) -> f64 {
        if *self == Self::Weighted { support } else { 1.0 }
    }
}

/// The ending of a metric's name, as in `f1_macro`.
impl fmt::Display for Average {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Positive(class) => class,
            Self::Micro => "micro",
            Self::Macro => "macro",
            Self::Weighted => "weighted",
        })
    }
}

/// A class that is itself called `macro`, `micro` or `weighted` is written as a list of one.
impl SettingValue for Average {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Names(&MEANS), Kind::Text])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(match self {
            Self::Positive(class) if MEANS.contains(&&*class.to_lowercase()) => {
                [class.as_str()].into()
            }
            _ => self.to_string().into(),
        })
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match (&*value.to_string().to_lowercase(), value) {
            ("macro", _) => Ok(Self::Macro),
            ("micro", _) => Ok(Self::Micro),
            ("weighted", _) => Ok(Self::Weighted),
            (_, Value::List(one)) if one.len() == 1 => Ok(Self::Positive(one[0].to_string())),
            _ => String::from_value(value, registry).map(Self::Positive),
        }
    }
}

const MEANS: [&str; 3] = ["macro", "micro", "weighted"];

pub(crate) fn position_of(class: &str, classes: &[String]) -> Result<usize> {
    match classes.iter().position(|known| known == class) {
        Some(position) => Ok(position),
        None => bail!(Data, "there is no class `{class}`; the classes are {classes:?}"),
    }
}
