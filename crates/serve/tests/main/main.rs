//! A scorer gives for each request what its model gives for a table of them.

use fitwright_boost::prelude::*;
use fitwright_calibrate::prelude::*;
use fitwright_core::{FromPart, Random, Task};
use fitwright_ensemble::prelude::*;
use fitwright_glm::prelude::*;
use fitwright_import::Import;
use fitwright_inspect::Explainer;
use fitwright_linear::prelude::*;
use fitwright_logistic::prelude::*;
use fitwright_mlp::prelude::*;
use fitwright_neighbors::prelude::*;
use fitwright_preprocess::prelude::*;
use fitwright_serve::{Json, Prediction, Scorer};
use fitwright_table::{ReadOptions, Table};
use fitwright_tree::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

/// `size` and `kind` have gaps, and the others have none.
fn training() -> Table {
    let row = |n: usize| {
        let (size, kind) = (
            if n.is_multiple_of(9) { -999 } else { n as i32 % 23 },
            ["ash", "elm", "oak", ""][n % 4],
        );
        let y = (n % 23 + 7 * (n % 4) + n % 5) as f64 + (n % 7) as f64 / 2.0;
        let (zip, class) =
            (["02134", "10001", "60601"][n % 3], ["low", "mid", "high"][(y / 18.0) as usize]);
        format!(
            "{size},{kind},{zip},{}%,2024-01-{:02},{y},{class},{}\n",
            5 + n % 5,
            1 + n % 28,
            y > 30.0
        )
    };
    let text =
        format!("size,kind,zip,rate,day,y,class,big\n{}", String::from_iter((0..240).map(row)));
    ReadOptions::new().missing(["-999"]).read_from(text.as_bytes()).unwrap()
}

fn with_target(target: &str) -> Table {
    training().select(["size", "kind", "zip", "rate", "day", target]).unwrap()
}

fn requests() -> Vec<Value> {
    let mut random = Random::new(1, 0);
    let mut pick = |cells: Value| cells[random.below(cells.as_array().unwrap().len())].clone();
    let request = |_| {
        json!({
            "extra": {"deep": [1, null]},
            "kind": pick(json!(["ash", "ELM", " oak", "yew", "?", null])),
            "size": pick(json!([1, 7.5, 22, -999, "12", "NA", null])),
            "zip": pick(json!(["02134", 2134, "10001.0", 60601, 99999])),
            "Rate": pick(json!([6, "9%"])),
            "day": pick(json!(["2024-01-05", 20_240_120, "27 Jan 2024"])),
        })
    };
    (0..80).map(request).collect()
}

/// The requests as a CSV file has them.
fn table(requests: &[Value]) -> Table {
    let names = ["kind", "size", "zip", "Rate", "day"];
    let cell = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
    let lines: String =
        requests.iter().map(|row| names.map(|name| cell(&row[name])).join(",") + "\n").collect();
    ReadOptions::new().read_from(format!("{}\n{lines}", names.join(",")).as_bytes()).unwrap()
}

#[track_caller]
fn assert_agrees<T: Task>(estimator: impl Fit<T>, data: &Dataset<'_, T>) -> Result<()> {
    use fitwright_core::IntoFeatures;
    let (model, requests) = (estimator.fit(data)?, requests());
    let (scorer, x) = (Scorer::new(&model), table(&requests).into_aligned(model.schema())?);
    let explainer = Explainer::new(&model).ok();
    let reasons = explainer.as_ref().map(|all| all.reasons(&x, x.n_columns())).transpose()?;
    let (codes, outputs) =
        (model.compute(&x)?, fitwright_core::view::ModelRef::new(&model).outputs(&x)?);
    for (row, request) in requests.iter().enumerate() {
        for scored in [scorer.score(request)?, scorer.score(&Json(request.to_string()))?] {
            let found = match scored.prediction() {
                Prediction::Number(number) => vec![number],
                Prediction::Class(name) => {
                    assert_eq!(
                        name,
                        scorer.classes()[T::as_classes(&codes).unwrap()[row] as usize]
                    );
                    scored.probabilities()?.to_vec()
                }
            };
            let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * (1.0 + b.abs());
            assert!(
                found.len() == outputs.ncols() && found.iter().zip(outputs.row(row)).all(is_near),
                "{request}"
            );
            for due in reasons.iter().flat_map(|all| &all[row]) {
                let all = scored.reasons(x.n_columns())?;
                let found = all.iter().find(|reason| reason.name == due.name).unwrap();
                assert!(is_near((&found.effect, &due.effect)), "{found:?} {due:?}");
                assert_eq!(found.level, due.level, "{request}");
            }
        }
    }
    Ok(())
}

#[test]
fn regressors_score_a_request_as_they_do_a_row_of_a_file() -> Result<()> {
    let data = with_target("y").regression("y")?;
    let prepared = || StandardScaler::new().then(OneHot::new()).then(Imputer::mean());
    assert_agrees(BoostRegressor::new().n_estimators(20), &data)?;
    assert_agrees(ForestRegressor::new().n_estimators(5), &data)?;
    assert_agrees(prepared().then(Ridge::new()), &data)?;
    assert_agrees(prepared().then(KnnRegressor::new()), &data)?;
    assert_agrees(TargetEncoder::new().then(TreeRegressor::new()), &data)?;
    assert_agrees(Ordinal::new().then(TreeRegressor::new()), &data)?;
    assert_agrees(Prepared::new(Ols::new()).derive(false), &data)?;
    assert_agrees(Prepared::new(Ridge::new()), &data)?;
    let logged =
        PerColumn::new().on(["rate", "day"], Function::Log).on(["zip"], TargetEncoder::new());
    assert_agrees(logged.then(prepared()).then(Polynomial::new(2)).then(Ridge::new()), &data)?;
    let derived = DateParts::new().then(Crosses::new().min_levels(2));
    assert_agrees(derived.then(BoostRegressor::new().n_estimators(20)), &data)?;
    let members =
        [Prepared::new(Ridge::new()).boxed(), BoostRegressor::new().n_estimators(20).boxed()];
    assert_agrees(Residual::new(members[0].clone(), members[1].clone()), &data)?;
    assert_agrees(Blend::new(members), &data)?;
    assert_agrees(
        WithOffsets::new(Prepared::new(Glm::new().family(Family::Poisson))).exposure("rate"),
        &data,
    )?;
    assert_agrees(Arithmetic::new().then(MlpRegressor::new()), &data)?;
    let numbered = data.features().clone().with_categories(["size"])?;
    assert_agrees(BoostRegressor::new().n_estimators(20), &Dataset::new(numbered, data.y())?)
}

#[test]
fn classifiers_score_a_request_as_they_do_a_row_of_a_file() -> Result<()> {
    for target in ["class", "big"] {
        let data = with_target(target).classification(target)?;
        assert_agrees(BoostClassifier::new().n_estimators(10), &data)?;
        assert_agrees(TreeClassifier::new().max_depth(3), &data)?;
        assert_agrees(Prepared::new(Logistic::new()).derive(false), &data)?;
        assert_agrees(Bagged::new(BoostClassifier::new().n_estimators(10)), &data)?;
        assert_agrees(MlpClassifier::new(), &data)?;
        for method in [Calibration::Sigmoid, Calibration::Isotonic, Calibration::Temperature] {
            assert_agrees(
                Calibrated::new(TreeClassifier::new().max_depth(3)).method(method),
                &data,
            )?;
        }
    }
    Ok(())
}

#[test]
fn a_threshold_decides_the_class() -> Result<()> {
    let data = with_target("big").classification("big")?;
    let model = ThresholdModel::new(
        BoostClassifier::new().n_estimators(10).fit(&data)?,
        "true".to_owned(),
        0.15,
    )?;
    let (scorer, requests) = (Scorer::new(&model), requests());
    let expected = model.predict(&table(&requests))?;
    assert_ne!(expected, model.inner().predict(&table(&requests))?);
    for (request, class) in requests.iter().zip(&expected) {
        assert_eq!(scorer.predict(request)?, Prediction::Class(class));
    }
    Ok(())
}

#[test]
fn intervals_and_reasons_are_those_of_a_batch() -> Result<()> {
    let model = Conformal::new(BoostRegressor::new().n_estimators(10))
        .fit(&with_target("y").regression("y")?)?;
    let (scorer, requests, explainer) = (Scorer::new(&model), requests(), Explainer::new(&model)?);
    let rows = table(&requests);
    let expected = model.predict_intervals(&rows)?.into_iter().zip(explainer.reasons(&rows, 2)?);
    for (request, (interval, reasons)) in requests.iter().zip(expected) {
        let scored = scorer.score(request)?;
        assert_eq!(scored.interval()?, Some(interval));
        let found = scored.reasons(2)?;
        assert_eq!(found.len(), 2);
        assert!(found.iter().zip(&reasons).all(|(a, b)| (a.effect - b.effect).abs() < 1e-9));
        assert!(scored.probabilities().is_err());
    }
    Ok(())
}

#[test]
fn an_error_names_the_field_of_the_request() -> Result<()> {
    let scorer = Scorer::new(&TreeRegressor::new().fit(&with_target("y").regression("y")?)?);
    let least = r#""zip": "02134", "rate": 6, "day": "2024-01-05""#;
    let with = |more: &str| scorer.predict(&Json(format!("{{{least}{more}}}")));
    assert_eq!(with("")?, with(r#", "size": null, "kind": null"#)?);
    let refusals = [
        (scorer.predict(&json!({"rate": 6, "day": "2024-01-05"})), "zip", "has no field `zip`"),
        (with(r#", "SIZE": "big""#), "SIZE", "field `SIZE`: `big` is not a number"),
        (with(r#", "kind": ["ash"]"#), "kind", "a list"),
        (with(r#", "rate": 7"#), "rate", "twice"),
        (
            scorer.predict(&json!({"zip": 1, "rate": 0.06, "day": "2024-01-05"})),
            "rate",
            "may be a fraction",
        ),
    ];
    for (outcome, field, words) in refusals {
        let error = outcome.unwrap_err();
        assert!(error.column() == Some(field) && error.to_string().contains(words), "{error}");
    }
    assert!(with(", oops").is_err() && scorer.predict(&[1.0]).is_err());
    Ok(())
}

#[test]
fn a_numeric_request_allocates_nothing_on_any_thread() -> Result<()> {
    #[derive(Serialize)]
    struct Tree {
        id: u64,
        rate: f32,
    }
    let table = training().select(["size", "rate", "y", "class"])?;
    let (numbers, classes) =
        (table.drop(["class"])?.regression("y")?, table.drop(["y"])?.classification("class")?);
    let scorers = [
        Scorer::new(&BoostRegressor::new().n_estimators(15).fit(&numbers)?),
        Scorer::new(
            &WithOffsets::new(Prepared::new(Glm::new().family(Family::Poisson)))
                .exposure("rate")
                .fit(&numbers)?,
        ),
        Scorer::new(&Imputer::mean().then(Polynomial::new(2)).then(Ridge::new()).fit(&numbers)?),
        Scorer::new(&Calibrated::new(Bagged::new(TreeClassifier::new())).fit(&classes)?),
        Scorer::new(&Prepared::new(Ridge::new()).fit(&numbers)?),
        Scorer::new(&MlpClassifier::new().fit(&classes)?),
        Scorer::new(&ForestClassifier::new().n_estimators(5).fit(&classes)?),
        Scorer::new(&Prepared::new(Logistic::new()).fit(&classes)?),
    ];
    let ask = || {
        for scorer in &scorers {
            scorer.predict(&Tree { id: 7, rate: 6.5 }).unwrap();
            let scored =
                scorer.score(&Json(r#"{"size": 3.5, "rate": 6, "tags": {"a": 1}}"#)).unwrap();
            assert!(scorer.classes().is_empty() || scored.probabilities().unwrap().len() == 3);
        }
    };
    let warmed = || {
        ask();
        assert_eq!(allocation_counter::measure(ask).count_total, 0);
    };
    std::thread::scope(|scope| {
        [scope.spawn(warmed), scope.spawn(warmed)].map(|thread| thread.join().unwrap())
    });
    Ok(())
}

#[test]
fn a_field_may_be_absent_where_an_imported_model_saw_missing_values() -> Result<()> {
    for name in ["lightgbm-binary.txt", "xgboost-binary.ubj"] {
        let model = Import::new().read(format!("../import/tests/data/{name}"))?.classifier()?;
        let scorer = Scorer::from_bytes(&model.to_part()?.to_bytes()?)?;
        let whole =
            json!({"gappy": null, "whole": null, "spiky": 0, "shop": "shop 38", "zip": 90210});
        let without = |field| {
            let mut request = whole.clone();
            request.as_object_mut().unwrap().remove(field);
            request
        };
        let due = scorer.score(&whole)?.probabilities()?.to_vec();
        assert_eq!(scorer.score(&without("gappy"))?.probabilities()?, due);
        assert_eq!(scorer.predict(&without("whole")).unwrap_err().column(), Some("whole"));
        let lenient = scorer.clone().allow_absent(["whole"])?;
        assert_eq!(lenient.score(&without("whole"))?.probabilities()?, due);
        assert!(scorer.predict(&without("whole")).is_err() && lenient.allow_absent(["?"]).is_err());
    }
    Ok(())
}

#[test]
fn a_file_that_claims_millions_of_columns_takes_no_memory_for_them() -> Result<()> {
    let text = std::fs::read_to_string("../import/tests/data/xgboost-codes.json")?;
    let (before, after) = text.rsplit_once(r#""num_feature":""#).unwrap();
    let text = format!(r#"{before}"num_feature":"600000{after}"#);
    let model = Import::new().from_bytes(text.as_bytes())?.regressor()?;
    let used = allocation_counter::measure(|| {
        assert_eq!(
            Scorer::new(&model).predict(&json!({})).unwrap_err().kind(),
            ErrorKind::TooLarge
        );
    });
    assert!(used.bytes_max < 100_000);
    Ok(())
}

#[test]
fn a_kind_that_needs_its_learner_is_refused_by_name_until_it_is_registered() -> Result<()> {
    let model = KnnRegressor::new().fit(&training().select(["rate", "y"])?.regression("y")?)?;
    let part = model.to_part()?;
    let error = Scorer::from_bytes(&part.to_bytes()?).unwrap_err();
    assert!(error.to_string().starts_with("cannot load a `knn_regressor`"), "{error}");
    let registry = fitwright_neighbors::register::<String>(fitwright_serve::registry());
    let scorer = Scorer::from_part(&part, &registry)?;
    assert_eq!(
        scorer.predict(&json!({"rate": 6}))?,
        Prediction::Number(model.predict_one(&[6.0])?)
    );
    Ok(())
}

#[test]
fn the_nan_that_python_writes_is_a_missing_value() -> Result<()> {
    let data = training().select(["size", "kind", "y"])?.regression("y")?;
    let scorer = Scorer::new(&TreeRegressor::new().fit(&data)?);
    let with = |size: &str| scorer.predict(&Json(format!(r#"{{"size": {size}, "kind": "ash"}}"#)));
    assert!(
        with("NaN")? == with("null")? && with("NaN")? != with("3")? && with("Infinity").is_err()
    );
    Ok(())
}
