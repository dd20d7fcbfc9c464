//! SHAP values of a weighted sum of models.
//!
//! Shapley values are linear, so where each member's scores are its outputs, as in a bag of trees,
//! the weighted sum of their values is exact. A member with a link has its values carried through
//! that link first, by the link's mean slope between the base and the row's score. That is the
//! rescale rule of DeepLIFT: the result adds up to the output, but only approximates Shapley's.

use std::ops::Range;

use fitwright_core::view::{ModelRef, RowSteps, Sources};
use fitwright_core::{Context, Features, Link, Result, bail, ensure};
use ndarray::{Array2, ArrayViewMut2, ArrayViewMut3, Axis, aview1};
use rayon::prelude::*;

use super::explainer::{add_by_source, add_row_by_source};
use super::quadrature::gauss_legendre;
use super::{Background, Explainer};

/// Points enough to integrate the softmax's slope to about 10⁻¹⁰ over a change of 40 in a score.
const SOFTMAX_POINTS: usize = 64;

#[derive(Debug, Clone)]
pub(super) struct Blend {
    members: Vec<Member>,
    quadrature: Vec<(f64, f64)>,
}

#[derive(Debug, Clone)]
struct Member {
    weight: f64,
    explainer: Explainer,
    /// Where its columns are among the blend's.
    columns: Sources,
    /// The way to those columns for one row.
    row_steps: Option<RowSteps>,
}

impl Blend {
    /// The method, and the base of each output.
    pub(super) fn new(
        blend: ModelRef<'_>,
        given: &[(f64, ModelRef<'_>)],
        background: Option<Background<'_>>,
    ) -> Result<(Self, Vec<f64>)> {
        let (mut members, mut base) = (Vec::new(), Vec::new());
        for &(weight, model) in given.iter().filter(|(weight, _)| *weight != 0.0) {
            let explainer = Explainer::for_batches(model, background)?;
            ensure!(
                explainer.scale.reaches_outputs() && model.class_names() == blend.class_names(),
                Unsupported,
                "the SHAP values of `{}` cannot be blended: they give the {}, for the classes {:?}",
                model.name(),
                explainer.scale.name,
                model.class_names()
            );
            let columns = Sources::through(blend.schema(), &[]);
            let Some(columns) = columns.and_then(|all| all.aligned_to(model.schema())) else {
                bail!(Column, "`{}` takes a column that its blend lacks", model.name());
            };
            let mut own = explainer.base.clone();
            explainer.scale.apply(&mut own);
            base.resize(own.len(), 0.0);
            base.iter_mut().zip(own).for_each(|(sum, own)| *sum += weight * own);
            let row_steps = RowSteps::new(blend.schema(), &[], model.schema());
            members.push(Member { weight, explainer, columns, row_steps });
        }
        Ok((Self { members, quadrature: gauss_legendre(SOFTMAX_POINTS) }, base))
    }

    pub(super) fn prepare_single_rows(&mut self) {
        self.members.iter_mut().for_each(|member| member.explainer.prepare_single_rows());
    }

    pub(super) fn work_per_row(&self) -> usize {
        self.members.iter().map(|member| member.explainer.work_per_row()).sum()
    }

    pub(super) fn fill(
        &self,
        x: &Features<'_>,
        mut out: ArrayViewMut3<'_, f64>,
        cx: &Context<'_>,
    ) -> Result<()> {
        for Member { weight, explainer, columns, .. } in &self.members {
            let mut values = explainer.by_input(&explainer.schema.align(x)?, cx)?;
            if !explainer.scale.is_identity() {
                let rows = values.outer_iter_mut().into_par_iter().with_min_len(64);
                rows.for_each(|row| self.to_outputs(explainer, row));
            }
            add_by_source(columns, &values, *weight, out.view_mut());
        }
        Ok(())
    }

    /// Adds the values of the `row` of the stack to its `out`, which ends it.
    pub(super) fn add_row(
        &self,
        stack: &mut Vec<f64>,
        row: Range<usize>,
        out: Range<usize>,
    ) -> Option<()> {
        for Member { weight, explainer, columns, row_steps } in &self.members {
            let own = row_steps.as_ref()?.apply(stack, row.clone())?;
            let (shape, at) =
                ((own.len(), explainer.base.len()), explainer.append_row(stack, own)?);
            let (below, values) = stack[..at.end].split_at_mut(at.start);
            if !explainer.scale.is_identity() {
                self.to_outputs(explainer, ArrayViewMut2::from_shape(shape, &mut *values).ok()?);
            }
            add_row_by_source(columns, values, shape.1, *weight, &mut below[out.clone()]);
            stack.truncate(out.end);
        }
        Some(())
    }

    /// Turns a member's values for one row from its scores into its outputs.
    fn to_outputs(&self, explainer: &Explainer, values: ArrayViewMut2<'_, f64>) {
        match explainer.scale.link {
            Link::Softmax => self.through_softmax(&explainer.base, values),
            _ => through_link(explainer, values),
        }
    }

    /// Turns one row's values, by column and class, from scores into probabilities.
    fn through_softmax(&self, base: &[f64], mut values: ArrayViewMut2<'_, f64>) {
        let (change, mut shares) = (values.sum_axis(Axis(0)), base.to_vec());
        let mut carried = Array2::zeros(values.dim());
        for &(t, weight) in &self.quadrature {
            shares
                .iter_mut()
                .zip(base)
                .zip(&change)
                .for_each(|((s, base), change)| *s = base + t * change);
            Link::Softmax.apply(&mut shares);
            for (own, mut carried) in values.outer_iter().zip(carried.outer_iter_mut()) {
                let mean = own.dot(&aview1(&shares));
                for ((carried, own), share) in carried.iter_mut().zip(own).zip(&shares) {
                    *carried += weight * share * (own - mean);
                }
            }
        }
        values.assign(&carried);
    }
}

/// Turns one row's values from scores into outputs, where each output follows from one score.
fn through_link(explainer: &Explainer, mut values: ArrayViewMut2<'_, f64>) {
    for (mut values, &base) in values.columns_mut().into_iter().zip(&explainer.base) {
        let (total, least) = (base + values.sum(), 1e-6 * base.abs().max(1.0));
        // Between scores that nearly coincide, the slope would be rounding error.
        let scores = if (total - base).abs() < least {
            [base - least, total + least]
        } else {
            [base, total]
        };
        let mut outputs = scores;
        explainer.scale.apply(&mut outputs);
        values *= (outputs[1] - outputs[0]) / (scores[1] - scores[0]);
    }
}
