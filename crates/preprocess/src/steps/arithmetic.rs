//! Sums, differences, products and ratios of pairs of numbers.

use fitwright_core::view::{Expression, Operator};
use fitwright_core::{
    Context, Dataset, FeatureKind, Features, FitTransform, Learns, Needs, Result, Schema, Spec,
    Step, Task, settings,
};
use rayon::prelude::*;

use super::additive::{Additive, Bins, promising};
use super::statistics::descending;
use super::targets::sample;
use crate::ArithmeticModel;
use crate::fitted::layout::Layout;

/// The most rows that judge the candidates.
const MOST_ROWS: usize = 12_000;
/// Only this many columns are paired, those that matter most alone.
const MOST_PAIRED: usize = 10;
/// A column with fewer values is split well enough by itself.
const LEAST_VALUES: usize = 5;
/// The candidates that are judged again after each choice.
const SHORTLIST: usize = 40;
/// The standard deviations by which a candidate must beat chance.
const LEAST_EVIDENCE: f64 = 4.5;
/// The share of a chosen column's effect that counts as explained when the next is chosen.
const EXPLAINED: f64 = 0.7;
/// Columns whose deviations are within this factor may be in one unit, and are added as they are.
const SAME_UNIT: f64 = 4.0;

/// Adds those sums, differences, products and ratios of two numbers that predict the target. A tree
/// needs many splits to follow one, such as the rooms for each household.
///
/// A candidate is chosen if it explains what a sum of one curve for each column leaves over. Where
/// its value is not finite, it is missing. Dates and categories are not paired.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arithmetic {
    max_columns: usize,
}

impl Default for Arithmetic {
    fn default() -> Self {
        Self { max_columns: 8 }
    }
}

settings! {
    impl Arithmetic as "arithmetic", "Adds sums, differences, products and ratios that predict the target" {
        /// The most columns to add. The default is 8.
        max_columns: usize => max_columns;
    }
}

/// A column that may be paired.
struct Operand {
    column: usize,
    values: Vec<f64>,
    deviation: f64,
}

/// `first`, combined with `factor` times `second`.
struct Candidate<'a> {
    first: &'a Operand,
    operator: Operator,
    factor: f64,
    second: &'a Operand,
}

impl Operand {
    fn new(x: &Features<'_>, column: usize) -> Option<Self> {
        let values =
            x.column(column).ok().filter(|_| x.schema().kind(column) == FeatureKind::Number)?;
        let finite = ndarray::Array1::from_iter(values.iter().copied().filter(|v| v.is_finite()));
        let mut distinct = Vec::new();
        let varies = finite.iter().any(|value| {
            distinct.extend(Some(value).filter(|value| !distinct.contains(value)));
            distinct.len() == LEAST_VALUES
        });
        varies.then(|| Self { column, values, deviation: finite.std(0.0) })
    }

    fn paired_with<'a>(&'a self, second: &'a Self) -> [Candidate<'a>; 4] {
        let ratio = self.deviation / second.deviation;
        let is_other_unit = ratio.is_normal() && ratio.max(ratio.recip()) > SAME_UNIT;
        let factor = if is_other_unit { ratio } else { 1.0 };
        [
            (Operator::Divide, 1.0),
            (Operator::Multiply, 1.0),
            (Operator::Subtract, factor),
            (Operator::Add, factor),
        ]
        .map(|(operator, factor)| Candidate { first: self, operator, factor, second })
    }
}

impl Candidate<'_> {
    fn bins(&self) -> Bins {
        let pairs = self.first.values.iter().zip(&self.second.values);
        Bins::of_numbers(&Vec::from_iter(
            pairs.map(|(&a, &b)| self.operator.apply(a, self.factor * b)),
        ))
    }

    fn expression(&self) -> Expression {
        let combine = |operator, a, b| Expression::Arithmetic(operator, Box::new([a, b]));
        let mut second = Expression::Column(self.second.column);
        if self.factor != 1.0 {
            second = combine(Operator::Multiply, Expression::Number(self.factor), second);
        }
        combine(self.operator, Expression::Column(self.first.column), second)
    }

    fn name(&self, schema: &Schema) -> String {
        let sign = match self.operator {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Power => "^",
        };
        let factor =
            if self.factor == 1.0 { String::new() } else { format!("{:.2e}*", self.factor) };
        format!(
            "{}{sign}{factor}{}",
            schema.name(self.first.column),
            schema.name(self.second.column)
        )
    }
}

impl Arithmetic {
    /// The step with the default settings.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Step for Arithmetic {
    type Fitted = ArithmeticModel;

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }

    fn needs(&self, next: Needs) -> Needs {
        Needs { wide: false, ..next }
    }

    fn learns(&self) -> Learns {
        Learns::Targets
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<T: Task> FitTransform<T> for Arithmetic {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<ArithmeticModel> {
        cx.check()?;
        let present = data.without_validation().present_rows()?;
        let rows = present.take_rows(&sample(present.n_rows(), MOST_ROWS))?;
        let Additive { mut residuals, columns } = Additive::fit(&rows, promising(&rows)?, cx)?;
        let operands =
            columns.into_iter().filter_map(|column| Operand::new(rows.features(), column));
        let operands: Vec<Operand> = operands.take(MOST_PAIRED).collect();
        let mut candidates = Vec::new();
        for (at, first) in operands.iter().enumerate() {
            candidates
                .extend(operands[at + 1..].iter().flat_map(|second| first.paired_with(second)));
        }
        let evidence = candidates.par_iter().map(|candidate| residuals.evidence(&candidate.bins()));
        let best = descending(&evidence.collect::<Vec<_>>()).into_iter().take(SHORTLIST);
        let mut open: Vec<_> = best.map(|at| (&candidates[at], candidates[at].bins())).collect();

        let (mut names, mut expressions) = (Vec::new(), Vec::new());
        while expressions.len() < self.max_columns {
            cx.check()?;
            let evidence: Vec<f64> =
                open.iter().map(|(_, bins)| residuals.evidence(bins)).collect();
            let best = descending(&evidence).first().copied();
            let Some(best) = best.filter(|&at| evidence[at] >= LEAST_EVIDENCE) else { break };
            let (chosen, bins) = open.remove(best);
            residuals.remove(&bins, EXPLAINED);
            names.push(chosen.name(data.schema()));
            expressions.push(chosen.expression());
        }
        let layout = Layout::new(data.schema().clone(), &[], names)?;
        Ok(ArithmeticModel { layout, expressions: expressions.into() })
    }
}
