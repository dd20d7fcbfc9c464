//! A model made ready to explain rows.

use fitwright_core::network::{Network, RowNetwork};
use fitwright_core::view::{ModelRef, RowSteps, Sources, StepRef, View};
use fitwright_core::{
    AnyTransform, Context, Features, IntoFeatures, Link, Predict, Progress, Result, Schema,
    Transform, bail, check_memory, ensure,
};
use ndarray::{Array3, ArrayViewMut3, Axis, s};
use std::ops::Range;
use std::sync::OnceLock;

use super::blend::Blend;
use super::linear::LinearShap;
use super::scale::Scale;
use super::trees::TreeShap;
use super::{Background, ShapValues};
use crate::outputs::column_names;

/// Values by input column are added up from blocks of rows with at most this many values, so that
/// an encoding of thousands of levels is never held for all rows.
const VALUES_PER_BLOCK: usize = 1 << 22;

/// Gives SHAP values by the model's own input columns, and each row's main reasons.
///
/// It does once whatever does not depend on the rows, owns all that it needs, and can be shared
/// among threads. One row alone takes a path of its own, which agrees with a batch to rounding.
///
/// ```
/// # use fitwright_inspect::prelude::*;
/// # use fitwright_preprocess::prelude::*;
/// # use fitwright_tree::prelude::*;
/// let data = fitwright_datasets::penguins();
/// let model = OneHot::new().then(TreeClassifier::new()).fit(&data)?;
/// let explainer = Explainer::new(&model)?;
/// assert_eq!(explainer.values(&data)?.names(), data.schema().names().unwrap());
/// let reasons = explainer.reasons(&data, 2)?;
/// assert!(reasons[0][0].effect >= reasons[0][1].effect);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Explainer {
    pub(super) schema: Schema,
    /// The name of each input column.
    pub(super) names: Vec<String>,
    classes: Vec<String>,
    /// Each step, and the columns that its output is aligned to.
    steps: Vec<(AnyTransform, Schema)>,
    /// The input columns of each column after the steps.
    sources: OnceLock<Option<Sources>>,
    /// The same steps for one row, once prepared, if their views allow.
    row_steps: Option<RowSteps>,
    method: Method,
    pub(super) scale: Scale,
    /// For each output, the raw prediction when no column is known.
    pub(super) base: Vec<f64>,
}

/// How the final model is explained.
#[derive(Debug, Clone)]
enum Method {
    Constant,
    Linear(LinearShap),
    Trees(TreeShap),
    /// With its form for one row, once prepared.
    Network(Network, Option<RowNetwork>),
    Blend(Blend),
}

impl Explainer {
    /// Measures each row against the model's training rows, as [`shap_values`](super::shap_values)
    /// does.
    ///
    /// # Errors
    /// [`Unsupported`](fitwright_core::ErrorKind::Unsupported) unless the model's
    /// [view](Predict::view) leads to linear models, trees or networks.
    pub fn new(model: &impl Predict) -> Result<Self> {
        let mut explainer = Self::for_batches(ModelRef::new(model), None)?;
        explainer.prepare_single_rows();
        Ok(explainer)
    }

    pub(super) fn for_batches(
        model: ModelRef<'_>,
        background: Option<Background<'_>>,
    ) -> Result<Self> {
        let usual = background.map(|usual| model.final_input(&model.schema().align(usual.x)?));
        let usual = usual.transpose().map_err(|error| error.within("background"))?;
        let background =
            background.zip(usual.as_ref()).map(|(b, x)| Background { x, weights: b.weights });
        let (last, classes) = (model.final_model(), model.class_names());
        let (method, link, mut base) = match last.view() {
            View::Constant(outputs) => (Method::Constant, Link::Identity, outputs.to_vec()),
            View::Linear(linear) => {
                let (method, base) = LinearShap::new(&linear, last.schema(), background)?;
                (Method::Linear(method), linear.link, base)
            }
            View::Trees { ensemble, link } => {
                ensemble.check_width(last.schema().n_columns())?;
                let (method, base) = TreeShap::new(ensemble, background, classes.len() == 2);
                (Method::Trees(method), link, base)
            }
            View::Network { network, link } => {
                let mut network = network.clone();
                network.validate(last.schema(), network.intercepts.len())?;
                background.inspect(|usual| network.centre_on(usual.x, |row| usual.weight(row)));
                let base = network.base();
                (Method::Network(network, None), link, base)
            }
            View::Blend(members) => {
                let (method, base) = Blend::new(last, &members, background)?;
                (Method::Blend(method), Link::Identity, base)
            }
            View::Opaque | View::Pipeline { .. } | View::Wrapper(_) => bail!(
                Unsupported,
                "SHAP values need a linear model, trees or a network, and the model `{}` shows none; \
                 permutation importance and partial dependence take any model",
                last.name()
            ),
        };
        if let (Method::Constant, [_, second]) = (&method, &base[..]) {
            base = vec![*second];
        }
        let n_outputs = if classes.len() == 2 { 1 } else { classes.len().max(1) };
        let (name, found) = (last.name(), base.len());
        ensure!(
            found == n_outputs,
            Shape,
            "the view of `{name}` has {found} scores, not {n_outputs}"
        );
        let steps = model.layers().filter_map(|layer| match layer.view() {
            View::Pipeline { step, model }
                if !step.steps().is_empty() || step.schema() != model.schema() =>
            {
                Some((step.cloned(), model.schema().clone()))
            }
            _ => None,
        });
        Ok(Self {
            schema: model.schema().clone(),
            names: column_names(model.schema()),
            classes: classes.to_vec(),
            steps: steps.collect(),
            sources: OnceLock::new(),
            row_steps: None,
            method,
            scale: Scale::of(model, link),
            base,
        })
    }

    pub(super) fn prepare_single_rows(&mut self) {
        let steps: Vec<_> = self.steps.iter().map(|(step, _)| StepRef::new(step)).collect();
        self.row_steps = RowSteps::new(&self.schema, &steps, self.final_schema());
        match &mut self.method {
            Method::Constant | Method::Linear(_) => {}
            Method::Network(network, row) => *row = Some(RowNetwork::new(network)),
            Method::Trees(trees) => trees.prepare_single_rows(),
            Method::Blend(blend) => blend.prepare_single_rows(),
        }
    }

    /// About how many multiplications one row takes, for a caller that sizes a sample.
    pub fn work_per_row(&self) -> usize {
        self.final_schema().n_columns() * self.base.len()
            + match &self.method {
                Method::Constant | Method::Linear(_) => 0,
                Method::Trees(trees) => trees.work_per_row(),
                Method::Network(network, _) => {
                    let weights = network.layers.iter().map(|layer| layer.weights().len());
                    // Matrix products do some sixteen multiplications in the time of one.
                    weights.sum::<usize>() * (1 + self.base.len()) / 16
                }
                Method::Blend(blend) => blend.work_per_row(),
            }
    }

    /// The SHAP values of these rows, by input column. A category's are the sum of those of its
    /// encoding, and a term such as `a*b` is shared equally among its columns.
    ///
    /// # Errors
    /// If the model would refuse a row, or a step [does not say](Transform::view) where its
    /// columns come from.
    pub fn values<'x>(&self, x: impl IntoFeatures<'x>) -> Result<ShapValues> {
        self.values_with(x, &Context::new())
    }

    /// [`values`](Self::values), reporting finished rows to `cx`.
    pub fn values_with<'x>(
        &self,
        x: impl IntoFeatures<'x>,
        cx: &Context<'_>,
    ) -> Result<ShapValues> {
        Ok(self.labelled(self.names.clone(), self.by_input(&x.into_aligned(&self.schema)?, cx)?))
    }

    /// The SHAP values of aligned rows, by the columns that the final model sees.
    pub(super) fn values_by_term(&self, x: &Features<'_>, cx: &Context<'_>) -> Result<ShapValues> {
        let x = self.final_input(x)?;
        let mut values = self.table(x.n_rows(), x.n_columns())?;
        self.fill(&x, values.view_mut(), cx)?;
        Ok(self.labelled(column_names(x.schema()), values))
    }

    /// The values of aligned rows, by row, input column and output.
    pub(super) fn by_input(&self, x: &Features<'_>, cx: &Context<'_>) -> Result<Array3<f64>> {
        let (n_rows, sources) = (x.n_rows(), self.sources()?);
        let (mut values, x) = (self.table(n_rows, x.n_columns())?, self.final_input(x)?);
        let Some(sources) = sources else {
            return self.fill(&x, values.view_mut(), cx).map(|()| values);
        };
        if let Method::Linear(linear) = &self.method
            && x.is_sparse()
        {
            return linear.fill_sparse(&x, sources, values.view_mut()).map(|()| values);
        }
        let block = (VALUES_PER_BLOCK / (x.n_columns() * self.base.len()).max(1)).max(1);
        for (first, mut out) in
            (0..).step_by(block).zip(values.axis_chunks_iter_mut(Axis(0), block))
        {
            let rows = first..first + out.len_of(Axis(0));
            let mut terms = self.table(rows.len(), x.n_columns())?;
            let own = if rows.len() == n_rows {
                x.clone()
            } else {
                x.take_rows(&Vec::from_iter(rows.clone()))?
            };
            self.fill(&own, terms.view_mut(), cx)?;
            add_by_source(sources, &terms, 1.0, out.view_mut());
            cx.report(Progress::new("rows", rows.end, n_rows))?;
        }
        Ok(values)
    }

    /// Appends the values of the `row` of the stack, by input column and output, and gives their
    /// place. It gives up on whatever [`RowSteps`] does, and on a row that the model would refuse.
    pub(super) fn append_row(
        &self,
        stack: &mut Vec<f64>,
        row: Range<usize>,
    ) -> Option<Range<usize>> {
        let (n_inputs, n_outputs) = (row.len(), self.base.len());
        let terms = self.row_steps.as_ref()?.apply(stack, row)?;
        let own = stack.len()..stack.len() + terms.len() * n_outputs;
        stack.resize(own.end, 0.0);
        let (below, out) = stack.split_at_mut(own.start);
        let cells = &below[terms.clone()];
        match &self.method {
            Method::Constant => {}
            Method::Linear(linear) => {
                cells.iter().all(|cell| cell.is_finite()).then(|| linear.fill_row(cells, out))?;
            }
            Method::Trees(trees) => trees.fill_row(cells, out).then_some(())?,
            Method::Network(_, row) => row.as_ref()?.add_contributions(stack, terms, own.clone()),
            Method::Blend(blend) => blend.add_row(stack, terms, own.clone())?,
        }
        let Some(sources) = self.sources().ok()? else { return Some(own) };
        stack.resize(own.end + n_inputs * n_outputs, 0.0);
        let (below, out) = stack.split_at_mut(own.end);
        add_row_by_source(sources, &below[own.clone()], n_outputs, 1.0, out);
        Some(own.end..stack.len())
    }

    fn final_schema(&self) -> &Schema {
        self.steps.last().map_or(&self.schema, |(_, schema)| schema)
    }

    fn final_input<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        let x = self
            .steps
            .iter()
            .try_fold(x.clone(), |x, (step, next)| next.align(&step.apply(&x)?))?;
        if let Method::Linear(_) = self.method {
            x.check_finite("a linear model")?;
        }
        Ok(x)
    }

    /// `None` if there are no steps.
    fn sources(&self) -> Result<Option<&Sources>> {
        if self.steps.is_empty() {
            return Ok(None);
        }
        let steps = || self.steps.iter().flat_map(|(step, _)| StepRef::new(step).steps());
        let find = || {
            Sources::through(&self.schema, &Vec::from_iter(steps()))?
                .aligned_to(self.final_schema())
        };
        match self.sources.get_or_init(find) {
            Some(sources) => Ok(Some(sources)),
            None => bail!(
                Unsupported,
                "the step `{}` does not say which input columns its output comes from",
                steps()
                    .find(|step| step.sources().is_none())
                    .map_or("before the model", StepRef::name)
            ),
        }
    }

    fn table(&self, n_rows: usize, n_columns: usize) -> Result<Array3<f64>> {
        let shape = [n_rows, n_columns, self.base.len()];
        check_memory::<f64>("a table of SHAP values", &shape)?;
        Ok(Array3::zeros(shape))
    }

    /// Writes the values of rows as the final model sees them, into a table of zeros.
    fn fill(&self, x: &Features<'_>, out: ArrayViewMut3<'_, f64>, cx: &Context<'_>) -> Result<()> {
        cx.check()?;
        match &self.method {
            _ if out.is_empty() => {}
            Method::Constant => {}
            Method::Linear(linear) => linear.fill(x, out),
            Method::Trees(trees) => trees.fill(x, out, cx)?,
            Method::Network(network, _) => network.add_contributions(x, out),
            Method::Blend(blend) => blend.fill(x, out, cx)?,
        }
        Ok(())
    }

    fn labelled(&self, names: Vec<String>, values: Array3<f64>) -> ShapValues {
        let (outputs, mirror) = match &self.classes[..] {
            [] => (vec!["prediction".to_owned()], None),
            [first, second] => (vec![second.clone()], Some(first.clone())),
            classes => (classes.to_vec(), None),
        };
        let (scale, link, base) = (self.scale.name.clone(), self.scale.link, self.base.clone());
        ShapValues { names, outputs, mirror, scale, link, base, values }
    }

    /// Refuses values whose first rows do not add up to what the model predicts, as when a view
    /// leaves something out.
    pub(super) fn check_against(
        &self,
        model: ModelRef<'_>,
        x: &Features<'_>,
        shap: &ShapValues,
    ) -> Result<()> {
        const ROWS: usize = 8;
        if !self.scale.reaches_outputs() || x.n_rows() == 0 {
            return Ok(());
        }
        let outputs = model.outputs(&x.take_rows(&Vec::from_iter(0..x.n_rows().min(ROWS)))?)?;
        for (outputs, values) in outputs.outer_iter().zip(shap.values.outer_iter()) {
            let mut totals = (values.sum_axis(Axis(0)) + ndarray::aview1(&self.base)).to_vec();
            // Single-precision features round each term, however far the terms cancel.
            let finite_base = self.base.iter().filter(|base| base.is_finite());
            let size: f64 = values.iter().chain(finite_base).map(|term| term.abs()).sum();
            self.scale.apply(&mut totals);
            let outputs = outputs.slice(s![outputs.len() - totals.len()..]);
            let differs = |(a, b): (&f64, &f64)| (a - b).abs() > 1e-3 * (size + b.abs());
            ensure!(
                !totals.iter().zip(outputs).any(differs),
                Unsupported,
                "SHAP values would not add up: `{}` does not predict as its view says",
                model.name()
            );
        }
        Ok(())
    }
}

/// Adds each column of `terms`, times `weight`, to its sources among the columns of `out`.
pub(super) fn add_by_source(
    sources: &Sources,
    terms: &Array3<f64>,
    weight: f64,
    mut out: ArrayViewMut3<'_, f64>,
) {
    const ORDER: &str = "tables of values are in row-major order";
    for (terms, out) in terms.outer_iter().zip(out.outer_iter_mut()) {
        let (n_outputs, out) = (terms.ncols(), out.into_slice().expect(ORDER));
        add_row_by_source(sources, terms.to_slice().expect(ORDER), n_outputs, weight, out);
    }
}

/// [`add_by_source`] for one row, whose values are by column and output.
pub(super) fn add_row_by_source(
    sources: &Sources,
    terms: &[f64],
    n_outputs: usize,
    weight: f64,
    out: &mut [f64],
) {
    for (terms, list) in terms.chunks_exact(n_outputs).zip(sources.lists()) {
        for &column in list {
            for (out, term) in out[column * n_outputs..].iter_mut().zip(terms) {
                *out += term * weight / list.len() as f64;
            }
        }
    }
}
