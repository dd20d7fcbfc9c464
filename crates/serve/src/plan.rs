//! A model's arithmetic for one row, taken from its view, with no matrix and no allocation.
//!
//! A plan only ever agrees with its model or gives up. Whatever is unusual, such as a value that
//! the model refuses, goes to the model itself, so errors are written in one place.

use std::ops::Range;

use fitwright_calibrate::Calibrator;
use fitwright_core::Link;
use fitwright_core::network::RowNetwork;
use fitwright_core::trees::Ensemble;
use fitwright_core::view::{Adjustment, ModelRef, NamedFunction, RowSteps, View, Wrapper};
use fitwright_kernel::vector::dot;

/// How a row becomes outputs: a prediction, or a probability for each class.
#[derive(Debug)]
pub(crate) enum Plan {
    Constant(Vec<f64>),
    Scores(Scores, Link),
    Pipeline(RowSteps, Box<Plan>),
    TransformedTarget(NamedFunction, Box<Plan>),
    Calibrated(Calibrator, Box<Plan>),
    /// The positions of the columns whose logarithm, and whose value, is added to the one score.
    Offsets {
        exposure: Option<usize>,
        offset: Option<usize>,
        inner: Box<Plan>,
    },
    Blend(Vec<(f64, Plan)>),
}

/// What gives raw scores.
#[derive(Debug)]
pub(crate) enum Scores {
    /// The slopes and intercept of each score.
    Linear(Vec<(Vec<f64>, f64)>),
    Trees(Ensemble),
    Network(RowNetwork),
}

impl Plan {
    /// The plan, if the model's view shows all that it does.
    pub(crate) fn of(model: ModelRef<'_>) -> Option<Self> {
        let inside = |steps: &[_], inner: ModelRef<'_>| {
            let steps = RowSteps::new(model.schema(), steps, inner.schema())?;
            Some(Self::Pipeline(steps, Box::new(Self::of(inner)?)))
        };
        Some(match model.view() {
            View::Constant(outputs) => Self::Constant(outputs.to_vec()),
            View::Linear(linear) if linear.slopes.ncols() == model.schema().n_columns() => {
                let slopes = linear.slopes.outer_iter().map(|slopes| slopes.to_vec());
                let scores = slopes.zip(linear.intercepts.iter().copied()).collect();
                Self::Scores(Scores::Linear(scores), linear.link)
            }
            View::Trees { ensemble, link } => {
                ensemble.prepare_single_rows();
                Self::Scores(Scores::Trees(ensemble.clone()), link)
            }
            View::Network { network, link } => {
                network.validate(model.schema(), network.intercepts.len()).ok()?;
                Self::Scores(Scores::Network(RowNetwork::new(network)), link)
            }
            View::Pipeline { step, model } => inside(&[step], model)?,
            View::Wrapper(wrapper) => inside(&[], wrapper.inner)?.wrapped(&wrapper)?,
            View::Blend(members) => {
                let plan = |(weight, member)| Some((weight, inside(&[], member)?));
                Self::Blend(members.into_iter().map(plan).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    fn wrapped(self, wrapper: &Wrapper<'_>) -> Option<Self> {
        Some(match wrapper.adjustment {
            Adjustment::None | Adjustment::Threshold { .. } => self,
            Adjustment::TransformedTarget(function) => {
                Self::TransformedTarget(function?, Box::new(self))
            }
            Adjustment::Calibration { .. } => {
                Self::Calibrated(wrapper.held?.downcast_ref().cloned()?, Box::new(self))
            }
            Adjustment::Offsets { exposure, offset, link } if self.link() == Some(link) => {
                Self::Offsets { exposure, offset, inner: Box::new(self) }
            }
            Adjustment::Offsets { .. } | Adjustment::Other(_) => return None,
        })
    }

    /// The link, if the outputs are that of raw scores.
    fn link(&self) -> Option<Link> {
        match self {
            Self::Scores(_, link) => Some(*link),
            Self::Pipeline(_, rest) => rest.link(),
            _ => None,
        }
    }

    /// Appends `n_outputs` outputs for the `row` of the stack, with any scratch below them. `shift`
    /// is added to the raw scores, if the plan has a [link](Self::link).
    pub(crate) fn run(
        &self,
        stack: &mut Vec<f64>,
        row: Range<usize>,
        n_outputs: usize,
        shift: f64,
    ) -> Option<()> {
        let top = stack.len();
        match self {
            Self::Constant(outputs) => stack.extend(outputs),
            Self::Scores(scores, link) => {
                scores.append(stack, row)?;
                stack[top..].iter_mut().for_each(|score| *score += shift);
                if let (&[score], 2) = (&stack[top..], n_outputs) {
                    stack.pop();
                    stack.extend(link.both_probabilities(score));
                } else {
                    link.apply(&mut stack[top..]);
                }
            }
            Self::Pipeline(steps, rest) => {
                let row = steps.apply(stack, row)?;
                return rest.run(stack, row, n_outputs, shift);
            }
            Self::TransformedTarget(function, inner) => {
                inner.run(stack, row, n_outputs, 0.0)?;
                return stack.last_mut().map(|output| *output = function.inverse(*output));
            }
            Self::Calibrated(calibrator, inner) => {
                inner.run(stack, row, n_outputs, 0.0)?;
                let end = stack.len();
                stack[end - n_outputs..].iter().all(|p| p.is_finite()).then_some(())?;
                stack.resize(end + n_outputs, 0.0);
                let (outputs, scratch) = stack[end - n_outputs..].split_at_mut(n_outputs);
                calibrator.apply_to_rows(outputs, scratch);
                stack.truncate(end);
                return Some(());
            }
            Self::Offsets { exposure, offset, inner } => {
                let value = |column: usize| stack[row.clone()].get(column).copied();
                let shift =
                    offset.map_or(Some(0.0), value)? + exposure.map_or(Some(1.0), value)?.ln();
                return inner.run(stack, row, n_outputs, shift.is_finite().then_some(shift)?);
            }
            Self::Blend(members) => {
                stack.resize(top + n_outputs, 0.0);
                for (weight, member) in members {
                    member.run(stack, row.clone(), n_outputs, 0.0)?;
                    let first = stack.len() - n_outputs;
                    (0..n_outputs).for_each(|at| stack[top + at] += weight * stack[first + at]);
                    stack.truncate(top + n_outputs);
                }
            }
        }
        (stack.len() == top + n_outputs).then_some(())
    }
}

impl Scores {
    fn append(&self, stack: &mut Vec<f64>, row: Range<usize>) -> Option<()> {
        match self {
            Self::Linear(scores) => scores.iter().try_for_each(|(slopes, intercept)| {
                let sum = dot(&stack[row.clone()], slopes);
                sum.is_finite().then(|| stack.push(sum + intercept))
            }),
            Self::Network(network) => {
                network.append_scores(stack, row);
                Some(())
            }
            Self::Trees(ensemble) => {
                let top = stack.len();
                stack.resize(top + ensemble.n_outputs(), 0.0);
                let (below, scores) = stack.split_at_mut(top);
                ensemble.predict_row(&below[row], scores).ok()
            }
        }
    }
}
