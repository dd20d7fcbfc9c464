//! The step that turns a table's columns into those of a formula's right side.

use std::collections::HashSet;
use std::ops::Range;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::view::{Expression, OneHotColumn};
use fitwright_core::{
    AnyTransform, Context, Dataset, FitTransform, Learns, Needs, PipelineModel, Registry, Result,
    Schema, Spec, Step, Task, Transform, ensure, settings,
};

use super::expand::{Expanded, Term, expand};
use super::parse::{Kind, Parsed, Variable, parse};
use super::spline;
use super::tokens::error_at;
use crate::fitted::interactions::MAX_FACTORS;
use crate::fitted::per_column::take;
use crate::steps::names;
use crate::{ComputedModel, InteractionsModel, OneHot, PerColumnModel};

/// The most columns that a formula may make.
const MAX_COLUMNS: usize = 1_000_000;
/// Columns are sparse once there are this many for each value that a row has.
const SPARSE_FROM: usize = 6;

/// The right side of a [`Formula`](super::Formula), as a step.
///
/// A category gets a column for each level but the first. Where the formula lacks the term that
/// would stand for that level, as `a:x` does without `x`, it gets one for every level.
///
/// ```
/// # use fitwright_preprocess::prelude::*;
/// let data = Dataset::new([[0.0, 1.0], [1.0, 10.0]], [0.1, 0.2])?
///     .with_names(["soil", "dose"])?
///     .with_levels("soil", ["clay", "sand"])?;
/// let x = Terms::new("soil * log10(dose)")?.fit(&data)?.transform(&data)?;
/// assert_eq!(x.schema().names().unwrap(), ["soil=sand", "log10(dose)", "soil=sand:log10(dose)"]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Terms {
    pub(super) parsed: Parsed,
}

impl Terms {
    /// Reads terms such as `a + b + a:b + spline(c, 5)`. With `- 1` they are coded for a model that
    /// has no intercept.
    ///
    /// # Errors
    /// With the place at fault. A target or an offset is one, since a step cannot act on it.
    pub fn new(terms: &str) -> Result<Self> {
        let parsed = parse(terms)?;
        if let Some(column) =
            parsed.target.map(|(column, _)| column).or(parsed.offset).or(parsed.exposure)
        {
            return Err(error_at(
                terms,
                &parsed.columns[column].1,
                "a step has no target or offset; use a `Formula`",
            ));
        }
        Ok(Self { parsed })
    }

    /// The text, without any target or offset.
    fn text(&self) -> String {
        let Parsed { text, right_start, offset_spans, .. } = &self.parsed;
        let mut terms = text.clone();
        // What stands in an offset's place must leave the intercept as it is.
        let placeholder = if self.parsed.has_intercept { "1" } else { "0" };
        offset_spans.iter().rev().for_each(|span| terms.replace_range(span.clone(), placeholder));
        terms[*right_start..].trim().to_owned()
    }
}

settings! {
    impl Terms as "terms", "The columns that the right side of a formula makes" {}
}

impl Construct for Terms {
    fn arguments() -> Vec<SettingInfo> {
        vec![SettingInfo::new::<String>(
            "formula",
            "The terms, as in `a + b + a:b + spline(c, 5)`.",
        )]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Self::new(&spec.argument::<String>("formula", registry)?)
    }
}

impl Step for Terms {
    type Fitted = PipelineModel<PerColumnModel, InteractionsModel>;

    fn same_as(&self, other: &Self) -> bool {
        self.parsed.text == other.parsed.text
    }

    fn needs(&self, _: Needs) -> Needs {
        Needs::AS_GIVEN
    }

    fn learns(&self) -> Learns {
        let has_knots =
            self.parsed.right.variables().iter().any(|v| matches!(v.kind, Kind::Spline(_)));
        if has_knots { Learns::Features } else { Learns::Nothing }
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("formula", self.text()))
    }
}

impl<T: Task> FitTransform<T> for Terms {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Fitted> {
        cx.check()?;
        let (schema, Expanded { variables, terms }) =
            (data.schema(), expand(&self.parsed, data.schema())?);
        let is_used = |position: &usize| terms.iter().any(|term| term.contains(position));
        let (categories, numbers): (Vec<usize>, Vec<usize>) = (0..variables.len())
            .filter(is_used)
            .partition(|&at| variables[at].kind == Kind::Category);
        // Each variable's columns, among those of the first stage.
        let (mut places, mut branches, mut names) =
            (vec![0..0; variables.len()], Vec::new(), Vec::new());
        if !numbers.is_empty() {
            let (inputs, computed, widths) =
                self.compute(numbers.iter().map(|&at| &variables[at]), data)?;
            for (&at, width) in numbers.iter().zip(widths) {
                let start = places.iter().map(|place: &Range<usize>| place.end).max().unwrap_or(0);
                places[at] = start..start + width;
            }
            names.extend(names::all(&computed.output));
            branches.push((inputs, AnyTransform::new(computed)));
        }
        if !categories.is_empty() {
            let inputs: Vec<usize> =
                categories.iter().flat_map(|&at| variables[at].expression.columns()).collect();
            let x = take(data.features(), &inputs)?;
            let are_numbers: Vec<usize> =
                (0..inputs.len()).filter(|&at| x.schema().levels(at).is_none()).collect();
            let x = if are_numbers.is_empty() { x } else { x.with_categories(are_numbers)? };
            categories
                .iter()
                .zip(x.schema().categories())
                .for_each(|(&at, (_, levels))| places[at] = 0..levels.len());
            let is_sparse = is_mostly_zero(&terms, &places, &variables);
            let own = data.without_validation().map_features(x, |x| Ok(x.clone()))?;
            let encoder =
                OneHot::new().unseen_as_commonest(true).sparse(is_sparse).fit_with(&own, cx)?;
            let mut start = names.len();
            for (&at, plan) in categories.iter().zip(encoder.columns()) {
                let OneHotColumn::Encoded { ones, .. } = plan else {
                    unreachable!("all are categories")
                };
                let end = ones.iter().flatten().max().map_or(start, |last| names.len() + last + 1);
                places[at] = std::mem::replace(&mut start, end)..end;
            }
            names.extend(names::all(encoder.output()));
            branches.push((inputs, AnyTransform::new(encoder)));
        }
        let variables_schema = names::distinct(names)?;
        let interactions = self.multiply(&terms, &places, &variables, variables_schema.clone())?;
        Ok(PipelineModel::new(
            PerColumnModel { schema: schema.clone(), output: variables_schema, branches },
            interactions,
        ))
    }
}

/// Whether the terms' columns are mostly zeros, if each variable has the columns at these places.
fn is_mostly_zero(terms: &[Term], places: &[Range<usize>], variables: &[Variable]) -> bool {
    let count = |includes: &dyn Fn(usize) -> bool| -> f64 {
        let of_term = |term: &Term| {
            term.iter()
                .filter(|&&at| includes(at))
                .map(|&at| places[at].len() as f64)
                .product::<f64>()
        };
        terms.iter().map(of_term).sum()
    };
    count(&|_| true) >= SPARSE_FROM as f64 * count(&|at| variables[at].kind != Kind::Category)
}

impl Terms {
    /// The input columns of these numeric variables, the step that computes them, and the number of
    /// columns that each has.
    fn compute<'v, T: Task>(
        &self,
        variables: impl Iterator<Item = &'v Variable> + Clone,
        data: &Dataset<'_, T>,
    ) -> Result<(Vec<usize>, ComputedModel, Vec<usize>)> {
        let mut inputs: Vec<usize> =
            variables.clone().flat_map(|variable| variable.expression.columns()).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let x = take(data.features(), &inputs)?;
        let step = |names: Vec<String>, expressions| -> Result<ComputedModel> {
            Ok(ComputedModel {
                schema: x.schema().clone(),
                output: names::distinct(names)?,
                expressions,
            })
        };
        let (mut names, mut expressions, mut widths) = (Vec::new(), Vec::new(), Vec::new());
        for Variable { name, span, expression, kind } in variables {
            let expression =
                expression.renumbered(&|column| inputs.partition_point(|&input| input < column));
            let &Kind::Spline(count) = kind else {
                names.push(name.clone());
                expressions.push(expression);
                widths.push(1);
                continue;
            };
            let values =
                step(vec![name.clone()], vec![expression.clone()])?.apply(&x)?.column(0)?;
            let Some(knots) = spline::knots(values, data.weights(), count) else {
                let problem =
                    format!("a spline of {count} columns needs {} different values", count + 1);
                return Err(error_at(&self.parsed.text, span, problem));
            };
            names.extend((1..=count).map(|number| format!("{name}[{number}]")));
            let basis = spline::basis(&knots).into_iter();
            expressions.extend(
                basis.map(|spline| Expression::Spline(spline, Box::new(expression.clone()))),
            );
            widths.push(count);
        }
        Ok((inputs, step(names, expressions)?, widths))
    }

    /// The step that makes each term's columns from its variables', which are at these `places`.
    fn multiply(
        &self,
        terms: &[Term],
        places: &[Range<usize>],
        variables: &[Variable],
        schema: Schema,
    ) -> Result<InteractionsModel> {
        // A category leaves out its first level where the rest of its term is a term already. The
        // intercept is the term of no variables, and so is a category that has all its levels.
        let mut spanned: HashSet<Term> =
            self.parsed.has_intercept.then(Term::new).into_iter().collect();
        let (mut products, mut names): (Vec<Vec<usize>>, Vec<String>) = (Vec::new(), Vec::new());
        for term in terms {
            ensure!(
                term.len() <= MAX_FACTORS,
                TooLarge,
                "an interaction has at most {MAX_FACTORS} variables"
            );
            let mut columns = vec![Vec::new()];
            for &at in term {
                let rest: Term = term.iter().copied().filter(|&other| other != at).collect();
                let has_reference = variables[at].kind == Kind::Category && !spanned.insert(rest);
                let own = places[at].clone().skip(usize::from(has_reference));
                ensure!(
                    products.len() + columns.len() * own.len() <= MAX_COLUMNS,
                    TooLarge,
                    "a formula makes at most {MAX_COLUMNS} columns"
                );
                columns = own
                    .flat_map(|j| columns.iter().map(move |before| [before, &[j][..]].concat()))
                    .collect();
            }
            for mut factors in columns {
                names.push(factors.iter().map(|&j| schema.name(j)).collect::<Vec<_>>().join(":"));
                factors.sort_unstable();
                products.push(factors);
            }
            spanned.insert(term.clone());
        }
        ensure!(!products.is_empty(), Column, "the formula's categories have only one level each");
        Ok(InteractionsModel { schema, output: names::distinct(names)?, products })
    }
}
