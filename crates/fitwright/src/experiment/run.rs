//! What an experiment gives back.

use std::path::Path;

use fitwright_calibrate::{Conformity, PredictIntervals};
use fitwright_core::ndarray::{Axis, concatenate};
use fitwright_core::select::SearchResults;
use fitwright_core::view::Diagnostics;
use fitwright_core::{
    AnyModel, Error, ErrorKind, Features, IntoFeatures, Predict, Record, Result, Spec,
};
use fitwright_metrics::{ClassificationReport, ConfusionMatrix};
use fitwright_table::{Column, Table};

use super::{Classes, Coefficients, GainImportances, ScoreTable, TableTask, TrainTest, decisions};

/// A fitted and scored [`Experiment`](super::Experiment). It prints as a short report, and
/// serialises to the object that `fitwright fit --json` prints.
#[derive(Debug, Clone)]
pub struct Run<T: TableTask> {
    pub(super) model: AnyModel<T>,
    /// The model that was scored. It is `model` unless that was refitted on all rows.
    pub(super) tested: AnyModel<T>,
    /// The estimator as the user wrote it, or failing that its name.
    pub(super) spec: Option<Spec>,
    pub(super) split: TrainTest<T>,
    pub(super) diagnostics: Diagnostics,
    pub(super) scores: ScoreTable,
    pub(super) coefficients: Coefficients,
    pub(super) summary: Option<fitwright_linear::Summary>,
    pub(super) notes: Vec<String>,
    pub(super) fit_seconds: f64,
}

impl<T: TableTask> Run<T> {
    /// The model with its preprocessing. It takes a [`Table`] and finds its columns by name.
    pub fn model(&self) -> &AnyModel<T> {
        &self.model
    }

    /// Saves the [`model`](Self::model).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.model.save(path)
    }

    /// The training and test rows.
    pub fn split(&self) -> &TrainTest<T> {
        &self.split
    }

    /// The training and test scores, beside a baseline's.
    pub fn scores(&self) -> &ScoreTable {
        &self.scores
    }

    /// The coefficients, in original and in standardized units.
    pub fn coefficients(&self) -> &Coefficients {
        &self.coefficients
    }

    /// What the model has to say about its own fit.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// The importances, if the model is a tree, a forest or a booster.
    pub fn importances(&self) -> Option<GainImportances> {
        GainImportances::of(&self.diagnostics)
    }

    /// The settings that fitting used or chose: `alpha`, `c`, `l1_ratio`, or a booster's
    /// `n_estimators`. A penalty applies to the columns as the model got them, so after scaling.
    pub fn settings(&self) -> Vec<(&'static str, f64)> {
        self.diagnostics.settings.clone()
    }

    /// One of the [`settings`](Self::settings).
    pub fn setting(&self, name: &str) -> Option<f64> {
        self.settings().into_iter().find(|setting| setting.0 == name).map(|setting| setting.1)
    }

    /// The probability above which the model predicts its positive class, if it was given one.
    pub fn threshold(&self) -> Option<f64> {
        decisions::threshold(&self.model)
    }

    /// The ranked candidates, if the estimator was a search.
    pub fn search(&self) -> Option<&SearchResults> {
        self.diagnostics.search.as_ref()
    }

    /// What was left out and why, and anything else to know about the fit, a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The time to preprocess and fit, without reading or scoring.
    pub fn fit_seconds(&self) -> f64 {
        self.fit_seconds
    }

    /// For each row that was used, in the table's order: its position there (`row`), `split`,
    /// `target`, `prediction`, and any intervals or probabilities. They come from the model that
    /// was scored, which has not seen the test rows.
    pub fn predictions(&self) -> Result<Table> {
        let sides = [("train", Some(self.split.train())), ("test", self.split.test())];
        let (mut names, mut targets, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for (name, data) in sides.into_iter().filter_map(|(name, data)| Some((name, data?))) {
            names.extend(std::iter::repeat_n(name, data.n_rows()));
            targets.extend(data.targets());
            parts.push(data.features());
        }
        let rows = &self.split.rows;
        let mut columns = vec![
            Column::from_numbers("row", rows.iter().map(|&row| row as f64)),
            Column::from_text("split", names),
            T::column("target", targets),
        ];
        columns.extend(predicted_columns(&self.tested, &parts, true).or_else(|error| {
            match error.kind() {
                ErrorKind::Unsupported => predicted_columns(&self.tested, &parts, false),
                _ => Err(error),
            }
        })?);
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_unstable_by_key(|&position| rows[position]);
        Table::new(columns)?.take_rows(&order)
    }

    /// This run if it is a classification, for code that is generic over the task.
    pub fn as_classification(&self) -> Option<&Run<Classes>> {
        (self as &dyn std::any::Any).downcast_ref()
    }
}

impl Run<Classes> {
    /// The confusion matrix of the test rows, or of the training rows if there are none.
    pub fn confusion_matrix(&self) -> Result<ConfusionMatrix> {
        ConfusionMatrix::of(&self.tested, self.split.judged())
    }

    /// Precision, recall and F1 by class, on the same rows as the confusion matrix.
    pub fn classification_report(&self) -> Result<ClassificationReport> {
        ClassificationReport::of(&self.tested, self.split.judged())
    }
}

/// A table with a `prediction` for each row of `x`, and with `proba` a `proba_<class>` for each
/// class. A model with intervals adds `lower` and `upper`.
pub fn predictions<'x, T: TableTask>(
    model: &AnyModel<T>,
    x: impl IntoFeatures<'x>,
    proba: bool,
) -> Result<Table> {
    Table::new(predicted_columns(model, &[&x.into_aligned(model.schema())?], proba)?)
}

/// The predictions for several sets of aligned rows, one set after another.
fn predicted_columns<T: TableTask>(
    model: &AnyModel<T>,
    parts: &[&Features<'_>],
    proba: bool,
) -> Result<Vec<Column>> {
    let codes = parts.iter().map(|x| model.compute(x)).collect::<Result<Vec<_>>>()?.concat();
    let mut columns = vec![T::column("prediction", model.task().decode(codes)?)];
    // A conformal model from a file of format 1 has no record, and keeps the columns that it had.
    let is_of_format_1 = model.find::<Conformity>().is_some() && model.find::<Record>().is_none();
    if let Some((model, _)) = decisions::with_intervals(model).filter(|_| !is_of_format_1) {
        let parts = parts.iter().map(|&x| model.predict_intervals(x));
        let intervals = parts.collect::<Result<Vec<_>>>()?.concat();
        columns.push(Column::from_numbers("lower", intervals.iter().map(|all| all.lower)));
        columns.push(Column::from_numbers("upper", intervals.iter().map(|all| all.upper)));
    }
    if proba {
        let parts = parts.iter().map(|x| model.compute_proba(x)).collect::<Result<Vec<_>>>()?;
        let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
        let all =
            concatenate(Axis(0), &views).map_err(|error| Error::wrap(ErrorKind::Shape, error))?;
        let mut by_class: Vec<_> = model.task().class_names().iter().zip(all.columns()).collect();
        // Which of two classes is the positive one may depend on the data. A file's layout may not.
        if by_class.len() == 2 {
            let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
            by_class
                .sort_by(|(a, _), (b, _)| f64::total_cmp(&number(a), &number(b)).then(a.cmp(b)));
        }
        let by_class = by_class.into_iter();
        columns.extend(
            by_class.map(|(class, p)| Column::from_numbers(format!("proba_{class}"), p.to_vec())),
        );
    }
    Ok(columns)
}
