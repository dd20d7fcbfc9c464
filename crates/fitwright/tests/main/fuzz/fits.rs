//! Any estimator on any data.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright::core::{FromPart, Random, Registry};
use fitwright::experiment::TableTask;
use fitwright::prelude::*;
use proptest::proptest;

use super::estimators::Maker;
use super::{config, data, exercise};

/// A fit that succeeds predicts numbers for its own rows, and the same ones after saving. Gives
/// nothing if the case was refused before that could be seen.
fn check<T: TableTask>(
    seed: u64,
    data: fn(&mut Random) -> Result<Dataset<'static, T>>,
    estimator: fn(&mut Maker) -> AnyEstimator<T>,
    registry: &Registry,
) -> Option<()> {
    let mut maker = Maker { random: Random::new(seed, 0), parts: Vec::new() };
    let (data, estimator) = (data(&mut maker.random).ok()?, estimator(&mut maker));
    let _described = OnPanic(|| format!("{:?} on {data:?}", maker.parts));

    // A trillion rounds is a fair request, and must be one that can be stopped.
    let reports = AtomicUsize::new(0);
    let observer = |_: &Progress| match reports.fetch_add(1, Ordering::Relaxed) {
        ..300 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let model = estimator.fit_with(&data, &Context::observed_by(&observer)).ok()?;
    exercise(&model, data.features());
    let loaded = AnyModel::<T>::from_part(&model.to_part().unwrap(), registry).unwrap();
    let present = data.present_rows().ok()?;
    let predicted = model.predict(&present).ok()?;
    // NaN is not equal to itself, so this also finds any.
    assert_eq!(loaded.predict(&present).unwrap(), predicted);
    for row in model.compute_proba(present.features()).iter().flat_map(|proba| proba.rows()) {
        assert!(row.iter().all(|&p| p >= 0.0) && (row.sum() - 1.0).abs() < 1e-9, "{row}");
    }
    Some(())
}

/// Says what was being tried when a panic passes.
struct OnPanic<F: Fn() -> String>(F);

impl<F: Fn() -> String> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("while fitting {}", self.0());
        }
    }
}

/// The properties below would also hold if every fit were refused.
#[test]
fn many_of_the_fuzzed_fits_succeed() {
    let registry = fitwright::registry();
    let regressors =
        (0..200).filter_map(|seed| check(seed, data::regression, Maker::regressor, &registry));
    let classifiers =
        (0..200).filter_map(|seed| check(seed, data::classification, Maker::classifier, &registry));
    let counts = [regressors.count(), classifiers.count()];
    assert!(counts.iter().all(|&count| count >= 30), "only {counts:?} of 200 succeeded");
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_regressor_fits_soundly_or_is_refused(seed: u64) {
        check(seed, data::regression, Maker::regressor, &fitwright::registry());
    }

    #[test]
    fn a_classifier_fits_soundly_or_is_refused(seed: u64) {
        let registry = fitwright::registry();
        check(seed, data::classification, Maker::classifier, &registry);
    }
}
