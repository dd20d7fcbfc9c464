//! Weighting whole classes, as every classifier offers.

use super::{Classification, Dataset, Label};
use crate::spec::{Kind, SettingValue, Value};
use crate::{Registry, Result, bail, ensure};

/// How a classifier weights its classes, on top of any row weights.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum ClassWeight {
    /// Every row keeps its own weight.
    #[default]
    Uniform,
    /// Every class with any weight gets the same total, and the grand total is kept.
    Balanced,
    /// A factor for each class named; the others get 1. [`ClassWeight::of`] builds it from labels.
    Given(Vec<(String, f64)>),
}

impl ClassWeight {
    /// A factor for each of these labels.
    pub fn of<L: Label>(factors: impl IntoIterator<Item = (L, f64)>) -> Self {
        Self::Given(factors.into_iter().map(|(label, factor)| (label.name(), factor)).collect())
    }

    /// The factor of each class, given the total weight of each.
    pub fn factors<L: Label>(&self, task: &Classification<L>, totals: &[f64]) -> Result<Vec<f64>> {
        let mut factors = vec![1.0; task.n_classes()];
        match self {
            Self::Uniform => {}
            Self::Balanced => {
                let present = totals.iter().filter(|&&total| total > 0.0).count();
                let share = totals.iter().sum::<f64>() / present as f64;
                for (factor, &total) in factors.iter_mut().zip(totals).filter(|(_, t)| **t > 0.0) {
                    *factor = share / total;
                }
            }
            Self::Given(given) => {
                for (name, factor) in given {
                    ensure!(
                        (0.0..f64::INFINITY).contains(factor),
                        Setting("class_weight"),
                        "class_weight must be finite and not negative, but is {factor} for `{name}`"
                    );
                    let class = task.code_of(name).map_err(|e| e.within("class_weight"))?;
                    factors[class as usize] = *factor;
                }
            }
        }
        Ok(factors)
    }

    /// The dataset with each row's weight multiplied by its class's factor. Validation rows get
    /// the same factors, so that they measure the same objective.
    pub fn apply<'a, L: Label>(
        &self,
        data: &Dataset<'a, Classification<L>>,
    ) -> Result<Dataset<'a, Classification<L>>> {
        if *self == Self::Uniform {
            return Ok(data.clone());
        }
        let factors = self.factors(data.task(), &data.class_totals())?;
        let weigh = |data: &Dataset<'a, Classification<L>>| {
            let rows = data.y().iter().enumerate();
            let weights = rows.map(|(row, &class)| data.weight(row) * factors[class as usize]);
            data.clone().with_weights(weights.collect::<Vec<_>>())
        };
        match data.validation() {
            Some(validation) => weigh(data)?.with_validation(&weigh(validation)?),
            None => weigh(data),
        }
    }
}

/// `uniform`, `balanced`, or a factor for each class.
impl SettingValue for ClassWeight {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Names(&["uniform", "balanced"]), Vec::<(String, f64)>::kind()])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(match self {
            Self::Uniform => "uniform".into(),
            Self::Balanced => "balanced".into(),
            Self::Given(factors) => factors.to_value()?,
        })
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match (&*value.to_string().to_lowercase(), value) {
            ("uniform" | "none", _) => Ok(Self::Uniform),
            ("balanced", _) => Ok(Self::Balanced),
            (_, Value::Text(text)) if !text.contains(':') => {
                bail!(Setting, "expected balanced, uniform, or CLASS:FACTOR,CLASS:FACTOR")
            }
            _ => Vec::from_value(value, registry).map(Self::Given),
        }
    }
}
