//! The costs of errors, as a metric.

use fitwright_core::metric::{Direction, Labels, Metric};
use fitwright_core::{Label, Result, Spec, bail, check_weights, ensure};

/// The mean cost of a row. A right answer costs 0 and a wrong one 1, unless it is listed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Costs {
    listed: Vec<((String, String), f64)>,
}

impl Costs {
    /// Every error costs 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// The cost of saying `predicted` for a row whose class is `truth`. A gain is negative.
    #[must_use]
    pub fn cost<L: Label>(mut self, truth: L, predicted: L, cost: f64) -> Self {
        self.listed.push(((truth.name(), predicted.name()), cost));
        self
    }
}

fitwright_core::settings! {
    impl Costs as "costs", "The mean cost of a row" {
        /// Pairs of a true and a predicted class, each with its cost: `TRUTH:PREDICTED:COST`.
        costs => listed;
    }
}

impl Metric for Costs {
    type Input = Labels;

    fn name(&self) -> String {
        "cost".to_owned()
    }

    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn measure(&self, rows: &Labels) -> Result<f64> {
        let Labels { classes, truth, predicted, weights } = rows;
        let code = |name: &String| match classes.iter().position(|class| class == name) {
            Some(code) => Ok(code as u32),
            None => bail!(Setting, "a cost names the class `{name}`; the classes are {classes:?}"),
        };
        let mut listed = Vec::with_capacity(self.listed.len());
        // The latest setting of a pair holds.
        for ((truth, said), cost) in self.listed.iter().rev() {
            ensure!(cost.is_finite(), Setting, "a cost must be finite, but is {cost}");
            listed.push(((code(truth)?, code(said)?), *cost));
        }
        let (n, m) = (truth.len(), predicted.len());
        ensure!(n == m && n > 0, Shape, "there are {n} true classes and {m} predictions");
        weights.iter().try_for_each(|weights| check_weights(weights, n))?;
        let (mut total, mut total_weight) = (0.0, 0.0);
        for (row, (&truth, &said)) in truth.iter().zip(predicted).enumerate() {
            let cost = listed.iter().find(|(pair, _)| *pair == (truth, said));
            let weight = weights.as_ref().map_or(1.0, |weights| weights[row]);
            total += weight * cost.map_or(f64::from(truth != said), |(_, cost)| *cost);
            total_weight += weight;
        }
        let mean = total / total_weight;
        ensure!(mean.is_finite(), Undefined, "the total cost is too large for a number");
        Ok(mean)
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
