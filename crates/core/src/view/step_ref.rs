//! A reference to a fitted step of any type, and the columns that its output comes from.

use std::any::Any;
use std::fmt;

use ndarray::Array2;

use super::{Derivation, OneHotColumn, StepView, short_name};
use crate::{AnyTransform, Features, Result, Schema, Transform};

/// A reference to a fitted step of any type, as a view holds it.
#[derive(Clone, Copy)]
pub struct StepRef<'s>(&'s dyn Erased);

trait Erased: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn schema(&self) -> &Schema;
    fn view(&self) -> StepView<'_>;
    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>>;
    fn cloned(&self) -> AnyTransform;
}

impl<S: Transform> Erased for S {
    fn name(&self) -> &'static str {
        short_name::<S>()
    }

    fn schema(&self) -> &Schema {
        Transform::schema(self)
    }

    fn view(&self) -> StepView<'_> {
        Transform::view(self)
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        Transform::apply(self, x)
    }

    fn cloned(&self) -> AnyTransform {
        AnyTransform::new(self.clone())
    }
}

impl<'s> StepRef<'s> {
    /// Refers to a step, or to the step inside it if it is a box.
    pub fn new(step: &'s impl Transform) -> Self {
        step.unboxed()
    }

    pub(crate) fn exactly(step: &'s impl Transform) -> Self {
        Self(step)
    }

    /// The name of the step's type, for messages.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// [`Transform::schema`].
    pub fn schema(self) -> &'s Schema {
        self.0.schema()
    }

    /// [`Transform::view`].
    pub fn view(self) -> StepView<'s> {
        self.0.view()
    }

    /// [`Transform::apply`].
    pub fn apply<'a>(self, x: &Features<'a>) -> Result<Features<'a>> {
        self.0.apply(x)
    }

    /// A copy of the step.
    pub fn cloned(self) -> AnyTransform {
        self.0.cloned()
    }

    pub(super) fn downcast_ref<S: Any>(self) -> Option<&'s S> {
        (self.0 as &dyn Any).downcast_ref()
    }

    /// The columns that come out.
    pub fn output(self) -> Result<Schema> {
        let no_rows = Features::from(Array2::<f64>::zeros((0, self.schema().n_columns())));
        Ok(self.apply(&no_rows.with_schema(self.schema().clone())?)?.schema().clone())
    }

    /// The steps in the order they are applied, with chains opened, and without those that do
    /// nothing.
    pub fn steps(self) -> Vec<Self> {
        match self.view() {
            StepView::Identity => Vec::new(),
            StepView::Chain(steps) => steps.into_iter().flat_map(Self::steps).collect(),
            _ => vec![self],
        }
    }

    /// The input columns that each output column comes from. `None` if some step is opaque.
    pub fn sources(self) -> Option<Sources> {
        let schema = self.schema();
        let own = || (0..schema.n_columns()).map(|column| vec![column]);
        let lists = match self.view() {
            StepView::Opaque => return None,
            StepView::Identity
            | StepView::Affine { .. }
            | StepView::MarkMissing(_)
            | StepView::ZeroAsMissing { .. }
            | StepView::Function(_) => own().collect(),
            StepView::Chain(steps) => return Sources::through(schema, &steps),
            StepView::ByColumn(branches) => {
                let mut lists = Vec::new();
                for (columns, step) in branches {
                    let taken = columns.iter().map(|&column| vec![column]).collect();
                    let taken = Sources::new(schema.select(columns).ok()?, schema, taken)?;
                    lists.extend(taken.then(step)?.lists);
                }
                lists
            }
            StepView::Fill { indicated, .. } => {
                own().chain(indicated.iter().map(|&column| vec![column])).collect()
            }
            StepView::Products(terms) => {
                terms.iter().map(|term| term.iter().map(|factor| factor.0).collect()).collect()
            }
            StepView::Computed(outputs) => outputs.iter().map(super::Expression::columns).collect(),
            StepView::OneHot(plans) => one_hot_sources(plans),
            StepView::Lookup { tables, .. } => {
                let mut widths = vec![1; schema.n_columns()];
                for table in tables {
                    *widths.get_mut(table.column)? = table.values.ncols();
                }
                own().zip(widths).flat_map(|(list, n)| std::iter::repeat_n(list, n)).collect()
            }
            StepView::Derive { kept, added } => {
                let kept = kept.iter().map(|&column| vec![column]);
                kept.chain(added.iter().flat_map(Derivation::sources)).collect()
            }
            StepView::Other { sources, .. } => sources,
        };
        Sources::new(self.output().ok()?, schema, lists)
    }
}

fn one_hot_sources(plans: &[OneHotColumn]) -> Vec<Vec<usize>> {
    let mut lists = Vec::new();
    for (column, plan) in plans.iter().enumerate() {
        let places = match plan {
            OneHotColumn::Kept(place) => vec![*place],
            OneHotColumn::Encoded { ones, .. } => ones.iter().flatten().copied().collect(),
        };
        for place in places {
            lists.resize(lists.len().max(place + 1), Vec::new());
            lists[place] = vec![column];
        }
    }
    lists
}

impl fmt::Debug for StepRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// For each column that comes out of some steps, the input columns that it is made from.
#[derive(Debug, Clone, PartialEq)]
pub struct Sources {
    output: Schema,
    n_inputs: usize,
    lists: Vec<Vec<usize>>,
}

impl Sources {
    /// `None` unless there is a list of input columns for each output column.
    fn new(output: Schema, input: &Schema, lists: Vec<Vec<usize>>) -> Option<Self> {
        let n_inputs = input.n_columns();
        let fits = lists.len() == output.n_columns()
            && lists.iter().flatten().all(|&column| column < n_inputs);
        fits.then_some(Self { output, n_inputs, lists })
    }

    /// The sources after these steps in turn. `None` if one is opaque.
    pub fn through(input: &Schema, steps: &[StepRef<'_>]) -> Option<Self> {
        let own = (0..input.n_columns()).map(|column| vec![column]).collect();
        steps.iter().try_fold(Self::new(input.clone(), input, own)?, |all, &step| all.then(step))
    }

    /// The sources of the columns that `schema` takes from the output, by name if it can.
    pub fn aligned_to(self, schema: &Schema) -> Option<Self> {
        let lists = match self.output.names().zip(schema.names()) {
            Some((given, wanted)) if given != wanted => {
                let lists: foldhash::HashMap<_, _> = given.iter().zip(&self.lists).collect();
                wanted
                    .iter()
                    .map(|name| Some((*lists.get(name)?).clone()))
                    .collect::<Option<_>>()?
            }
            _ => self.lists,
        };
        Self::new(schema.clone(), &Schema::new(self.n_inputs), lists)
    }

    fn then(self, step: StepRef<'_>) -> Option<Self> {
        let (before, mut after) = (self.aligned_to(step.schema())?, step.sources()?);
        for list in &mut after.lists {
            *list = list.iter().flat_map(|&column| &before.lists[column]).copied().collect();
            list.sort_unstable();
            list.dedup();
        }
        Some(Self { n_inputs: before.n_inputs, ..after })
    }

    /// The input columns of each output column.
    pub fn lists(&self) -> &[Vec<usize>] {
        &self.lists
    }

    /// Adds up an amount for each output column by input column. A column that is made from
    /// several, such as `a*b`, shares its amount equally among them.
    pub fn add_up(&self, amounts: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.n_inputs];
        for (list, amount) in self.lists.iter().zip(amounts) {
            list.iter().for_each(|&column| totals[column] += amount / list.len() as f64);
        }
        totals
    }
}
