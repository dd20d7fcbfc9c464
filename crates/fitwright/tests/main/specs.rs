//! Settings as data: everything in the registry is built from a spec, and gives it back.

use std::sync::Arc;

use fitwright::core::metric::{AnyMetric, Metrics};
use fitwright::core::registry::{Entry, Role};
use fitwright::core::spec::{Kind, Value};
use fitwright::core::split::Splitter;
use fitwright::core::{AnyStep, FromPart, Part, Record, Task};
use fitwright::datasets::{diabetes, iris};
use fitwright::experiment::Classes;
use fitwright::prelude::*;
use fitwright::registry;

use crate::assert_refused;

fn spec(json: &str) -> Spec {
    serde_json::from_str(json).unwrap()
}

fn regressor(json: &str) -> Result<AnyEstimator<Regression>> {
    registry().build(&spec(json))
}

/// The entry's name, with a value for each thing that its constructor cannot do without.
fn least_spec(entry: &Entry) -> Spec {
    let mut spec = Spec::new(entry.name());
    for argument in entry.arguments() {
        let value: Value = match (argument.name, argument.kind) {
            (_, Kind::Optional(_)) => continue,
            (_, Kind::Estimator) => "tree".into(),
            (_, Kind::Metric) => "accuracy".into(),
            (_, Kind::Names(names)) => names[0].into(),
            (_, Kind::List(of)) if *of == Kind::Estimator => ["tree", "knn"].into(),
            ("steps", _) => ["imputer"].into(),
            ("grid" | "space", _) => Value::Map(vec![("max_depth".into(), [1, 2].into())]),
            ("formula", _) => "a + x".into(),
            (name, kind) => panic!("{} needs `{name}`, a {kind:?}", entry.name()),
        };
        spec = spec.with(argument.name, value);
    }
    if entry.name() == "search" { spec.with("candidates", ["tree"]) } else { spec }
}

/// Builds a spec in the entry's role, and asks the result for its own.
fn given_back<T: Task>(entry: &Entry, spec: &Spec) -> Option<Result<Spec>> {
    let all = registry();
    Some(match entry.role() {
        Role::Estimator if entry.builds::<AnyEstimator<T>>() => {
            all.build::<AnyEstimator<T>>(spec).spec()
        }
        Role::Step if entry.builds::<AnyStep<T>>() => {
            all.build::<AnyStep<T>>(spec).and_then(|s| s.spec())
        }
        Role::Splitter => all.build::<Arc<dyn Splitter>>(spec).and_then(|splitter| splitter.spec()),
        Role::Metric if entry.builds::<AnyMetric<T>>() => (all.build::<AnyMetric<T>>(spec))
            .and_then(|metric| Ok(Metrics::<AnyModel<T>>::specs(&metric)?.remove(0))),
        _ => return None,
    })
}

#[test]
fn every_entry_gives_back_a_spec_that_survives_json_and_builds_the_same() -> Result<()> {
    for entry in registry().entries() {
        let again = |spec: &Spec| {
            let given = given_back::<Regression>(entry, spec)
                .or_else(|| given_back::<Classes>(entry, spec));
            given.expect("an entry is for one of the tasks").map_err(|e| e.within(entry.name()))
        };
        let first = again(&least_spec(entry))?;
        assert_eq!(first.name(), entry.name());
        assert_eq!(again(&spec(&serde_json::to_string(&first).unwrap()))?, first);
        for setting in entry.settings() {
            assert!(!setting.doc.is_empty(), "{} {} has no doc", entry.name(), setting.name);
        }
    }
    Ok(())
}

#[test]
fn names_follow_the_names_of_the_types() {
    for entry in registry().entries() {
        let stem = entry.type_name().replace("Regressor", "").replace("Classifier", "");
        assert_eq!(entry.name().replace('-', ""), stem.to_lowercase());
    }
}

#[test]
fn a_spec_fits_what_the_builders_fit() -> Result<()> {
    let built = regressor(
        r#"{"steps": [{"name": "per-column", "on": [[["bmi", 3], {"name": "polynomial", "degree": 3}], ["age", "none"]]},
                      {"name": "robust-scaler", "quantiles": [0.1, 0.9]}],
            "model": {"name": "transformed-target", "function": "log",
                      "estimator": {"name": "elastic-net-cv", "l1_ratio": 0.3, "folds": 3, "n_alphas": 4}}}"#,
    )?;
    let columns: Vec<fitwright::core::ColumnRef> = vec!["bmi".into(), 3.into()];
    let net = ElasticNetCv::new().l1_ratio(0.3).folds(KFold::new(3)).n_alphas(4);
    let typed = (PerColumn::new().on(columns, Polynomial::new(3)).drop("age"))
        .then(RobustScaler::new().quantiles(0.1, 0.9))
        .then(TransformedTarget::new(Function::Log, net));
    assert_eq!(built.spec()?, typed.spec()?);
    let data = diabetes();
    assert_eq!(built.fit(&data)?.predict(&data)?, typed.fit(&data)?.predict(&data)?);
    Ok(())
}

#[test]
fn values_read_as_the_command_line_spells_them() -> Result<()> {
    let typed = BoostClassifier::new()
        .class_weight(ClassWeight::of([("a:b", 5.0), ("no", 1.0)]))
        .monotone("age", Monotone::Increasing)
        .min_samples_leaf(0.05)
        .max_features(MaxFeatures::Sqrt)
        .seed(u64::MAX);
    let text = Spec::new("Boost")
        .with("class-weight", "a:b:5, no:1")
        .with("monotone", "age:Increasing")
        .with("min_samples_leaf", "0.05")
        .with("max_features", "SQRT")
        .with("max_depth", "none")
        .with("seed", u64::MAX.to_string());
    assert_eq!(registry().build::<AnyEstimator<Classes>>(&text).spec()?, Spec::of(&typed)?);

    let unpenalized = serde_json::to_string(&Spec::of(&Logistic::unpenalized())?).unwrap();
    let again: AnyEstimator<Classes> = registry().build(&spec(&unpenalized))?;
    assert_eq!(again.spec()?.get("c"), Some(&f64::INFINITY.into()));

    for name in ["f1_macro", "recall_Iris_setosa", "roc_auc", "roc_auc_ovr_weighted"] {
        let metric: AnyMetric<Classes> = registry().build(&name.into())?;
        assert_eq!(Metrics::<AnyClassifier>::describe(&metric)[0].name, name);
    }
    Ok(())
}

#[test]
fn mistakes_name_the_setting_and_list_the_choices() {
    let setting = |json: &str| regressor(json).unwrap_err().setting().map(str::to_owned);
    assert_refused(
        regressor(r#"{"name": "lasso", "alhpa": 1}"#),
        &["did you mean `alpha`", "max_iter"],
    );
    assert_refused(regressor(r#""laso""#), &["did you mean `lasso`", "forest"]);
    assert_refused(regressor(r#""logistic""#), &["predicts classes"]);
    assert_refused(regressor(r#"{"name": "tree", "criterion": "gin"}"#), &["`squared_error`"]);
    assert_refused(regressor(r#"{"steps": ["imputer"]}"#), &["`model`"]);
    assert_refused(
        regressor(r#"{"name": "elastic-net-cv", "l1_ratio": 1, "l1_ratios": [1]}"#),
        &["more than once"],
    );
    assert_eq!(setting(r#"{"name": "conformal"}"#).unwrap(), "estimator");
    assert_eq!(setting(r#"{"model": {"name": "ridge", "alpha": true}}"#).unwrap(), "alpha");
    assert_eq!(setting(r#"{"name": "tree", "criterion": "gini"}"#).unwrap(), "criterion");
    assert_eq!(Ridge::new().alpha(-1.0).fit(&diabetes()).unwrap_err().setting(), Some("alpha"));
    let closure = MapValues::new("twice", |x| 2.0 * x).then(Ols::new());
    assert_refused(Fit::<Regression>::spec(&closure), &["closure"]);
}

#[test]
fn a_search_from_a_spec_is_the_typed_search() -> Result<()> {
    let data = diabetes();
    let typed = GridSearch::new(iproduct!([1, 2], [0.01, 1.0]), |(degree, alpha)| {
        Polynomial::new(degree).then(Ridge::new().alpha(alpha))
    });
    let typed = typed.names(["polynomial.degree", "alpha"]).metric((Mae, R2)).folds(KFold::new(3));
    let due = typed.fit(&data)?;
    let grid = regressor(
        r#"{"name": "grid-search", "estimator": {"steps": ["polynomial"], "model": "ridge"}, "folds": 3,
            "grid": {"polynomial.degree": [1, 2], "alpha": [0.01, 1.0]}, "metric": ["mae", "r2"]}"#,
    )?;
    for search in [grid, registry().build(&typed.spec()?)?] {
        let model = search.fit(&data)?;
        assert_eq!(model.diagnostics().search.unwrap().table(), due.results().table());
        assert_eq!(model.predict(&data)?, due.predict(&data)?);
    }

    let drawn = GridSearch::new(0..1, |_| {
        regressor(
            r#"{"name": "random-search", "estimator": "ridge", "count": 4, "space": {"alpha": {"log_uniform": [0.001, 10]}}}"#,
        )
    });
    let by_hand = RandomSearch::new(LogUniform(0.001..=10.0), 4, |alpha| Ridge::new().alpha(alpha));
    assert_eq!(
        drawn.metric(Rmse).fit(&data)?.predict(&data)?,
        by_hand.metric(Rmse).fit(&data)?.predict(&data)?
    );
    Ok(())
}

#[test]
fn a_candidate_that_cannot_be_built_is_listed_with_its_error() -> Result<()> {
    let build = |name: &str| registry().build::<AnyEstimator<Regression>>(&name.into());
    let results =
        GridSearch::new(["nonsense", "ridge"], build).metric(Rmse).evaluate(&diabetes())?;
    assert_eq!(results.winner().params, ["ridge"]);
    assert!(results.ranked()[1].outcome.as_ref().unwrap_err().contains("no estimator `nonsense`"));
    Ok(())
}

#[test]
fn references_and_boxes_stand_for_what_they_hold() -> Result<()> {
    let (data, ridge) = (diabetes(), Ridge::new());
    let due = cross_validate(&ridge, &data, KFold::new(3), Rmse)?.mean();
    assert_eq!(
        cross_validate(&Box::new(&ridge), &data, Box::new(KFold::new(3)), Rmse)?.mean(),
        due
    );
    assert_eq!(cross_validate(&Arc::new(ridge), &data, Arc::new(KFold::new(3)), Rmse)?.mean(), due);
    Ok(())
}

#[test]
fn a_record_is_saved_and_its_spec_refits_the_model() -> Result<()> {
    let data = iris();
    let estimator = StandardScaler::new()
        .then(Calibrated::new(ForestClassifier::new().n_estimators(3).seed(7)));
    let model = Record::new(&estimator, &data)
        .target("species")
        .note("A note.")
        .attach(estimator.fit(&data)?);
    let loaded = AnyClassifier::<String>::from_part(
        &Part::from_bytes(&model.to_part()?.to_bytes()?)?,
        &registry(),
    )?;
    let info = fitwright::Info::of(&loaded);
    assert_eq!(
        (info.target.as_deref(), info.rows, &info.notes[0][..]),
        (Some("species"), Some(150), "A note.")
    );
    let again: AnyEstimator<Classes> = registry().build(&info.spec.unwrap().try_into()?)?;
    assert_eq!(again.fit(&data)?.predict_proba(&data)?, model.predict_proba(&data)?);
    Ok(())
}

#[test]
fn the_hash_sees_every_value_and_no_layout() -> Result<()> {
    let x = ndarray::Array2::from_shape_fn((3000, 3), |(row, column)| (row * column % 7) as f64);
    let y: Vec<f64> = (0..3000).map(f64::from).collect();
    let due = Dataset::new(&x, &y)?.hash();
    let by_column = x.t().as_standard_layout().into_owned().reversed_axes();
    assert_eq!(Dataset::new(&by_column, &y)?.hash(), due);
    assert_eq!(Dataset::new(x.mapv(|value| value as f32), &y)?.hash(), due);
    assert_eq!(
        Dataset::new(&fitwright::sprs::CsMat::csr_from_dense(x.view(), 0.0), &y)?.hash(),
        due
    );

    let (mut changed, mut swapped) = (x.clone(), x.clone());
    changed[[2999, 0]] = 1e-300;
    swapped.swap([1, 1], [1, 2]);
    let reversed = Dataset::new(&x, &y)?.take_rows(&(0..3000).rev().collect::<Vec<_>>())?;
    let weighted = Dataset::new(&x, &y)?.with_weights(vec![2.0; 3000])?;
    for other in [Dataset::new(&changed, &y)?, Dataset::new(&swapped, &y)?, reversed, weighted] {
        assert_ne!(other.hash(), due);
    }
    Ok(())
}
