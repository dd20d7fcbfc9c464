//! The rules that every estimator keeps.

use fitwright_check::classifier;

use crate::*;

#[test]
fn every_penalty_and_solver_conforms() {
    for l1_ratio in [0.0, 0.5, 1.0] {
        for solver in solvers_for(l1_ratio) {
            // Only exact Newton steps end far inside the tolerance.
            let tol = if matches!(solver, Solver::Lbfgs | Solver::Saga) { 1e-15 } else { 1e-8 };
            classifier(Logistic::new().l1_ratio(l1_ratio).solver(solver).tol(tol).max_iter(2000))
                .tolerance(1e-5)
                .assert();
        }
    }
}

#[test]
fn cross_validation_conforms() {
    classifier(LogisticCv::new().n_cs(5)).assert();
}

#[test]
fn models_load_without_their_type_and_survive_json() {
    let (x, _, y) = grid();
    let data = Dataset::new(&x, &y).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let (path, registry) =
        (folder.path().join("model.fw"), fitwright_core::Registry::for_labels::<u32>());
    let registry = fitwright_logistic::register::<u32>(registry);
    for estimator in [Logistic::new().boxed(), LogisticCv::new().boxed()] {
        let model = estimator.fit(&data).unwrap();
        model.save(&path).unwrap();
        let loaded: AnyClassifier<u32> = registry.load(&path).unwrap();
        let inner = loaded.find::<LogisticModel<u32>>().unwrap();
        assert_eq!(inner.predict_proba(&x).unwrap(), model.predict_proba(&x).unwrap());
    }
    let model = Logistic::unpenalized().fit(&data).unwrap();
    let json = serde_json::to_string(&model).unwrap();
    assert_eq!(serde_json::from_str::<LogisticModel<u32>>(&json).unwrap(), model);
}
