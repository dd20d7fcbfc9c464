//! The coefficients of a linear or logistic model, by name and in plain units.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;

use fitwright_core::ndarray::{Array2, Axis, aview1};
use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{AnyModel, Dataset, FitTransform, Predict, Result, Task, Transform};
use fitwright_linear::LinearModel;
use fitwright_logistic::LogisticModel;
use fitwright_preprocess::{
    Imputer, ImputerModel, OneHotModel, PerColumnModel, ScalerModel, StandardScaler, TargetFunction,
};

use super::details::is_record;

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

impl Coefficients {
    pub(super) fn of<T: Task>(
        model: &AnyModel<T>,
        train: &Dataset<'_, T>,
        target: &str,
    ) -> Result<Self> {
        let (slopes, intercepts, outputs): (Array2<f64>, _, _) =
            if let Some(linear) = model.find::<LinearModel>() {
                let slopes = aview1(linear.coefficients()).insert_axis(Axis(0)).to_owned();
                let transformed = model.find::<TargetFunction>().map_or("", |_| "transformed ");
                (slopes, vec![linear.intercept()], vec![format!("{transformed}{target}")])
            } else if let Some(logistic) = model.find::<LogisticModel<String>>() {
                let (classes, n_outputs) = (logistic.classes(), logistic.intercepts().len());
                let outputs = classes[classes.len() - n_outputs..].to_vec();
                (logistic.coefficients().to_owned(), logistic.intercepts().to_vec(), outputs)
            } else {
                return Ok(Self::default());
            };

        // The means and deviations of the columns that the model was given, which may be scaled.
        let x = model.final_input(train.features())?;
        let given = train.without_validation().map_features(x.clone(), |x| Ok(x.clone()))?;
        let spread = StandardScaler::new().fit(&given)?;
        let means = match x.is_sparse() {
            true => Imputer::mean().fit(&given)?.fills().to_vec(),
            false => spread.offsets().to_vec(),
        };
        let standardized = &slopes * &aview1(spread.scales());
        let at_means = slopes.dot(&aview1(&means)) + aview1(&intercepts);

        let (mut original, mut at_zero) = (slopes, aview1(&intercepts).to_owned());
        let (undone, still_scaled) = scalers(model);
        let positions: HashMap<_, usize> =
            (0..x.n_columns()).map(|at| (x.schema().name(at), at)).collect();
        for scaler in undone {
            for (column, (&offset, &scale)) in
                scaler.offsets().iter().zip(scaler.scales()).enumerate()
            {
                let Some(&at) = positions.get(&scaler.schema().name(column)) else { continue };
                original.column_mut(at).mapv_inplace(|slope| slope / scale);
                at_zero.scaled_add(-offset, &original.column(at));
            }
        }

        let (name, standardized_intercept) = ("(intercept)".to_owned(), at_means.to_vec());
        let mut terms =
            vec![Term { name, original: at_zero.to_vec(), standardized: standardized_intercept }];
        terms.extend((0..x.n_columns()).map(|column| Term {
            name: x.schema().name(column).into_owned(),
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
        let units =
            if self.still_scaled { "units of the scaled columns" } else { "original units" };
        let mut table = TextTable::new(["coefficient", "for", units, "standardized"]);
        for (position, output) in self.outputs.iter().enumerate() {
            for term in &self.terms {
                let values = [term.original[position], term.standardized[position]].map(rounded);
                table.push([term.name.clone(), output.clone()].into_iter().chain(values));
            }
        }
        table
    }
}

/// The scalers whose columns reach the model by name, last first, and whether there are others.
fn scalers<T: Task>(model: &AnyModel<T>) -> (Vec<&ScalerModel>, bool) {
    fn scales(step: &dyn Any) -> bool {
        let branches = step.downcast_ref().map(PerColumnModel::branches).unwrap_or_default();
        step.is::<ScalerModel>() || branches.iter().flat_map(|(_, step)| step.stages()).any(scales)
    }
    let stages = model.stages().into_iter().rev().filter(|stage| !is_record(*stage));
    let mut steps = stages
        .skip(1)
        .filter(|step| !step.is::<ImputerModel>() && !step.is::<OneHotModel>())
        .peekable();
    let undone =
        std::iter::from_fn(|| steps.next_if(|step| step.is::<ScalerModel>())?.downcast_ref())
            .collect();
    (undone, steps.any(scales))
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
