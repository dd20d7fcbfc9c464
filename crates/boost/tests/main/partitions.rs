//! However the rows are partitioned, the model is that of one machine.

use std::cell::Cell;
use std::sync::Mutex;

use fitwright_boost::prelude::*;
use fitwright_boost::{CustomLoss, Derivatives};
use fitwright_check::deal;
use fitwright_core::partitioned::{Partitions, Visit, Workers};
use fitwright_core::{Random, SparseRows, Task};
use ndarray::Array2;

use crate::common::*;

/// Positive targets, in rows that are sorted by their strongest column. The others have missing
/// values, few values, rare values, levels and, from column 6 on, mostly zeros.
fn awkward(n_rows: usize, n_columns: usize) -> Result<Numbers> {
    let mut random = Random::new(n_rows as u64, 0);
    let x = Array2::from_shape_fn((n_rows, n_columns), |(row, column)| match column {
        0 => row as f64 / n_rows as f64,
        1 if random.below(9) == 0 => f64::NAN,
        1 => random.normal(),
        2 => random.below(3) as f64,
        3 if random.below(20_000) == 0 => random.uniform(),
        3 => random.below(2) as f64,
        4 => (random.below(12) + 300 * row / n_rows) as f64,
        5 => 1.0,
        _ => f64::from(random.below(10) == 0) * random.below(5) as f64,
    });
    let target = |x: ndarray::ArrayView1<'_, f64>| {
        let effect = 2.0 * x[0] + 0.3 * x[1].max(0.0) + 0.2 * x[2] * x[3] + 0.1 * (x[4] % 3.0);
        (0.5 * (effect + 0.3 * x[n_columns - 1] + 0.3 * random.normal())).exp()
    };
    let y = Vec::from_iter(x.outer_iter().map(target));
    Dataset::new(x, y)?.with_categories([4])
}

fn weighted<T: Task>(data: &Dataset<'static, T>) -> Result<Dataset<'static, T>> {
    let mut random = Random::new(1, 0);
    let weight = |_| if random.below(15) == 0 { 0.0 } else { 0.1 + random.uniform() };
    data.clone().with_weights(Vec::from_iter((0..data.n_rows()).map(weight)))
}

/// Equal as values and in the bytes of their files, which also tell 0 from −0.
#[track_caller]
fn assert_all_equal<M: Predict + PartialEq>(models: &[M], due: &M, case: impl std::fmt::Debug) {
    for model in models {
        assert!(model == due && model.to_part().unwrap() == due.to_part().unwrap(), "{case:?}");
    }
}

#[track_caller]
fn check_regressor(booster: &BoostRegressor, data: &Numbers, random: &mut Random) {
    let (shares, cx) = (deal(data, random), Context::new());
    let fit = |workers: Workers<'_>| booster.fit_partitions(&shares[workers.index()], workers, &cx);
    let due = booster.fit(data).unwrap();
    assert!(due.ensemble().tree(0).n_leaves() > 1);
    assert_all_equal(&Workers::on_threads(shares.len(), fit).unwrap(), &due, booster);
}

#[track_caller]
fn check_classifier(
    booster: &BoostClassifier,
    data: &Dataset<'static, Classification<u32>>,
    random: &mut Random,
) {
    let (shares, cx) = (deal(data, random), Context::new());
    let fit = |workers: Workers<'_>| booster.fit_partitions(&shares[workers.index()], workers, &cx);
    let due = booster.fit(data).unwrap();
    assert!(due.ensemble().tree(0).n_leaves() > 1);
    assert_all_equal(&Workers::on_threads(shares.len(), fit).unwrap(), &due, booster);
}

#[derive(Debug)]
struct LogCosh;

impl CustomLoss for LogCosh {
    fn at(&self, target: f64, score: f64) -> Derivatives {
        let error = score - target;
        Derivatives {
            loss: error.cosh().ln(),
            gradient: error.tanh(),
            hessian: error.cosh().powi(-2),
        }
    }
}

#[test]
fn every_loss_with_and_without_weights_and_sampling() -> Result<()> {
    let (data, mut random) = (awkward(900, 6)?, Random::new(0, 0));
    let robust = [Loss::Absolute, Loss::Huber(0.2), Loss::Quantile(0.8), Loss::custom(LogCosh)];
    for loss in
        [Loss::Squared, Loss::Poisson, Loss::Gamma, Loss::Tweedie(1.4)].into_iter().chain(robust)
    {
        let booster = BoostRegressor::new().n_estimators(4).max_leaves(8).loss(loss);
        check_regressor(&booster, &data, &mut random);
        let sampling = booster.subsample(0.6).max_features(0.7).random_thresholds(true);
        let sampling = sampling.monotone(0, Monotone::Increasing).l1(0.01);
        check_regressor(&sampling, &weighted(&data)?, &mut random);
    }
    Ok(())
}

#[test]
fn offsets_and_exposure() -> Result<()> {
    let (data, mut random) = (weighted(&awkward(500, 6)?)?, Random::new(5, 0));
    let exposure = Vec::from_iter((0..500).map(|_| 0.1 + random.uniform()));
    let booster = BoostRegressor::new().n_estimators(4).early_stopping(2).loss(Loss::Gamma);
    check_regressor(&booster, &data.clone().with_exposure(&exposure)?, &mut random);
    let classes =
        data.with_targets(Vec::from_iter(data.y().iter().map(|&y| u32::from(y > 2.0))))?;
    check_classifier(
        &BoostClassifier::new().n_estimators(3),
        &classes.with_offsets(exposure)?,
        &mut random,
    );
    Ok(())
}

#[test]
fn two_classes_and_several_with_class_weights() -> Result<()> {
    let (numbers, mut random) = (awkward(900, 6)?, Random::new(1, 0));
    let booster = BoostClassifier::new().n_estimators(4).max_leaves(6).subsample(0.8);
    for n_classes in [3, 5] {
        let data = labelled(&numbers, n_classes);
        check_classifier(&booster, &data, &mut random);
        check_classifier(
            &booster.clone().class_weight(ClassWeight::Balanced),
            &weighted(&data)?,
            &mut random,
        );
    }
    let without_one = booster.class_weight(ClassWeight::of([(2, 0.0)])).early_stopping(2);
    check_classifier(&without_one, &labelled(&numbers, 5), &mut random);
    Ok(())
}

#[test]
fn held_out_rows_choose_the_same_rounds() -> Result<()> {
    let (data, mut random) = (awkward(150, 6)?, Random::new(2, 0));
    check_classifier(&BoostClassifier::new(), &labelled(&data, 3), &mut random);
    let booster = BoostRegressor::new().learning_rate(0.4).max_leaves(4).seed(5);
    let times = Vec::from_iter((0..150).map(|row| f64::from(row * 7 % 50)));
    let copies = data.take_rows(&Vec::from_iter((0..300).map(|row| row % 150)))?;
    for data in [
        weighted(&data)?,
        data.clone().with_times(times)?,
        data.clone().with_groups(Vec::from_iter((0..150).map(|row| row * 7 % 40)))?,
        copies.clone(),
        copies.splitting_copies(),
    ] {
        check_regressor(&booster, &data, &mut random);
    }
    check_regressor(&booster.validation_fraction(0.2).loss(Loss::Absolute), &data, &mut random);
    Ok(())
}

#[test]
fn sampled_bins_narrow_sums_and_one_large_hold_out() -> Result<()> {
    let (data, mut random) = (awkward(145_000, 6)?, Random::new(3, 0));
    let booster = BoostRegressor::new().n_estimators(3).learning_rate(0.5).early_stopping(2);
    check_regressor(&booster, &weighted(&data)?, &mut random);
    check_classifier(&BoostClassifier::new().n_estimators(2), &labelled(&data, 3), &mut random);
    Ok(())
}

#[test]
fn so_many_rows_are_held_out_by_key_that_no_worker_lists_them_all() -> Result<()> {
    let (n_rows, mut random) = (1_060_000, Random::new(6, 0));
    let x = Array2::from_shape_fn((n_rows, 1), |_| random.uniform() as f32);
    let y = Vec::from_iter(x.iter().map(|&x| f64::from(x) + 0.1 * random.uniform()));
    let (data, cx) = (Dataset::new(x, y)?, Context::new());
    let booster = BoostRegressor::new().n_estimators(2).max_leaves(3).early_stopping(2);
    let shares = deal(&data, &mut random);
    let models = Workers::on_threads(shares.len(), |workers| {
        let small = |bytes: &mut [u8]| {
            assert!(bytes.len() < 2 * n_rows, "an exchange of {} bytes", bytes.len());
            relay(workers, bytes)
        };
        let watched = Workers::new(workers.index(), workers.count(), &small)?;
        booster.fit_partitions(&shares[workers.index()], watched, &cx)
    })?;
    assert_all_equal(&models, &booster.fit(&data)?, "keys");
    Ok(())
}

/// Lets these workers do an exchange that a test has looked at.
fn relay(workers: Workers<'_>, bytes: &mut [u8]) -> Result<()> {
    let words = bytes.as_chunks_mut::<8>().0;
    let mut numbers = Vec::from_iter(words.iter().map(|&word| u64::from_le_bytes(word)));
    workers.sum(&mut numbers)?;
    words.iter_mut().zip(numbers).for_each(|(word, sum)| *word = sum.to_le_bytes());
    Ok(())
}

#[test]
fn every_layout_of_the_bins() -> Result<()> {
    let mut random = Random::new(4, 0);
    let booster = BoostRegressor::new().n_estimators(3).min_samples_leaf(2);
    check_regressor(&booster.clone().max_bins(2000), &awkward(3000, 40)?, &mut random);
    check_regressor(&booster.max_depth(7), &awkward(300, 300)?, &mut random);
    Ok(())
}

#[test]
fn partitions_may_each_know_only_their_own_levels_and_classes() -> Result<()> {
    let build = |rows: std::ops::Range<usize>| {
        let x = Vec::from_iter(rows.clone().map(|row| [(9 - row / 30) as f64, (row % 7) as f64]));
        let y = Vec::from_iter(rows.map(|row| ["z", "m", "a"][row / 100].to_owned()));
        Dataset::new(x, y)?.with_categories([0])
    };
    let partitions = vec![(0, build(0..70)?), (4, build(70..90)?), (9, build(90..300)?)];
    let (booster, cx) = (BoostClassifier::new().n_estimators(3), Context::new());
    let mut models = Workers::on_threads(3, |workers| {
        booster.fit_partitions(&vec![partitions[2 - workers.index()].clone()], workers, &cx)
    })?;
    models.push(booster.fit_partitions(&partitions, Workers::ALONE, &cx)?);
    assert_all_equal(&models, &booster.fit(&build(0..300)?)?, "levels");
    Ok(())
}

#[test]
fn one_worker_s_error_ends_all_and_is_the_one_reported() -> Result<()> {
    let (good, cx) = (smooth(), Context::new());
    let fit = |booster: &(dyn Fn(usize) -> BoostRegressor + Sync), other: (usize, Numbers)| {
        let shares = [vec![(0, good.clone())], vec![], vec![other]];
        Workers::on_threads(3, |w| booster(w.index()).fit_partitions(&shares[w.index()], w, &cx))
    };
    let poisson = |_| plain(2, 2).loss(Loss::Poisson);
    let negative = good.with_targets(vec![-1.0; 200])?;
    assert_refused(fit(&poisson, (7, negative)), ErrorKind::Data, "row 200");
    assert_refused(fit(&poisson, (0, good.clone())), ErrorKind::Setting, "both hold partition 0");
    assert_refused(
        fit(&|index| plain(2 + index, 2), (1, good.clone())),
        ErrorKind::Setting,
        "different settings",
    );
    assert_refused(fit(&poisson, (1, step())), ErrorKind::Column, "same columns");
    assert_refused(
        fit(&poisson, (1, good.clone().with_categories([1])?)),
        ErrorKind::Column,
        "column 1",
    );
    assert_refused(
        fit(&poisson, (1, good.clone().with_times(vec![0.0; 200])?)),
        ErrorKind::Data,
        "times",
    );
    let nothing = plain(2, 2).fit_partitions(&Vec::new(), Workers::ALONE, &cx);
    assert_refused(nothing, ErrorKind::Shape, "0 rows");
    Ok(())
}

#[test]
fn what_is_not_covered_is_refused_by_name() -> Result<()> {
    let (data, ids) = (smooth(), Vec::from_iter((0..200).map(|row| row % 9)));
    let sparse = SparseRows::new(1, vec![0, 1, 1], vec![0], vec![1.0])?;
    for (data, name) in [
        (data.clone().with_groups(&ids)?, "groups"),
        (data.clone().with_folds(&ids)?, "folds"),
        (data.clone().with_validation(&data)?, "validation rows"),
        (Dataset::new(sparse, vec![0.0, 1.0])?, "sparse"),
    ] {
        let fit =
            BoostRegressor::new().fit_partitions(&vec![(0, data)], Workers::ALONE, &Context::new());
        assert_refused(fit, ErrorKind::Unsupported, name);
    }
    Ok(())
}

#[test]
fn too_many_rows_are_refused_before_any_is_kept() -> Result<()> {
    let rows = Dataset::new(Array2::<f32>::zeros((1 << 18, 1)), vec![0.0; 1 << 18])?;
    let partitions = Vec::from_iter((0..1 << 12).map(|position| (position, rows.clone())));
    let fit = plain(1, 1).fit_partitions(&partitions, Workers::ALONE, &Context::new());
    assert_refused(fit, ErrorKind::TooLarge, "2³⁰ rows");
    Ok(())
}

#[test]
fn rows_that_change_between_passes_are_an_error() {
    struct Shrinking(Cell<usize>);

    impl Partitions<Regression> for Shrinking {
        fn for_each(&self, visit: &mut Visit<'_, Regression>) -> Result<()> {
            visit(0, &noisy(self.0.replace(self.0.get() - 1), 5, 0))
        }
    }
    let fit =
        plain(1, 1).fit_partitions(&Shrinking(Cell::new(50)), Workers::ALONE, &Context::new());
    assert_refused(fit, ErrorKind::Data, "changed");
}

#[test]
fn a_tree_takes_far_fewer_exchanges_than_it_has_leaves() -> Result<()> {
    let mut random = Random::new(7, 0);
    let x = Array2::from_shape_fn((6400, 28), |_| random.normal());
    let target = |x: ndarray::ArrayView1<'_, f64>| {
        x[0] * x[1] + x[2].sin() + 0.2 * x.sum() + random.normal()
    };
    let y = Vec::from_iter(x.outer_iter().map(target));
    let (data, cx) = (Dataset::new(x, y)?, Context::new());
    let traffic = |n_workers: usize, rounds: usize| {
        let counts = Workers::on_threads(n_workers, |workers| {
            let counts = Mutex::new([0, 0]);
            let counting = |bytes: &mut [u8]| {
                let mut counts = counts.lock().unwrap();
                *counts = [counts[0] + 1, counts[1] + bytes.len()];
                relay(workers, bytes)
            };
            let (index, length) = (workers.index(), data.n_rows() / n_workers);
            let own = data.take_rows(&Vec::from_iter(index * length..(index + 1) * length))?;
            let booster = BoostRegressor::new().n_estimators(rounds);
            let model = booster.fit_partitions(
                &vec![(index, own)],
                Workers::new(index, n_workers, &counting)?,
                &cx,
            )?;
            assert!(model.ensemble().trees().all(|(tree, _)| tree.n_leaves() == 31));
            Ok(counts.into_inner().unwrap())
        });
        counts.map(|counts| counts[0])
    };
    for n_workers in [2, 8, 32] {
        let (one, more) = (traffic(n_workers, 1)?, traffic(n_workers, 11)?);
        let [exchanges, bytes] = [0, 1].map(|at| (more[at] - one[at]) as f64 / 10.0);
        println!("{n_workers} workers: {exchanges} exchanges and {bytes} bytes a tree");
        assert!(exchanges < 16.0);
    }
    Ok(())
}
