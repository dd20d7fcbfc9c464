//! The low-level ways in are as safe as `predict` and `load`.

use fitwright::core::view::ModelRef;
use fitwright::core::{FromPart, Part, Task};
use fitwright::experiment::Classes;
use fitwright::linear::LinearModel;
use fitwright::logistic::LogisticModel;
use fitwright::prelude::*;
use fitwright::preprocess::ScalerModel;
use serde::Serialize;
use serde::de::DeserializeOwned;

fn assert_widths_refused<T: Task>(model: &AnyModel<T>, name: &str) {
    let rows = |width| Features::from(ndarray::Array2::<f64>::zeros((3, width)));
    let wrong = |n_columns: usize| [0, n_columns - 1, n_columns + 1].map(rows);
    let last = ModelRef::new(model).final_model();
    for x in wrong(model.schema().n_columns()) {
        assert!(model.compute(&x).is_err() && model.compute_proba(&x).is_err(), "{name}");
    }
    for x in wrong(last.schema().n_columns()) {
        assert!(last.outputs(&x).is_err(), "{name}: {last:?}");
    }
    for step in ModelRef::new(model).steps() {
        assert!(
            wrong(step.schema().n_columns()).iter().all(|x| step.apply(x).is_err()),
            "{step:?}"
        );
    }
}

#[test]
fn every_stored_model_and_step_refuses_rows_of_another_width() -> Result<()> {
    let (registry, mut count) = (fitwright::registry(), 0);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|end| end == "fw") {
            let (part, name) = (Part::read(&path)?, path.display().to_string());
            match AnyRegressor::from_part(&part, &registry) {
                Ok(model) => assert_widths_refused(&model, &name),
                Err(_) => {
                    assert_widths_refused(&AnyModel::<Classes>::from_part(&part, &registry)?, &name)
                }
            }
            count += 1;
        }
    }
    assert!(count >= 19);
    Ok(())
}

/// Reads the model back from JSON, whole and then with the schema at `pointer` narrowed.
fn assert_validated<M: Serialize + DeserializeOwned>(model: &M, pointer: &str) {
    let mut json = serde_json::to_value(model).unwrap();
    assert!(serde_json::from_str::<M>(&json.to_string()).is_ok());
    *json.pointer_mut(pointer).unwrap() =
        serde_json::to_value(fitwright::core::Schema::new(1)).unwrap();
    assert!(
        serde_json::from_str::<M>(&json.to_string()).is_err(),
        "{}",
        std::any::type_name::<M>()
    );
}

#[test]
fn a_model_read_through_serde_is_validated() -> Result<()> {
    let (numbers, classes) = (fitwright::datasets::diabetes(), fitwright::datasets::iris());
    assert_validated::<LinearModel>(&Ridge::new().fit(&numbers)?, "/schema");
    assert_validated::<ScalerModel>(&StandardScaler::new().fit(&numbers)?, "/schema");
    assert_validated::<LogisticModel<String>>(&Logistic::new().fit(&classes)?, "/signature/schema");
    assert_validated(&TreeClassifier::new().fit(&classes)?, "/signature/schema");
    assert_validated(&BoostRegressor::new().n_estimators(2).fit(&numbers)?, "/signature/schema");
    Ok(())
}
