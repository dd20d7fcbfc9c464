use fitwright_core::ErrorKind::{Setting, Shape};
use fitwright_core::prelude::*;
use fitwright_core::split::Fold;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::assert_refused;
use crate::toys::ramp;

fn labelled(y: Vec<u8>) -> Dataset<'static, Classification<u8>> {
    Dataset::new(vec![[0.0]; y.len()], y).unwrap()
}

fn count(y: &[u8], rows: &[usize], class: u8) -> usize {
    rows.iter().filter(|&&row| y[row] == class).count()
}

fn tests(folds: &[Fold]) -> Vec<&[usize]> {
    folds.iter().map(Fold::test).collect()
}

#[test]
fn folds_of_sorted_classes_each_hold_every_class() -> Result<()> {
    let y: Vec<u8> = (0..21).map(|row| row / 7).collect();
    let data = labelled(y.clone());
    for folds in [
        data.folds(&StratifiedKFold::new(5))?,
        data.folds(&KFold::new(5))?,
        data.folds(&DefaultFolds)?,
    ] {
        let mut sizes: Vec<usize> = folds.iter().map(|fold| fold.test().len()).collect();
        sizes.sort_unstable();
        assert_eq!(sizes, [4, 4, 4, 4, 5]);
        assert!(folds.iter().all(|f| (0..3).all(|c| (1..=2).contains(&count(&y, f.test(), c)))));
    }
    Ok(())
}

#[test]
fn as_many_groups_as_folds_get_one_each() -> Result<()> {
    let data = labelled(vec![0, 1, 2, 1, 0, 0, 0, 1, 2, 1, 0, 0]);
    let grouped =
        |n: usize| data.clone().with_groups((0..12).map(|row| row % n).collect::<Vec<_>>());
    let folds = grouped(4)?.folds(&StratifiedGroupKFold::new(4))?;
    let mut tests = tests(&folds);
    tests.sort_unstable();
    assert_eq!(tests, [[0, 4, 8], [1, 5, 9], [2, 6, 10], [3, 7, 11]]);
    assert_refused(grouped(2)?.folds(&GroupKFold::new(3)), Shape, &["3 folds", "2 groups"]);
    Ok(())
}

#[test]
fn groups_of_one_class_each_are_spread_by_class() -> Result<()> {
    let y: Vec<u8> = (0..200).map(|row| u8::from(row < 20)).collect();
    let data = labelled(y.clone()).with_groups((0..200).map(|row| row / 4).collect::<Vec<_>>())?;
    for fold in data.folds(&KFold::new(5))? {
        assert_eq!((count(&y, fold.test(), 0), count(&y, fold.test(), 1)), (36, 4));
    }
    let held_out = data.split(Holdout::new(0.2))?.1;
    assert_eq!(held_out.class_totals(), [36.0, 4.0]);
    Ok(())
}

#[test]
fn hold_out_sizes_follow_decimal_arithmetic() -> Result<()> {
    assert_eq!(ramp(100).split(Holdout::new(0.07))?.1.n_rows(), 7);
    assert_eq!(ramp(100).split(Holdout::new(0.55))?.1.n_rows(), 55);
    assert_eq!(ramp(100).split(Holdout::training_on(0.29))?.0.n_rows(), 29);
    assert_eq!(ramp(50).split(Holdout::new(0.14))?.1.n_rows(), 7);
    assert_eq!(ramp(10).split(Holdout::new(0.21))?.1.n_rows(), 3);
    Ok(())
}

#[test]
fn a_class_of_two_rows_is_on_both_sides_of_a_hold_out() -> Result<()> {
    let (train, test) =
        labelled((0..100).map(|row| u8::from(row >= 98)).collect()).split(Holdout::new(0.2))?;
    assert_eq!((train.class_totals(), test.class_totals()), (vec![79.0, 1.0], vec![19.0, 1.0]));
    Ok(())
}

#[test]
fn ordered_splitters_follow_the_rows() -> Result<()> {
    assert_eq!(
        tests(&ramp(7).folds(&ContiguousKFold::new(3))?),
        [&[0, 1, 2][..], &[3, 4], &[5, 6]]
    );
    assert_eq!(tests(&ramp(3).folds(&LeaveOneOut)?), [[0], [1], [2]]);
    let folds = ramp(10).folds(&TimeSeriesSplit::new(2).gap(1).max_train_size(5))?;
    assert_eq!(tests(&folds), [[4, 5, 6], [7, 8, 9]]);
    assert_eq!((folds[0].train(), folds[1].train()), (vec![0, 1, 2], vec![1, 2, 3, 4, 5]));
    Ok(())
}

#[test]
fn given_folds_travel_with_their_rows() -> Result<()> {
    let data = ramp(6).with_folds(["b", "a", "c", "b", "a", "c"])?;
    let outer = data.folds(&DefaultFolds)?;
    assert_eq!(tests(&outer), [[1, 4], [0, 3], [2, 5]]);
    assert_eq!(tests(&data.take_fold(&outer[0])?.0.folds(&PredefinedFolds)?), [[0, 2], [1, 3]]);
    Ok(())
}

#[test]
fn seeds_and_repeats_give_other_shuffles() -> Result<()> {
    let data = ramp(40);
    let repeated = data.folds(&KFold::new(4).repeats(2))?;
    assert_eq!(repeated[..4], data.folds(&KFold::new(4))?);
    assert!(repeated[..4] != repeated[4..] && Fold::partition(&repeated[4..]));
    assert_ne!(repeated[..4], data.folds(&KFold::new(4).seed(1))?);
    let draws = data.folds(&ShuffleSplit::new(2, Holdout::new(0.25)))?;
    assert!(draws[0] != draws[1] && draws.iter().all(|fold| fold.test().len() == 10));
    Ok(())
}

#[test]
fn impossible_splits_are_refused() -> Result<()> {
    assert_refused(ramp(3).folds(&KFold::new(5)), Shape, &["5 folds", "3 rows"]);
    assert_refused(ramp(3).folds(&KFold::new(1)), Setting, &["at least 2"]);
    assert_refused(ramp(9).folds(&StratifiedKFold::new(3)), Setting, &["needs classes"]);
    assert_refused(ramp(9).folds(&GroupKFold::new(3)), Setting, &["with_groups"]);
    assert_refused(ramp(9).folds(&PredefinedFolds), Setting, &["with_folds"]);
    assert_refused(ramp(9).folds(&TimeSeriesSplit::new(3).gap(5)), Shape, &["gap of 5"]);
    assert_refused(ramp(9).split(Holdout::new(f64::NAN)), Setting, &["NaN"]);
    assert_refused(ramp(1).split(Holdout::new(0.5)), Shape, &["one side empty"]);
    assert_refused(
        ramp(4).with_groups([0, 1, 1, 2])?.folds(&ContiguousKFold::new(2)),
        Setting,
        &["group"],
    );
    assert_refused(Fold::new(4, vec![0, 1], vec![1, 2]), Setting, &["row 1"]);
    assert_refused(ramp(9).folds(&vec![Fold::testing(4, vec![0])?]), Shape, &["4 rows", "has 9"]);
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn k_folds_are_even_in_size_and_in_every_class(y in prop::collection::vec(0..4_u8, 6..60), k in 2..6_usize, seed: u64) {
        let folds = labelled(y.clone()).folds(&KFold::new(k).seed(seed))?;
        prop_assert!(folds.len() == k && Fold::partition(&folds));
        let all: Vec<usize> = (0..y.len()).collect();
        for fold in &folds {
            prop_assert!(fold.test().len() - y.len() / k <= 1);
            prop_assert!((0..4).all(|c| count(&y, fold.test(), c) - count(&y, &all, c) / k <= 1));
        }
    }

    #[test]
    fn no_group_is_ever_on_both_sides(rows in prop::collection::vec((0..3_u8, 0..12_u8), 30..80), seed: u64) {
        let (y, groups): (Vec<u8>, Vec<u8>) = rows.into_iter().unzip();
        let data = labelled(y).with_groups(&groups)?;
        let k_folds = data.folds(&KFold::new(4).seed(seed))?;
        prop_assert!(k_folds.len() == 4 && Fold::partition(&k_folds));
        for fold in [k_folds, data.folds(&Holdout::new(0.3).seed(seed))?, data.folds(&LeaveOneOut)?].concat() {
            prop_assert!(fold.train().iter().all(|&a| fold.test().iter().all(|&b| groups[a] != groups[b])));
        }
    }

    #[test]
    fn a_hold_out_has_its_exact_size_whatever_the_classes(y in prop::collection::vec(0..20_u8, 10..60), percent in 5..85_usize) {
        let test = labelled(y.clone()).split(Holdout::new(percent as f64 / 100.0))?.1;
        prop_assert_eq!(test.n_rows(), (y.len() * percent).div_ceil(100));
    }
}

#[test]
fn default_folds_of_very_many_rows_keep_copies_together_and_go_forward() -> Result<()> {
    const N_ROWS: usize = 1_100_000;
    let dataset = |feature: fn(usize) -> usize| {
        let x =
            ndarray::Array2::from_shape_fn((N_ROWS, 1), |(row, _)| (feature(row) as f64).sqrt());
        Dataset::new(x, Vec::from_iter((0..N_ROWS).map(|row| feature(row) as f64)))
    };
    let is_a_fifth = |fold: &Fold| fold.test().len().abs_diff(N_ROWS / 5) < 3000;
    let pairs = dataset(|row| row / 2)?;
    let folds = pairs.folds(&DefaultFolds)?;
    assert!(Fold::partition(&folds) && folds.iter().all(is_a_fifth));
    assert!(folds[0].test().chunks(2).all(|pair| pair[0] / 2 == pair[1] / 2));
    // A few kinds of row repeat by nature, and one very common row cannot stay on one side.
    for feature in [|row| row % 7, |row| row % 2 * row] {
        assert!(dataset(feature)?.folds(&DefaultFolds)?.iter().all(is_a_fifth));
    }
    let times = Vec::from_iter((0..N_ROWS).map(|row| (row / 1000) as f64));
    for fold in pairs.with_times(times)?.folds(&DefaultFolds)? {
        let first = fold.test()[0];
        assert!(first % 1000 == 0 && fold.train() == Vec::from_iter(0..first));
        assert!(fold.test().len().abs_diff(N_ROWS / 6) < 3000);
    }
    Ok(())
}
