//! A model's arithmetic for one row, taken from its view, with no matrix and no allocation.
//!
//! A plan only ever agrees with its model or gives up. Whatever is unusual, such as a value that
//! the model refuses, goes to the model itself, so errors are written in one place.

use std::ops::Range;

use fitwright_core::ndarray::{Array2, aview1};
use fitwright_core::trees::Ensemble;
use fitwright_core::view::{
    Adjustment, LevelTable, ModelRef, NamedFunction, OneHotColumn, StepRef, StepView, View,
};
use fitwright_core::{Link, Schema};

use crate::request::UNSEEN;

/// How a row becomes outputs: a prediction, or a probability for each class.
#[derive(Debug)]
pub(crate) enum Plan {
    Constant(Vec<f64>),
    Linear { slopes: Array2<f64>, intercepts: Vec<f64>, link: Link },
    Trees { ensemble: Ensemble, link: Link },
    Pipeline(Vec<Step>, Box<Plan>),
    TransformedTarget(NamedFunction, Box<Plan>),
    Blend(Vec<(f64, Plan)>),
}

#[derive(Debug)]
pub(crate) enum Step {
    Affine {
        offsets: Vec<f64>,
        scales: Vec<f64>,
    },
    Fill {
        values: Vec<f64>,
        indicated: Vec<usize>,
    },
    /// For each column, the values or codes that become missing.
    MarkMissing(Vec<Vec<f64>>),
    OneHot {
        columns: Vec<OneHotColumn>,
        width: usize,
    },
    Lookup(Vec<LevelTable>),
}

impl Plan {
    /// The plan, if the model's view shows all that it does.
    pub(crate) fn of(model: ModelRef<'_>) -> Option<Self> {
        Some(match model.view() {
            View::Constant(outputs) => Self::Constant(outputs.to_vec()),
            View::Linear(linear) if linear.slopes.ncols() == model.schema().n_columns() => {
                Self::Linear {
                    slopes: linear.slopes.as_standard_layout().into_owned(),
                    intercepts: linear.intercepts.into_owned(),
                    link: linear.link,
                }
            }
            View::Trees { ensemble, link } => Self::Trees { ensemble: ensemble.clone(), link },
            View::Pipeline { step, model } => {
                let (mut steps, mut columns) = (Vec::new(), step.schema().clone());
                for step in step.steps() {
                    steps.push(Step::of(step).filter(|_| columns == *step.schema())?);
                    columns = step.output().ok()?;
                }
                let rest = Self::of(model).filter(|_| columns == *model.schema())?;
                Self::Pipeline(steps, Box::new(rest))
            }
            View::Wrapper(wrapper) if wrapper.inner.schema() == model.schema() => {
                match wrapper.adjustment {
                    Adjustment::None | Adjustment::Threshold { .. } => Self::of(wrapper.inner)?,
                    Adjustment::TransformedTarget(function) => {
                        Self::TransformedTarget(function?, Box::new(Self::of(wrapper.inner)?))
                    }
                    _ => return None,
                }
            }
            View::Blend(members)
                if members.iter().all(|member| member.1.schema() == model.schema()) =>
            {
                let members =
                    members.into_iter().map(|(weight, member)| Some((weight, Self::of(member)?)));
                Self::Blend(members.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// Appends `n_outputs` outputs for the `row` of the stack, with any scratch below them.
    pub(crate) fn run(
        &self,
        stack: &mut Vec<f64>,
        row: Range<usize>,
        n_outputs: usize,
    ) -> Option<()> {
        let top = stack.len();
        let link = match self {
            Self::Constant(outputs) => {
                stack.extend(outputs);
                Link::Identity
            }
            Self::Linear { slopes, intercepts, link } => {
                for (slopes, intercept) in slopes.outer_iter().zip(intercepts) {
                    let sum = slopes.dot(&aview1(&stack[row.clone()]));
                    stack.push(sum.is_finite().then_some(sum + intercept)?);
                }
                *link
            }
            Self::Trees { ensemble, link } => {
                stack.resize(top + ensemble.n_outputs(), 0.0);
                let (below, scores) = stack.split_at_mut(top);
                ensemble.predict_row(&below[row], scores).ok()?;
                *link
            }
            Self::Pipeline(steps, rest) => {
                let row = steps.iter().try_fold(row, |row, step| step.apply(stack, row))?;
                return rest.run(stack, row, n_outputs);
            }
            Self::TransformedTarget(function, inner) => {
                inner.run(stack, row, n_outputs)?;
                return stack.last_mut().map(|output| *output = function.inverse(*output));
            }
            Self::Blend(members) => {
                stack.resize(top + n_outputs, 0.0);
                for (weight, member) in members {
                    member.run(stack, row.clone(), n_outputs)?;
                    let first = stack.len() - n_outputs;
                    (0..n_outputs).for_each(|at| stack[top + at] += weight * stack[first + at]);
                    stack.truncate(top + n_outputs);
                }
                return Some(());
            }
        };
        link.apply(&mut stack[top..]);
        if let (&[second], 2) = (&stack[top..], n_outputs) {
            stack.insert(top, 1.0 - second);
        }
        (stack.len() == top + n_outputs).then_some(())
    }
}

impl Step {
    fn of(step: StepRef<'_>) -> Option<Self> {
        Some(match step.view() {
            StepView::Affine { offsets, scales } => {
                Self::Affine { offsets: offsets.to_vec(), scales: scales.to_vec() }
            }
            StepView::Fill { values, indicated } => {
                Self::Fill { values: values.to_vec(), indicated: indicated.to_vec() }
            }
            StepView::MarkMissing(markers) => Self::MarkMissing(marked(step.schema(), markers)),
            StepView::OneHot(columns) => {
                Self::OneHot { columns: columns.to_vec(), width: step.output().ok()?.n_columns() }
            }
            StepView::Lookup { tables, .. } => Self::Lookup(tables.to_vec()),
            _ => return None,
        })
    }

    /// Appends the step's output for the `row` of the stack, and gives its place.
    fn apply(&self, stack: &mut Vec<f64>, row: Range<usize>) -> Option<Range<usize>> {
        let top = stack.len();
        match self {
            Self::Affine { offsets, scales } => {
                stack.extend_from_within(row);
                for (value, (offset, scale)) in
                    stack[top..].iter_mut().zip(offsets.iter().zip(scales))
                {
                    *value = (*value - offset) / scale;
                }
            }
            Self::Fill { values, indicated } => {
                stack.extend_from_within(row.clone());
                for (value, &fill) in
                    stack[top..].iter_mut().zip(values).filter(|(value, _)| value.is_nan())
                {
                    *value = fill;
                }
                for column in indicated {
                    stack.push(stack[row.clone()].get(*column)?.is_nan().into());
                }
            }
            Self::MarkMissing(marked) => {
                stack.extend_from_within(row);
                for (value, marked) in stack[top..].iter_mut().zip(marked) {
                    // Only its name says whether an unseen level is a marker.
                    let known = (*value != UNSEEN).then_some(*value)?;
                    *value = if marked.contains(&known) { f64::NAN } else { known };
                }
            }
            Self::OneHot { columns, width } => {
                stack.resize(top + width, 0.0);
                let (below, out) = stack.split_at_mut(top);
                for (&value, column) in below[row].iter().zip(columns) {
                    match column {
                        OneHotColumn::Kept(at) => *out.get_mut(*at)? = value,
                        OneHotColumn::Encoded { ones, refused } => {
                            let entry = entry(value, ones.len())
                                .filter(|&at| refused.get(at) == Some(&false))?;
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
                            let numbers = values.row(entry(value, values.nrows())?);
                            // The step may refuse this level, or may take it for missing.
                            numbers.first().filter(|first| value.is_nan() || !first.is_nan())?;
                            stack.extend(numbers);
                        }
                        None => stack.push(value),
                    }
                }
            }
        }
        Some(top..stack.len())
    }
}

/// The place of a code in a list with an entry for each level, a missing value and any new level.
fn entry(code: f64, n_entries: usize) -> Option<usize> {
    let n_levels = n_entries.checked_sub(2)?;
    Some(match code {
        _ if code.is_nan() => n_levels,
        _ if code >= n_levels as f64 => n_levels + 1,
        _ => code as usize,
    })
}

fn marked(schema: &Schema, markers: &[String]) -> Vec<Vec<f64>> {
    let of_column = |column| match schema.levels(column) {
        None => markers.iter().filter_map(|marker| marker.parse().ok()).collect(),
        Some(levels) => {
            let names = levels.names();
            (0..names.len())
                .filter(|&code| markers.contains(&names[code]))
                .map(|code| code as f64)
                .collect()
        }
    };
    (0..schema.n_columns()).map(of_column).collect()
}
