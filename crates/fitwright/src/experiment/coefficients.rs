//! The coefficients of a linear or logistic model, by name and in plain units.

use std::collections::HashMap;
use std::fmt;

use fitwright_core::ndarray::aview1;
use fitwright_core::text::{TextTable, rounded};
use fitwright_core::view::{Adjustment, ModelRef, StepRef, StepView, View};
use fitwright_core::{AnyModel, Dataset, FitTransform, Predict, Result, Schema, Task, Transform};
use fitwright_preprocess::{Imputer, ImputerModel, ScalerModel, StandardScaler};

/// One term of a model, with a value for each of the [outputs](Coefficients::outputs).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// The column, as the model sees it: `age`, `island=Dream`, `a*b`.
    pub name: String,
    /// The change for one unit of the column. For the intercept, the output where all are 0.
    pub original: Vec<f64>,
    /// The change for one population deviation of the column over the training rows. For the
    /// intercept, the output where all are at their means.
    pub standardized: Vec<f64>,
}

/// The coefficients of a run. There are none unless its model is linear or logistic.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coefficients {
    outputs: Vec<String>,
    /// The intercept, and then the slopes.
    terms: Vec<Term>,
    still_scaled: bool,
}

/// The means and deviations of the columns that a model was given, which may be scaled.
pub(super) struct Spread {
    columns: Schema,
    means: Vec<f64>,
    deviations: Vec<f64>,
}

impl Spread {
    /// A scaler does not centre sparse columns, whose means then come from an imputer.
    pub(super) fn new(
        scaler: &ScalerModel,
        imputer: impl FnOnce() -> Result<ImputerModel>,
    ) -> Result<Self> {
        let means = match scaler.offsets().iter().all(|&offset| offset == 0.0) {
            true => imputer()?.fills().to_vec(),
            false => scaler.offsets().to_vec(),
        };
        Ok(Self { columns: scaler.schema().clone(), means, deviations: scaler.scales().to_vec() })
    }
}

impl Coefficients {
    pub(super) fn of<T: Task>(
        model: &AnyModel<T>,
        train: &Dataset<'_, T>,
        target: &str,
    ) -> Result<Self> {
        Self::with_spread(model, target, || {
            let x = model.final_input(train.features())?;
            let given = train.without_validation().map_features(x, |x| Ok(x.clone()))?;
            Spread::new(&StandardScaler::new().fit(&given)?, || Imputer::mean().fit(&given))
        })
    }

    /// The coefficients, given a way to find the `spread` of the final model's training columns.
    pub(super) fn with_spread<T: Task>(
        model: &AnyModel<T>,
        target: &str,
        spread: impl FnOnce() -> Result<Spread>,
    ) -> Result<Self> {
        let whole = ModelRef::new(model);
        let View::Linear(linear) = whole.final_model().view() else { return Ok(Self::default()) };
        let (slopes, intercepts) = (linear.slopes.to_owned(), linear.intercepts);
        let transforms = |layer: ModelRef<'_>| {
            let View::Wrapper(wrapper) = layer.view() else { return false };
            matches!(wrapper.adjustment, Adjustment::TransformedTarget(_))
        };
        let outputs = match whole.class_names() {
            [] if whole.layers().any(transforms) => vec![format!("transformed {target}")],
            [] => vec![target.to_owned()],
            classes => classes[classes.len().saturating_sub(intercepts.len())..].to_vec(),
        };

        let Spread { columns, means, deviations } = spread()?;
        let standardized = &slopes * &aview1(&deviations);
        let at_means = slopes.dot(&aview1(&means)) + aview1(&intercepts);

        let (mut original, mut at_zero) = (slopes, aview1(&intercepts).to_owned());
        let (undone, still_scaled) = scalers(whole);
        let positions: HashMap<_, usize> =
            (0..columns.n_columns()).map(|at| (columns.name(at), at)).collect();
        for (schema, offsets, scales) in undone {
            for (column, (&offset, &scale)) in offsets.iter().zip(scales).enumerate() {
                let Some(&at) = positions.get(&schema.name(column)) else { continue };
                original.column_mut(at).mapv_inplace(|slope| slope / scale);
                at_zero.scaled_add(-offset, &original.column(at));
            }
        }

        let (name, standardized_intercept) = ("(intercept)".to_owned(), at_means.to_vec());
        let mut terms =
            vec![Term { name, original: at_zero.to_vec(), standardized: standardized_intercept }];
        terms.extend((0..columns.n_columns()).map(|column| Term {
            name: columns.name(column).into_owned(),
            original: original.column(column).to_vec(),
            standardized: standardized.column(column).to_vec(),
        }));
        Ok(Self { outputs, terms, still_scaled })
    }

    /// What the values of a term are for: the target, the second of two classes (as log odds), or
    /// each of more classes.
    pub fn outputs(&self) -> &[String] {
        &self.outputs
    }

    /// The intercept, unless the model has no coefficients.
    pub fn intercept(&self) -> Option<&Term> {
        self.terms.first()
    }

    /// The slopes, in the order of the model's columns.
    pub fn slopes(&self) -> &[Term] {
        self.terms.get(1..).unwrap_or_default()
    }

    /// The slope of the column with this name.
    pub fn get(&self, name: &str) -> Option<&Term> {
        self.slopes().iter().find(|term| term.name == name)
    }

    /// Whether the `original` values are for terms made of scaled columns, as after a scaler and
    /// then `Polynomial`. Such scaling cannot be undone term by term.
    pub fn is_still_scaled(&self) -> bool {
        self.still_scaled
    }

    /// A row for each term and output, as it prints.
    pub fn table(&self) -> TextTable {
        self.largest(usize::MAX)
    }

    /// The [`table`](Self::table) if it has at most `most` rows. Otherwise, the slopes that are
    /// largest when standardized, and none that are 0.
    pub fn largest(&self, most: usize) -> TextTable {
        let units =
            if self.still_scaled { "units of the scaled columns" } else { "original units" };
        let mut table = TextTable::new(["coefficient", "for", units, "standardized"]);
        let outputs = 0..self.outputs.len();
        let mut rows: Vec<_> =
            outputs.flat_map(|k| (0..self.terms.len()).map(move |t| (k, t))).collect();
        let mut n_zeros = 0;
        if rows.len() > most {
            rows.retain(|&(k, t)| t == 0 || self.terms[t].original[k] != 0.0);
            n_zeros = self.outputs.len() * self.terms.len() - rows.len();
            let size = |&(k, t): &(usize, usize)| match t {
                0 if self.outputs.len() == 1 => f64::INFINITY,
                0 => -1.0,
                _ => self.terms[t].standardized[k].abs(),
            };
            rows.sort_by(|a, b| size(b).total_cmp(&size(a)));
        }
        for &(k, t) in rows.iter().take(most) {
            let term = &self.terms[t];
            let values = [term.original[k], term.standardized[k]].map(rounded);
            table.push([term.name.clone(), self.outputs[k].clone()].into_iter().chain(values));
        }
        if rows.len() > most {
            table.push([format!("({} smaller)", rows.len() - most)]);
        }
        if n_zeros > 0 {
            table.push([format!("({n_zeros} at 0)")]);
        }
        table
    }
}

/// A scaler's columns, offsets and scales.
type Scaler<'m> = (&'m Schema, &'m [f64], &'m [f64]);

/// The scalers whose columns reach the model by name, last first, and whether there are others.
fn scalers(model: ModelRef<'_>) -> (Vec<Scaler<'_>>, bool) {
    fn scales(step: StepRef<'_>) -> bool {
        match step.view() {
            StepView::ByColumn(branches) => {
                branches.iter().flat_map(|(_, step)| step.steps()).any(scales)
            }
            view => matches!(view, StepView::Affine { .. }),
        }
    }
    let (mut undone, mut steps) = (Vec::new(), model.steps());
    while let Some(&step) = steps.last() {
        match step.view() {
            StepView::Affine { offsets, scales } => undone.push((step.schema(), offsets, scales)),
            StepView::Fill { .. } | StepView::OneHot(_) => {}
            _ => break,
        }
        steps.pop();
    }
    (undone, steps.into_iter().any(scales))
}

impl fmt::Display for Coefficients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.terms.is_empty() {
            f.write_str("This model has no coefficients.")
        } else {
            self.table().fmt(f)
        }
    }
}
