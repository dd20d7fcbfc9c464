//! Reading the value of a setting.

use std::sync::Arc;

use fitwright::core::bail;
use fitwright::core::split::Splitter;
use fitwright::prelude::*;
use fitwright::tree::RowCount;

/// The argument of a builder method, from text.
pub(super) trait Value: Sized {
    fn parse(text: &str) -> Result<Self>;
}

macro_rules! from_str {
    ($($type:ty: $expected:literal),*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> Result<Self> {
                text.to_lowercase().parse().or_else(|_| bail!(Setting, "expected {}", $expected))
            }
        }
    )*};
}

from_str!(f64: "a number", usize: "a whole number from 0 up", u64: "a whole number from 0 up", bool: "true or false");

/// Enums whose serde names are their names here. serde's error lists them.
macro_rules! by_name {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> Result<Self> {
                let name = text.to_lowercase().replace('-', "_");
                serde_plain::from_str(&name).map_err(|error| Error::wrap(ErrorKind::Setting, error))
            }
        }
    )*};
}

by_name!(Criterion, Solver, Distance, NeighborWeights, NeighborSearch);

impl<V: Value> Value for Vec<V> {
    fn parse(text: &str) -> Result<Self> {
        text.split(',').map(|item| V::parse(item.trim())).collect()
    }
}

impl Value for RowCount {
    fn parse(text: &str) -> Result<Self> {
        usize::parse(text).map(Self::Count).or_else(|_| f64::parse(text).map(Self::Fraction))
    }
}

impl Value for MaxFeatures {
    fn parse(text: &str) -> Result<Self> {
        match (&*text.to_lowercase(), RowCount::parse(text)) {
            ("all", _) => Ok(Self::All),
            ("sqrt", _) => Ok(Self::Sqrt),
            ("log2", _) => Ok(Self::Log2),
            (_, Ok(RowCount::Count(count))) => Ok(Self::Count(count)),
            (_, Ok(RowCount::Fraction(fraction))) => Ok(Self::Fraction(fraction)),
            _ => bail!(Setting, "expected all, sqrt, log2, a count or a fraction"),
        }
    }
}

/// `NAME:VALUE`.
impl<V: Value> Value for (String, V) {
    fn parse(text: &str) -> Result<Self> {
        match text.rsplit_once(':') {
            Some((name, value)) => Ok((name.trim().to_owned(), V::parse(value.trim())?)),
            None => bail!(Setting, "expected NAME:VALUE"),
        }
    }
}

impl Value for ClassWeight {
    fn parse(text: &str) -> Result<Self> {
        match &*text.to_lowercase() {
            "balanced" => Ok(Self::Balanced),
            "uniform" => Ok(Self::Uniform),
            _ if text.contains(':') => Vec::parse(text).map(Self::Given),
            _ => bail!(Setting, "expected balanced, uniform, or CLASS:FACTOR,CLASS:FACTOR"),
        }
    }
}

impl Value for Monotone {
    fn parse(text: &str) -> Result<Self> {
        match &*text.to_lowercase() {
            "increasing" => Ok(Self::Increasing),
            "decreasing" => Ok(Self::Decreasing),
            _ => bail!(Setting, "expected increasing or decreasing"),
        }
    }
}

impl Value for Loss {
    fn parse(text: &str) -> Result<Self> {
        text.parse()
    }
}

pub(super) type Folds = Arc<dyn Splitter>;

impl Value for Folds {
    fn parse(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(k) => Ok(Arc::new(KFold::new(k))),
            Err(_) if text.eq_ignore_ascii_case("loo") => Ok(Arc::new(LeaveOneOut)),
            Err(_) => bail!(Setting, "expected a number of folds, or loo"),
        }
    }
}
