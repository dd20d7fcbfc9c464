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

/// Estimators whose models hold the kinds of part that format 2 adds.
fn added_in_format_2<T: TableTask>(specs: &[(&'static str, &str)]) -> Result<Named<T>> {
    let build = |&(name, json): &(&'static str, &str)| {
        Ok((name, fitwright::registry().build(&serde_json::from_str(json).unwrap())?))
    };
    specs.iter().map(build).collect()
}

const NEW_REGRESSORS: &[(&str, &str)] = &[
    (
        "glm",
        r#"{"name": "with-offsets", "exposure": "year", "estimator": {"name": "prepared", "estimator": {"name": "glm", "family": "gamma"}}}"#,
    ),
    ("glm-cv", r#"{"name": "glm-cv", "family": "tweedie:1.5", "n_alphas": 3}"#),
    (
        "quantile",
        r#"{"steps": [{"name": "terms", "formula": "sex * spline(year, 1) + log(bill_depth_mm)"}, "imputer"], "model": "quantile"}"#,
    ),
    (
        "projection",
        r#"{"steps": [{"name": "crosses", "min_levels": 2}, "one-hot", "imputer", {"name": "select-best", "k": 4}, {"name": "pca", "n_components": 2}], "model": "ridge"}"#,
    ),
    (
        "text",
        r#"{"steps": [{"name": "text-encoder", "columns": ["island"], "n_components": 2}, {"name": "tfidf", "columns": ["species"]}], "model": "tree"}"#,
    ),
    (
        "intervals",
        r#"{"name": "adaptive-conformal", "estimator": "ridge", "spread": {"name": "tree", "max_depth": 1}, "coverage": 0.5}"#,
    ),
    (
        "stack",
        r#"{"name": "stack", "estimators": ["ridge", {"name": "bagged", "estimator": "ridge"}], "last": "ridge"}"#,
    ),
    (
        "arithmetic",
        r#"{"steps": ["arithmetic"], "model": {"name": "mlp", "width": 4, "knots": 3, "epochs": 5}}"#,
    ),
    (
        "residual",
        r#"{"name": "residual", "first": "ridge", "last": {"name": "tree", "max_depth": 2}}"#,
    ),
    ("auto", r#"{"name": "auto", "seconds": 0.01}"#),
];

const NEW_CLASSIFIERS: &[(&str, &str)] = &[
    ("glm", r#"{"name": "glm", "alpha": 0.1, "link": "probit"}"#),
    ("glm-cv", r#"{"name": "glm-cv", "n_alphas": 3}"#),
    ("blend", r#"{"name": "blend", "estimators": ["logistic", {"name": "tree", "max_depth": 2}]}"#),
];

fn check<T: TableTask>(
    format: u16,
    target: &str,
    models: Named<T>,
    registry: &Registry,
) -> Result<()> {
    let mut penguins = bundled("penguins");
    if format >= 2 {
        let days = (0..penguins.n_rows()).map(|row| (row * 37 % 400 + 14_000) as f64 * 86_400.0);
        penguins = penguins.with_column(Column::from_unix_times("seen", days))?;
    }
    let (train, new) = (penguins.filter(|row| row % 6 == 2), penguins.filter(|row| row % 40 == 3));
    for (name, estimator) in models {
        let stem = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/formats/{format}/{}-{name}", T::NAME));
        let (file, due) = (stem.with_extension("fw"), stem.with_extension("csv"));
        let predict = |model: &AnyModel<T>| {
            predictions(model, &new, true).or_else(|_| predictions(model, &new, false))
        };
        if !file.exists() && std::env::var_os("FITWRIGHT_ADD_FORMATS").is_some() {
            let run = Experiment::new(&train, target)
                .missing_markers(["-1"])
                .test_size(0.0)
                .fit(estimator)
                .map_err(|error| error.within(name))?;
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
    check(1, "body_mass_g", regressors(), &fitwright::registry())
}

#[test]
fn classifiers_of_format_1_predict_as_they_did() -> Result<()> {
    let registry = fitwright::registry();
    check(1, "species", classifiers(), &registry)?;
    check(
        1,
        "sex",
        vec![("threshold", TunedThreshold::new(Logistic::new(), F1(Average::Macro)).boxed())],
        &registry,
    )
}

#[test]
fn models_of_format_2_predict_as_they_did() -> Result<()> {
    let registry = fitwright::registry();
    check(2, "body_mass_g", regressors(), &registry)?;
    check(2, "species", classifiers(), &registry)?;
    check(2, "body_mass_g", added_in_format_2::<Regression>(NEW_REGRESSORS)?, &registry)?;
    check(2, "sex", added_in_format_2::<Classes>(NEW_CLASSIFIERS)?, &registry)
}
