//! Numbers of rows and columns, as trees, forests and boosters all take them.

use crate::spec::{Kind, SettingValue, Value};
use crate::{Registry, Result, bail, ensure};

/// A number of rows. An integer converts to a count, and a float to a fraction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RowCount {
    /// This many.
    Count(usize),
    /// This fraction of the rows that have any weight, rounded up.
    Fraction(f64),
}

/// How many columns each split chooses among. An integer converts to a count, and a float to a
/// fraction. Each is rounded down, but not to 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MaxFeatures {
    /// Every column.
    All,
    /// The square root of their number.
    Sqrt,
    /// The binary logarithm of their number.
    Log2,
    /// This many.
    Count(usize),
    /// This fraction.
    Fraction(f64),
}

macro_rules! count_or_fraction {
    ($($name:ident),*) => {$(
        impl From<usize> for $name {
            fn from(count: usize) -> Self {
                Self::Count(count)
            }
        }

        impl From<f64> for $name {
            fn from(fraction: f64) -> Self {
                Self::Fraction(fraction)
            }
        }
    )*};
}

count_or_fraction!(RowCount, MaxFeatures);

/// Keeps a product such as 0.07 × 100 from being rounded past its decimal value.
const SLACK: f64 = 1.0 + 4.0 * f64::EPSILON;

impl RowCount {
    /// The count, out of `n_rows`.
    pub fn of(self, n_rows: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Fraction(fraction) => (fraction * n_rows as f64 / SLACK).ceil() as usize,
        }
    }

    /// Refuses a count below `least`, or a fraction outside (0, 1], as the setting `name`.
    pub fn check(self, name: &str, least: usize) -> Result<()> {
        match self {
            Self::Count(count) => check_count(name, count, least),
            Self::Fraction(fraction) => check_fraction(name, fraction),
        }
    }
}

impl MaxFeatures {
    /// The count, out of `n_columns`.
    pub fn of(self, n_columns: usize) -> usize {
        let count = match self {
            Self::All => n_columns,
            Self::Sqrt => n_columns.isqrt(),
            Self::Log2 => n_columns.max(1).ilog2() as usize,
            Self::Count(count) => count,
            Self::Fraction(fraction) => (fraction * n_columns as f64 * SLACK) as usize,
        };
        count.max(1)
    }

    /// The share of `n_columns`. A fraction is kept as it was given.
    pub fn share_of(self, n_columns: usize) -> f64 {
        match self {
            Self::Fraction(fraction) => fraction,
            _ => self.of(n_columns) as f64 / n_columns.max(1) as f64,
        }
    }

    /// Refuses a count above `n_columns`, or a fraction outside (0, 1].
    pub fn check(self, n_columns: usize) -> Result<()> {
        match self {
            Self::Fraction(fraction) => check_fraction("max_features", fraction)?,
            Self::Count(count) => ensure!(
                (1..=n_columns).contains(&count),
                Setting("max_features"),
                "max_features must be from 1 to the {n_columns} columns, but is {count}"
            ),
            Self::All | Self::Sqrt | Self::Log2 => {}
        }
        Ok(())
    }
}

fn check_count(name: &str, count: usize, least: usize) -> Result<()> {
    ensure!(count >= least, Setting(name), "{name} must be at least {least}, but is {count}");
    Ok(())
}

fn check_fraction(name: &str, fraction: f64) -> Result<()> {
    let is_valid = fraction > 0.0 && fraction <= 1.0;
    ensure!(is_valid, Setting(name), "{name} as a fraction must be in (0, 1], but is {fraction}");
    Ok(())
}

impl SettingValue for RowCount {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Integer, Kind::Number])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(match *self {
            Self::Count(count) => count.into(),
            Self::Fraction(fraction) => fraction.into(),
        })
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match value.typed() {
            Value::Number(fraction) => Ok(Self::Fraction(fraction)),
            Value::Integer(_) => usize::from_value(value, registry).map(Self::Count),
            _ => bail!(Setting, "expected a count or a fraction"),
        }
    }
}

impl SettingValue for MaxFeatures {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Names(&["all", "sqrt", "log2"]), Kind::Integer, Kind::Number])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(match *self {
            Self::All => "all".into(),
            Self::Sqrt => "sqrt".into(),
            Self::Log2 => "log2".into(),
            Self::Count(count) => count.into(),
            Self::Fraction(fraction) => fraction.into(),
        })
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match (&*value.to_string().to_lowercase(), RowCount::from_value(value, registry)) {
            ("all", _) => Ok(Self::All),
            ("sqrt", _) => Ok(Self::Sqrt),
            ("log2", _) => Ok(Self::Log2),
            (_, Ok(RowCount::Count(count))) => Ok(Self::Count(count)),
            (_, Ok(RowCount::Fraction(fraction))) => Ok(Self::Fraction(fraction)),
            _ => bail!(Setting, "expected all, sqrt, log2, a count or a fraction"),
        }
    }
}
