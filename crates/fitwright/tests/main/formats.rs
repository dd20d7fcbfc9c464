//! Model files from every released format open, whole, and predict as they did.
//!
//! The files in `tests/formats/` are never rewritten. For a new kind of part, add a model to the
//! lists here and run the tests once with `FITWRIGHT_ADD_FORMATS=1`, which writes only what is absent.

use std::path::PathBuf;

use fitwright::core::{FromPart, Part, Registry};
use fitwright::experiment::{Classes, TableTask, predictions};
use fitwright::prelude::*;

use crate::{assert_close, bundled};

type Named<T> = Vec<(&'static str, AnyEstimator<T>)>;

fn regressors() -> Named<Regression> {
    let steps =
        PerColumn::new().on(["bill_length_mm"], Function::Log).on(["island"], TargetEncoder::new());
    let steps = steps
        .then(Ordinal::new())
        .then(Imputer::median().indicators(true))
        .then(Polynomial::new(2));
    vec![
        ("mean", MeanBaseline::new().boxed()),
        ("steps", steps.then(RobustScaler::new()).then(Ridge::new()).boxed()),
        ("log-target", TransformedTarget::new(Function::Log, Ols::new()).boxed()),
        ("lasso-cv", LassoCv::new().n_alphas(5).boxed()),
        (
            "tree-search",
            GridSearch::new([1, 3], |depth| TreeRegressor::new().max_depth(depth))
                .metric(Rmse)
                .boxed(),
        ),
        ("forest", ForestRegressor::new().n_estimators(3).max_depth(3).oob_score(true).boxed()),
        ("boost", BoostRegressor::new().n_estimators(4).max_depth(3).loss(Loss::Gamma).boxed()),
        ("knn", KnnRegressor::new().boxed()),
        ("conformal", Conformal::new(Ridge::new()).boxed()),
    ]
}

fn classifiers() -> Named<Classes> {
    vec![
        ("prior", PriorBaseline::new().boxed()),
        ("logistic", Logistic::new().boxed()),
        ("logistic-cv", LogisticCv::new().n_cs(3).boxed()),
        ("tree", TreeClassifier::new().max_depth(3).boxed()),
        ("forest", ForestClassifier::new().n_estimators(3).max_depth(3).boxed()),
        ("boost", BoostClassifier::new().n_estimators(3).max_depth(2).boxed()),
        ("knn", KnnClassifier::new().boxed()),
        ("calibrated", Calibrated::new(Logistic::new()).boxed()),
        ("conformal", Conformal::new(Logistic::new()).boxed()),
    ]
}

fn check<T: TableTask>(target: &str, models: Named<T>, registry: &Registry) -> Result<()> {
    let penguins = bundled("penguins");
    let (train, new) = (penguins.filter(|row| row % 6 == 2), penguins.filter(|row| row % 40 == 3));
    for (name, estimator) in models {
        let stem = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/formats/1/{}-{name}", T::NAME));
        let (file, due) = (stem.with_extension("fw"), stem.with_extension("csv"));
        let predict = |model: &AnyModel<T>| {
            predictions(model, &new, true).or_else(|_| predictions(model, &new, false))
        };
        if !file.exists() && std::env::var_os("FITWRIGHT_ADD_FORMATS").is_some() {
            let run = Experiment::new(&train, target)
                .missing_markers(["-1"])
                .test_size(0.0)
                .fit(estimator)?;
            run.save(&file)?;
            predict(run.model())?.write_csv(&due)?;
        }
        let part = Part::read(&file)?;
        let model = AnyModel::<T>::from_part(&part, registry)?;
        let (predicted, due) = (predict(&model)?, Table::read_csv(&due)?);
        assert_eq!(predicted.names(), due.names(), "{name}");
        for (column, due) in predicted.columns().iter().zip(due.columns()) {
            match due.kind() {
                ColumnKind::Text => assert!(column.text()?.iter().eq(due.text()?.iter()), "{name}"),
                _ => assert_close(&column.numbers()?, &due.numbers()?, 1e-12),
            }
        }
        assert!(model.to_part()? == part, "{name} lost or changed something in loading");
    }
    Ok(())
}

#[test]
fn regressors_of_format_1_predict_as_they_did() -> Result<()> {
    check("body_mass_g", regressors(), &fitwright::registry())
}

#[test]
fn classifiers_of_format_1_predict_as_they_did() -> Result<()> {
    let registry = fitwright::registry();
    check("species", classifiers(), &registry)?;
    check(
        "sex",
        vec![("threshold", TunedThreshold::new(Logistic::new(), F1(Average::Macro)).boxed())],
        &registry,
    )
}
