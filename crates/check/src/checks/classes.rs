//! What only classifiers must do.

use fitwright_core::ndarray::{Array2, s};
use fitwright_core::{DecisionScores, ErrorKind, Predict, PredictProba, Result, ensure};

use super::{Bench, agree, unless_refused};
use crate::subject::{Fitted, Subject};

pub(super) fn renamed(bench: &Bench<'_>) -> Result<()> {
    if !matches!(bench.subject, Subject::Classifier(_)) {
        return Ok(());
    }
    let mut renamed = bench.train.clone();
    renamed.classes.iter_mut().for_each(|class| *class = bench.n_classes as u32 - 1 - *class);
    let output = bench.outcome(&renamed)?.slice_move(s![.., ..;-1]);
    agree(
        "reversing the order of the classes",
        &bench.outcome(&bench.train)?,
        &output,
        bench.tolerance,
    )
}

pub(super) fn probabilities(bench: &Bench<'_>) -> Result<()> {
    let Fitted::Classifier(model) = bench.fitted()? else { return Ok(()) };
    let x = bench.test.features()?;
    let predicted = model.compute(&x)?;
    let peaks_at_prediction = |what: &str, by_class: &Array2<f64>| {
        let (given, due) = (by_class.dim(), (x.n_rows(), bench.n_classes));
        ensure!(given == due, Other, "the {what} have shape {given:?}, not {due:?}");
        for (row, (values, &class)) in by_class.outer_iter().zip(&predicted).enumerate() {
            let peaks = values.iter().all(|&value| value <= values[class as usize] + 1e-12);
            ensure!(peaks, Other, "row {row} is predicted as class {class}, with {what} {values}");
        }
        Ok(())
    };
    if let Some(proba) = unless_refused(model.predict_proba(&x))? {
        for (row, p) in proba.outer_iter().enumerate() {
            let valid = p.iter().all(|p| (0.0..=1.0).contains(p)) && (p.sum() - 1.0).abs() <= 1e-9;
            ensure!(valid, Other, "row {row} has the probabilities {p}");
        }
        peaks_at_prediction("probabilities", &proba)?;
    }
    match unless_refused(model.decision_scores(&x))? {
        Some(scores) if bench.n_classes == 2 => {
            ensure!(scores.ncols() == 1, Other, "two classes have one column of scores");
            let of = |class: u32| scores.iter().zip(&predicted).filter(move |(_, c)| **c == class);
            let ordered = of(0).all(|(first, _)| of(1).all(|(second, _)| first <= second));
            ensure!(ordered, Other, "the scores do not rise with the second class");
            Ok(())
        }
        Some(scores) => peaks_at_prediction("scores", &scores),
        None => Ok(()),
    }
}

pub(super) fn absent(bench: &Bench<'_>) -> Result<()> {
    if !matches!(bench.subject, Subject::Classifier(_)) {
        return Ok(());
    }
    let mut train = bench.train.clone();
    train.labels.insert(0, "alder");
    train.classes.iter_mut().for_each(|class| *class += 1);
    let output = match bench.outcome(&train) {
        Err(error) if error.kind() == ErrorKind::Data => return Ok(()),
        output => output?,
    };
    let (given, due) = (output.ncols(), train.labels.len());
    ensure!(given == due, Other, "with a class absent there are {given} columns, not {due}");
    let unlikely = output.column(0).iter().all(|&p| p < 1e-3);
    ensure!(unlikely, Other, "a class with no rows gets a probability of 0.001 or more");
    Ok(())
}
