//! The costs of errors, as a metric.

use fitwright_core::metric::{Direction, Labels, Metric, Probabilities};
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
            None => bail!(
                Setting("costs"),
                "a cost names the class `{name}`; the classes are {classes:?}"
            ),
        };
        let mut listed = Vec::with_capacity(self.listed.len());
        // The latest setting of a pair holds.
        for ((truth, said), cost) in self.listed.iter().rev() {
            ensure!(cost.is_finite(), Setting("costs"), "a cost must be finite, but is {cost}");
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

/// The mean cost of a row, if the second of two classes is predicted wherever its probability
/// makes that the cheaper choice. Unlike [`Costs`], it needs no threshold to have been set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DecisionCost {
    miss: f64,
    false_alarm: f64,
}

impl Default for DecisionCost {
    fn default() -> Self {
        Self { miss: 1.0, false_alarm: 1.0 }
    }
}

fitwright_core::settings! {
    impl DecisionCost as "decision-cost", "The mean cost of the decisions that the probabilities call for" {
        /// The cost of missing a row of the second class. The default is 1.
        miss: f64 => miss;
        /// The cost of taking a row of the first class for the second. The default is 1.
        false_alarm: f64 => false_alarm;
    }
}

impl DecisionCost {
    /// The probability above which a miss is expected to cost more than a false alarm.
    ///
    /// # Errors
    /// Unless both costs are finite and above 0.
    pub fn break_even(&self) -> Result<f64> {
        for (name, cost) in [("miss", self.miss), ("false_alarm", self.false_alarm)] {
            let is_cost = cost > 0.0 && cost.is_finite();
            ensure!(is_cost, Setting(name), "the cost `{name}` must be above 0, but is {cost}");
        }
        Ok(1.0 / (1.0 + self.miss / self.false_alarm))
    }

    /// The same costs for a model's own decisions between these classes.
    pub fn between(&self, negative: &str, positive: &str) -> Costs {
        let (negative, positive) = (negative.to_owned(), positive.to_owned());
        let missing = Costs::new().cost(positive.clone(), negative.clone(), self.miss);
        missing.cost(negative, positive, self.false_alarm)
    }
}

impl Metric for DecisionCost {
    type Input = Probabilities;

    fn name(&self) -> String {
        "cost".to_owned()
    }

    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn measure(&self, rows: &Probabilities) -> Result<f64> {
        let Probabilities { classes, truth, probabilities, weights } = rows.clone();
        let n = classes.len().max(probabilities.ncols());
        let are_two = classes.len() == 2 && probabilities.ncols() == 2;
        ensure!(are_two, Undefined, "misses and false alarms need 2 classes, but there are {n}");
        let (threshold, costs) = (self.break_even()?, self.between(&classes[0], &classes[1]));
        let predicted = probabilities.column(1).iter().map(|&p| u32::from(p > threshold)).collect();
        costs.measure(&Labels { classes, truth, predicted, weights })
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
