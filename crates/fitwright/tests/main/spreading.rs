//! Searches and forests whose work is dealt out among workers that all hold the same rows.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright::core::partitioned::Workers;
use fitwright::datasets::{diabetes, hitters};
use fitwright::prelude::*;

use crate::assert_refused;

fn regressor(json: &str) -> AnyEstimator<Regression> {
    fitwright::registry().build(&serde_json::from_str(json).unwrap()).unwrap()
}

fn bytes(model: &AnyModel<Regression>) -> Result<Vec<u8>> {
    model.to_part()?.to_bytes()
}

#[test]
fn every_worker_gets_the_model_file_of_a_fit_on_one_machine() {
    let forest = r#"{"name": "forest", "n_estimators": 5, "oob_score": true}"#;
    let search = |estimator: &str, grid: &str| {
        format!(r#"{{"name": "grid-search", "estimator": {estimator}, "folds": 3, {grid}}}"#)
    };
    let specs = [
        forest.to_owned(),
        r#"{"name": "extra-trees", "n_estimators": 3, "ccp_alpha": 100}"#.to_owned(),
        // A leaf of 0 rows is a candidate that fails.
        search(forest, r#""grid": {"min_samples_leaf": [0, 1, 9], "max_depth": [2, 4]}"#),
        search(r#"{"name": "boost", "n_estimators": 4}"#, r#""grid": {"max_leaves": [2, 5]}"#),
        search(r#""ridge""#, r#""grid": {"alpha": [1, 2, 3, 4]}, "halving": {"min_rows": 20}"#),
    ];
    let data = hitters();
    for spec in specs {
        let estimator = Prepared::new(regressor(&spec)).boxed();
        let due = bytes(&estimator.fit(&data).unwrap()).unwrap();
        for count in [2, 7] {
            let fit = |w: Workers<'_>| bytes(&estimator.fit_spread(&data, w, &Context::new())?);
            let models = Workers::on_threads(count, fit).unwrap();
            assert!(models.iter().all(|model| *model == due), "{count} workers: {spec}");
        }
    }
}

/// Each lasso starts from the last on its worker, so the scores agree only to the solver's tolerance.
#[test]
fn a_search_over_a_path_refits_the_same_winner() {
    let search = GridSearch::new([0.1, 1.0, 3.0, 10.0, 30.0], |alpha| Lasso::new().alpha(alpha));
    let (search, data) = (search.metric(Rmse), diabetes());
    let due = search.fit(&data).unwrap();
    for model in Workers::on_threads(3, |w| search.fit_spread(&data, w, &Context::new())).unwrap() {
        assert_eq!(model.predict(&data).unwrap(), due.predict(&data).unwrap());
        for (own, due) in model.results().ranked().iter().zip(due.results().ranked()) {
            let [own, due] = [own, due].map(|one| one.outcome.as_ref().unwrap().mean());
            assert!((own / due - 1.0).abs() < 1e-4, "{own} is not {due}");
        }
    }
}

#[test]
fn each_fit_and_each_tree_is_made_once() {
    let search = r#"{"name": "grid-search", "estimator": "knn", "folds": 3, "grid": {"n_neighbors": [1, 2, 3]}}"#;
    let cases = [(r#"{"name": "forest", "n_estimators": 9}"#, "trees"), (search, "fits")];
    for (spec, stage) in cases {
        let (estimator, data) = (StandardScaler::new().then(regressor(spec)), diabetes());
        let made = Workers::on_threads(4, |workers| {
            let made = AtomicUsize::new(0);
            let count = |progress: &Progress| {
                made.fetch_add(usize::from(progress.stage == stage), Ordering::Relaxed);
                ControlFlow::Continue(())
            };
            estimator.fit_spread(&data, workers, &Context::observed_by(&count))?;
            Ok(made.into_inner())
        });
        assert_eq!(made.unwrap(), [3, 2, 2, 2], "{stage}");
    }
}

#[test]
fn an_error_on_another_worker_keeps_its_kind_and_setting() {
    let search =
        regressor(r#"{"name": "grid-search", "estimator": "knn", "grid": {"n_neighbors": [0]}}"#);
    let due = search.fit(&diabetes()).unwrap_err();
    let fit = |w: Workers<'_>| Ok(search.fit_spread(&diabetes(), w, &Context::new()).unwrap_err());
    for error in Workers::on_threads(2, fit).unwrap() {
        assert_eq!(
            (format!("{error:?}"), error.setting()),
            (format!("{due:?}"), Some("n_neighbors"))
        );
    }
}

#[test]
fn what_has_no_work_to_spread_is_refused_by_name() {
    for name in ["tree", "ols"] {
        let estimator = StandardScaler::new().then(regressor(&format!("{name:?}")));
        let refused = estimator.fit_spread(&diabetes(), Workers::ALONE, &Context::new());
        assert_refused(refused, &[&format!("`{name}` has no work to spread")]);
    }
}
