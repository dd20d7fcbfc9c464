//! The rows as the final linear model sees them, after any steps and wrappers in front of it.

use std::collections::BTreeMap;

use fitwright_core::view::{Adjustment, Likelihood, ModelRef, Sources, View};
use fitwright_core::{Dataset, Features, Link, Result, Task, bail, ensure};
use fitwright_objective::Family;

/// An unpenalised linear model, and the rows that it was fitted on.
pub(super) struct Design<'a> {
    /// The columns as the user gave them.
    given: Features<'a>,
    pub(super) x: Features<'a>,
    pub(super) y: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) offsets: Vec<f64>,
    pub(super) clusters: Option<&'a [u32]>,
    pub(super) family: Family,
    pub(super) link: Link,
    pub(super) slopes: Vec<f64>,
    pub(super) intercept: f64,
    pub(super) has_intercept: bool,
    /// The name and the columns of each term that is tested as a whole.
    pub(super) terms: Vec<(String, Vec<usize>)>,
}

impl<'a> Design<'a> {
    pub(super) fn new<T: Task>(model: ModelRef<'_>, data: &'a Dataset<'a, T>) -> Result<Self> {
        let (linear, Likelihood { family, has_intercept }) = match model.final_model().view() {
            View::Linear(mut linear)
                if linear.intercepts.len() == 1 && linear.likelihood.is_some() =>
            {
                let likelihood = linear.likelihood.take().expect("just tested");
                (linear, likelihood)
            }
            _ => bail!(
                Unsupported,
                "standard errors need a fit without a penalty: least squares, a GLM, or a logistic \
                 regression of two classes with no class weights"
            ),
        };
        let classes: Vec<f64> = (data.task().class_names().iter())
            .map(|name| f64::from(model.class_names().get(1) == Some(name)))
            .collect();
        let target = |&code: &T::Code| {
            let number = T::number_from(code);
            if classes.is_empty() { number } else { classes[number as usize] }
        };
        let given = model.schema().align(data.features())?;
        let mut design = Self {
            x: given.clone(),
            given,
            y: data.y().iter().map(target).collect(),
            weights: (0..data.n_rows()).map(|row| data.weight(row)).collect(),
            offsets: data.offsets().map_or_else(|| vec![0.0; data.n_rows()], <[f64]>::to_vec),
            clusters: data.rows().groups,
            family: family.parse()?,
            link: linear.link,
            slopes: linear.slopes.iter().copied().collect(),
            intercept: linear.intercepts[0],
            has_intercept,
            terms: terms(model),
        };
        model.layers().try_for_each(|layer| design.pass_through(layer))?;
        design.x.check_finite("a summary")?;
        design.family.check_targets(&design.y, Some(&design.weights))?;
        Ok(design)
    }

    /// Does to the rows what one layer of a model did to them in fitting.
    fn pass_through(&mut self, layer: ModelRef<'_>) -> Result<()> {
        let adjustment = match layer.view() {
            View::Pipeline { step, model } => {
                self.x = model.schema().align(&step.apply(&self.x)?)?;
                return Ok(());
            }
            View::Wrapper(wrapper) => wrapper.adjustment,
            _ => return Ok(()),
        };
        match adjustment {
            Adjustment::None | Adjustment::Threshold { .. } | Adjustment::Calibration { .. } => {}
            Adjustment::TransformedTarget(Some(function)) => {
                self.y.iter_mut().for_each(|y| *y = function.apply(*y));
            }
            Adjustment::Offsets { exposure, offset, .. } => {
                let read = |column: Option<usize>, default: f64| match column {
                    Some(column) => self.x.column(column),
                    None => Ok(vec![default; self.y.len()]),
                };
                let (exposure, offsets) = (read(exposure, 1.0)?, read(offset, 0.0)?);
                self.offsets =
                    exposure.iter().zip(offsets).map(|(e, offset)| e.ln() + offset).collect();
                self.weights
                    .iter_mut()
                    .zip(exposure)
                    .for_each(|(weight, e)| *weight *= f64::from(e > 0.0));
            }
            Adjustment::TransformedTarget(None) | Adjustment::Other(_) => {
                bail!(
                    Unsupported,
                    "a summary cannot tell what `{}` does to the target",
                    layer.name()
                )
            }
        }
        Ok(())
    }

    /// The rows that have any weight.
    pub(super) fn present(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.y.len()).filter(|&row| self.weights[row] > 0.0)
    }

    /// The levels, as in `area=F`, that have rows but none outside these.
    pub(super) fn levels_within(&self, rows: &[usize]) -> Result<Vec<String>> {
        let (schema, mut found) = (self.given.schema(), Vec::new());
        for (column, levels) in schema.categories().filter(|_| !rows.is_empty()) {
            let codes = self.given.column(column)?;
            let count = |rows: &mut dyn Iterator<Item = usize>| {
                let mut counts = vec![0; levels.len()];
                rows.filter(|&row| !codes[row].is_nan())
                    .for_each(|row| counts[codes[row] as usize] += 1);
                counts
            };
            let (inside, all) = (count(&mut rows.iter().copied()), count(&mut self.present()));
            let names = levels.names();
            let within =
                (0..names.len()).filter(|&code| all[code] > 0 && inside[code] == all[code]);
            found.extend(within.map(|code| format!("{}={}", schema.name(column), names[code])));
        }
        Ok(found)
    }

    /// The sum of `term(row)` over the rows, each times its weight.
    pub(super) fn sum(&self, term: impl Fn(usize) -> f64 + Sync) -> f64 {
        let weighted =
            |row: usize| if self.weights[row] > 0.0 { self.weights[row] * term(row) } else { 0.0 };
        fitwright_numeric::sum(self.y.len(), weighted)
    }

    /// The deviance of the best model without slopes.
    pub(super) fn null_deviance(&self) -> Result<f64> {
        let (family, link) = (self.family, self.link);
        let at = |intercept: f64, row: usize| {
            family.at(link, self.y[row], intercept + self.offsets[row])
        };
        let deviance = |intercept| 2.0 * self.sum(|row| at(intercept, row).loss);
        if !self.has_intercept {
            return Ok(deviance(0.0));
        }
        let weight = self.sum(|_| 1.0);
        let mut intercept = link.score_of(self.sum(|row| self.y[row]) / weight)
            - self.sum(|row| self.offsets[row]) / weight;
        let mut least = deviance(intercept);
        // Only offsets keep the mean from being the answer. Newton's method then finds it.
        for _ in 0..if self.offsets.iter().any(|&offset| offset != 0.0) { 200 } else { 0 } {
            let step = self.sum(|row| at(intercept, row).gradient)
                / self.sum(|row| at(intercept, row).hessian);
            let trials = (0..60).map(|halvings| intercept - step * 0.5_f64.powi(halvings));
            let lower = trials
                .map(|trial| (trial, deviance(trial)))
                .find(|(_, new)| *new <= least * (1.0 + 1e-13));
            let Some((trial, new)) = lower else { break };
            let is_settled = least - new <= 1e-12 * least;
            (intercept, least) = (trial, new);
            if is_settled {
                break;
            }
        }
        ensure!(!least.is_infinite(), Data, "the deviance overflows; rescale the target");
        Ok(least)
    }
}

/// The final model's columns, grouped by the input columns that they are made from. Only a group
/// that has several columns, or comes from a category, is worth a test of its own.
fn terms(model: ModelRef<'_>) -> Vec<(String, Vec<usize>)> {
    let input = model.schema();
    let sources = Sources::through(input, &model.steps())
        .and_then(|all| all.aligned_to(model.final_model().schema()));
    let mut groups: BTreeMap<&[usize], Vec<usize>> = BTreeMap::new();
    for (column, inputs) in sources.iter().flat_map(Sources::lists).enumerate() {
        groups.entry(inputs).or_default().push(column);
    }
    groups.retain(|inputs, columns| {
        columns.len() > 1 || inputs.iter().any(|&j| input.levels(j).is_some())
    });
    let name =
        |inputs: &[usize]| inputs.iter().map(|&j| input.name(j)).collect::<Vec<_>>().join(":");
    let mut terms: Vec<_> =
        groups.into_iter().map(|(inputs, columns)| (name(inputs), columns)).collect();
    terms.sort_by_key(|(_, columns)| columns[0]);
    terms
}
