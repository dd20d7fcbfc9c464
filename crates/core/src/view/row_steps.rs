//! Fitted steps for one row, taken from their views, with no matrix and no allocation.
//!
//! They only ever agree with the steps or give up. Whatever is unusual, such as a value that a step
//! refuses, goes to the step itself, so errors are written in one place.

use std::ops::Range;

use ndarray::Array2;

use super::{
    DatePart, Derivation, Expression, LevelTable, NamedFunction, OneHotColumn, Sources, StepRef,
    StepView,
};
use crate::{Levels, Schema};

/// The way from one row of some columns to the row that a model takes.
///
/// Rows lie on a stack of numbers that the caller keeps. A category holds the code of its level,
/// and any code beyond its levels for one that is unseen.
#[derive(Debug, Clone)]
pub struct RowSteps(Vec<RowStep>);

#[derive(Debug, Clone)]
enum RowStep {
    Select(Vec<usize>),
    ByColumn(Vec<RowSteps>),
    /// The offset and scale of each column.
    Affine(Vec<(f64, f64)>),
    Fill {
        values: Vec<f64>,
        indicated: Vec<usize>,
    },
    /// For each column, the values or codes that become missing, and the number of any levels.
    MarkMissing(Vec<(Vec<f64>, Option<usize>)>),
    /// This and the next have the columns that are not categories.
    ZeroAsMissing(f64, Vec<usize>),
    Function(NamedFunction, Vec<usize>),
    Products(Vec<Vec<(usize, usize)>>),
    Computed(Vec<Expression>),
    OneHot {
        columns: Vec<OneHotColumn>,
        width: usize,
    },
    Lookup(Vec<LevelTable>),
    Derive(Vec<usize>, Vec<Derived>),
}

/// A [`Derivation`] that owns its tables.
#[derive(Debug, Clone)]
enum Derived {
    DatePart {
        column: usize,
        part: DatePart,
        offset: f64,
    },
    Difference {
        from: usize,
        to: usize,
    },
    Arithmetic(Expression),
    /// Each column comes with the number of its levels.
    Combination {
        columns: Vec<(usize, usize)>,
        keys: Vec<u64>,
        values: Array2<f64>,
    },
}

impl RowSteps {
    /// Takes a row of `input` through `steps`, to the columns of `output`. `None` unless their
    /// views show all that they do.
    pub fn new(input: &Schema, steps: &[StepRef<'_>], output: &Schema) -> Option<Self> {
        let (mut all, last) = Self::through(input, steps)?;
        all.align(&last, output).map(|()| all)
    }

    /// The steps, and the columns that come out.
    fn through(input: &Schema, steps: &[StepRef<'_>]) -> Option<(Self, Schema)> {
        let (mut all, mut columns) = (Self(Vec::new()), input.clone());
        for step in steps.iter().flat_map(|step| step.steps()) {
            all.align(&columns, step.schema())?;
            columns = step.output().ok()?;
            all.0.push(RowStep::of(step, columns.n_columns())?);
        }
        Some((all, columns))
    }

    /// Adds what [`Schema::align`] does, if that changes no code.
    fn align(&mut self, given: &Schema, wanted: &Schema) -> Option<()> {
        if given != wanted {
            let positions = Sources::through(given, &[])?.aligned_to(wanted)?.lists().concat();
            let mut pairs = positions.iter().enumerate();
            pairs.all(|(to, &from)| given.levels(from) == wanted.levels(to)).then_some(())?;
            self.0.push(RowStep::Select(positions));
        }
        Some(())
    }

    /// Gives the place on the stack of the output for its `row`, which stays as it is.
    #[inline]
    pub fn apply(&self, stack: &mut Vec<f64>, row: Range<usize>) -> Option<Range<usize>> {
        self.0.iter().try_fold(row, |row, step| {
            let top = stack.len();
            step.append(stack, row).map(|()| top..stack.len())
        })
    }
}

impl RowStep {
    fn of(step: StepRef<'_>, width: usize) -> Option<Self> {
        let schema = step.schema();
        let numbers =
            || (0..schema.n_columns()).filter(|&at| schema.levels(at).is_none()).collect();
        // A view from outside may name columns that the step has not got.
        step.sources()?;
        Some(match step.view() {
            StepView::ByColumn(branches) => {
                let branch = |(columns, step): (&[usize], StepRef<'_>)| {
                    let (mut steps, _) = RowSteps::through(&schema.select(columns).ok()?, &[step])?;
                    steps.0.insert(0, Self::Select(columns.to_vec()));
                    Some(steps)
                };
                Self::ByColumn(branches.into_iter().map(branch).collect::<Option<_>>()?)
            }
            StepView::Affine { offsets, scales } => {
                Self::Affine(offsets.iter().copied().zip(scales.iter().copied()).collect())
            }
            StepView::Fill { values, indicated } => {
                Self::Fill { values: values.to_vec(), indicated: indicated.to_vec() }
            }
            StepView::MarkMissing(markers) => {
                let of_column = |column| marked(schema.levels(column), markers);
                Self::MarkMissing((0..schema.n_columns()).map(of_column).collect())
            }
            StepView::ZeroAsMissing { tolerance } => Self::ZeroAsMissing(tolerance, numbers()),
            StepView::Function(function) => Self::Function(function, numbers()),
            StepView::Products(terms) => Self::Products(terms),
            StepView::Computed(outputs) => Self::Computed(outputs.to_vec()),
            StepView::OneHot(columns) => Self::OneHot { columns: columns.to_vec(), width },
            StepView::Lookup { tables, .. } => Self::Lookup(tables.to_vec()),
            StepView::Derive { kept, added } => Self::Derive(
                kept.to_vec(),
                added.iter().map(|one| Derived::of(one, schema)).collect(),
            ),
            StepView::Opaque | StepView::Identity | StepView::Chain(_) | StepView::Other { .. } => {
                return None;
            }
        })
    }

    /// Appends the step's output for the `row` of the stack.
    fn append(&self, stack: &mut Vec<f64>, row: Range<usize>) -> Option<()> {
        let (top, start) = (stack.len(), row.start);
        match self {
            Self::Select(columns) => select(stack, start, columns),
            Self::ByColumn(branches) => {
                for branch in branches {
                    let end = stack.len();
                    let output = branch.apply(stack, row.clone())?;
                    stack.drain(end..output.start);
                }
            }
            Self::Affine(maps) => {
                for (value, (offset, scale)) in copied(stack, row).iter_mut().zip(maps) {
                    *value = (*value - offset) / scale;
                }
            }
            Self::Fill { values, indicated } => {
                for (value, &fill) in copied(stack, row).iter_mut().zip(values) {
                    *value = if value.is_nan() { fill } else { *value };
                }
                indicated.iter().for_each(|at| stack.push(stack[start + at].is_nan().into()));
            }
            Self::MarkMissing(columns) => {
                for (value, (marked, n_levels)) in copied(stack, row).iter_mut().zip(columns) {
                    // Only its name says whether an unseen level is a marker.
                    if n_levels.is_some_and(|n_levels| *value >= n_levels as f64) {
                        return None;
                    }
                    *value = if marked.contains(value) { f64::NAN } else { *value };
                }
            }
            Self::ZeroAsMissing(tolerance, columns) => {
                let out = copied(stack, row);
                for &at in columns {
                    out[at] = if out[at].abs() <= *tolerance { f64::NAN } else { out[at] };
                }
            }
            Self::Function(function, columns) => {
                let out = copied(stack, row);
                for &at in columns {
                    if !out[at].is_nan() {
                        out[at] = finite(function.apply(out[at]))?;
                    }
                }
            }
            Self::Products(terms) => {
                for term in terms {
                    let factor =
                        |&(at, power): &(usize, usize)| stack[start + at].powi(power as i32);
                    stack.push(finite(term.iter().map(factor).product())?);
                }
            }
            Self::Computed(outputs) => {
                for output in outputs {
                    stack.push(finite(output.evaluate(&stack[row.clone()]))?);
                }
            }
            Self::OneHot { columns, width } => {
                stack.resize(top + width, 0.0);
                let (below, out) = stack.split_at_mut(top);
                for (&value, column) in below[row].iter().zip(columns) {
                    match column {
                        OneHotColumn::Kept(at) => *out.get_mut(*at)? = value,
                        OneHotColumn::Encoded { ones, refused } => {
                            let entry = level_entry(value, ones.len().checked_sub(2)?);
                            (refused.get(entry) == Some(&false)).then_some(())?;
                            if let Some(at) = ones[entry] {
                                *out.get_mut(at)? = 1.0;
                            }
                        }
                    }
                }
            }
            Self::Lookup(tables) => {
                let mut tables = tables.iter().peekable();
                for (column, at) in row.enumerate() {
                    let value = stack[at];
                    match tables.next_if(|table| table.column == column) {
                        Some(LevelTable { values, .. }) => {
                            let numbers =
                                values.row(level_entry(value, values.nrows().checked_sub(2)?));
                            // The step may refuse this level, or may take it for missing.
                            numbers.first().filter(|first| value.is_nan() || !first.is_nan())?;
                            stack.extend(numbers);
                        }
                        None => stack.push(value),
                    }
                }
            }
            Self::Derive(kept, added) => {
                select(stack, start, kept);
                added.iter().try_for_each(|derived| derived.append(stack, start))?;
            }
        }
        Some(())
    }
}

impl Derived {
    fn of(derivation: &Derivation<'_>, schema: &Schema) -> Self {
        match *derivation {
            Derivation::DatePart { column, part, offset } => {
                Self::DatePart { column, part, offset }
            }
            Derivation::Difference { from, to } => Self::Difference { from, to },
            Derivation::Arithmetic(expression) => Self::Arithmetic(expression.clone()),
            Derivation::Combination { columns, keys, values } => {
                let counted = |&at: &usize| (at, schema.levels(at).map_or(0, Levels::len));
                let columns = columns.iter().map(counted).collect();
                Self::Combination { columns, keys: keys.to_vec(), values: values.clone() }
            }
        }
    }

    fn append(&self, stack: &mut Vec<f64>, start: usize) -> Option<()> {
        let row = &stack[start..];
        match self {
            Self::DatePart { column, part, offset } => stack.push(part.of(row[*column]) - offset),
            Self::Difference { from, to } => stack.push(row[*to] - row[*from]),
            Self::Arithmetic(expression) => {
                stack.push(finite(expression.evaluate(row)).unwrap_or(f64::NAN))
            }
            Self::Combination { columns, keys, values } => {
                let entries = columns.iter().map(|&(at, n_levels)| level_entry(row[at], n_levels));
                let bits = Derivation::key_bits(columns.len());
                let key = entries.fold(0, |key, entry| key << bits | entry as u64);
                let position = keys.binary_search(&key).unwrap_or(keys.len());
                stack.extend((position < values.nrows()).then(|| values.row(position))?);
            }
        }
        Some(())
    }
}

/// The place of a code in a list with an entry for each level, a missing value and any new level.
#[inline]
pub fn level_entry(code: f64, n_levels: usize) -> usize {
    match code as u32 as usize {
        _ if code.is_nan() => n_levels,
        level if level < n_levels => level,
        _ => n_levels + 1,
    }
}

/// Appends a copy of the row, and gives that.
fn copied(stack: &mut Vec<f64>, row: Range<usize>) -> &mut [f64] {
    let top = stack.len();
    stack.extend_from_within(row);
    &mut stack[top..]
}

fn select(stack: &mut Vec<f64>, start: usize, columns: &[usize]) {
    let top = stack.len();
    stack.resize(top + columns.len(), 0.0);
    let (below, out) = stack.split_at_mut(top);
    out.iter_mut().zip(columns).for_each(|(out, at)| *out = below[start + at]);
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

fn marked(levels: Option<&Levels>, markers: &[String]) -> (Vec<f64>, Option<usize>) {
    let Some(names) = levels.map(Levels::names) else {
        return (markers.iter().filter_map(|marker| marker.parse().ok()).collect(), None);
    };
    let codes = (0..names.len()).filter(|&code| markers.contains(&names[code]));
    (codes.map(|code| code as f64).collect(), (!markers.is_empty()).then_some(names.len()))
}
