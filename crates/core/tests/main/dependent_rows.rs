//! Splits of rows that have times, copies or uneven groups.

use fitwright_core::ndarray::{Array2, ShapeBuilder};
use fitwright_core::prelude::*;
use fitwright_core::split::Fold;
use fitwright_core::{Random, sprs};

use crate::assert_refused;
use crate::toys::ramp;

fn noise(n_rows: usize, n_columns: usize) -> Dataset<'static, Classification<bool>> {
    let mut random = Random::new(1, 0);
    let x = Array2::from_shape_simple_fn((n_rows, n_columns).f(), || random.normal());
    Dataset::new(x, (0..n_rows).map(|row| row % 4 == 0).collect::<Vec<_>>()).unwrap()
}

fn divides(fold: &Fold, ids: &[usize]) -> bool {
    let tested: Vec<usize> = fold.test().iter().map(|&row| ids[row]).collect();
    fold.train().iter().any(|&row| tested.contains(&ids[row]))
}

#[test]
fn rows_with_times_are_tested_after_their_past() -> Result<()> {
    // Three rows a day, in no order.
    let times: Vec<f64> = (0..120).map(|row| f64::from(row * 7 % 40)).collect();
    let data = ramp(120).with_times(&times)?;
    let mut folds = data.folds(&DefaultFolds)?;
    assert_eq!(folds.len(), 5);
    folds.extend(data.folds(&Holdout::new(0.26))?);
    assert_eq!(folds[5].test().len(), 33);
    folds.extend(data.folds(&TimeSeriesSplit::new(6))?);
    for fold in folds {
        let start = fold.test().iter().map(|&row| times[row]).fold(f64::MAX, f64::min);
        assert_eq!(fold.train(), (0..120).filter(|&row| times[row] < start).collect::<Vec<_>>());
    }
    let (train, test) = data.split(Holdout::new(0.25))?;
    assert_eq!(train.split(Holdout::new(0.03))?.1.rows().times, Some(&[29.0; 3][..]));
    assert!(test.rows().times.unwrap().iter().all(|&time| time >= 30.0));
    assert!(Fold::partition(&data.rows().without_times().default_folds(5, 0)?));
    Ok(())
}

#[test]
fn few_times_give_few_folds() -> Result<()> {
    let over = |n: usize| ramp(12).with_times((0..12).map(|r| (r % n) as f64).collect::<Vec<_>>());
    assert_eq!(over(3)?.folds(&DefaultFolds)?.len(), 2);
    assert_eq!(over(2)?.folds(&DefaultFolds)?.len(), 1);
    assert_eq!(over(1)?.folds(&DefaultFolds)?, ramp(12).folds(&DefaultFolds)?);
    assert_refused(over(3)?.folds(&KFold::new(3)), ErrorKind::Shape, &["2 steps in time"]);
    assert_refused(over(6)?.folds(&KFold::new(2).repeats(2)), ErrorKind::Setting, &["times"]);
    assert_refused(ramp(2).with_times([0.0, f64::NAN]), ErrorKind::Data, &["row 1"]);
    Ok(())
}

#[test]
fn groups_with_times_stay_whole_and_go_forward() -> Result<()> {
    let data = ramp(8).with_groups([0, 0, 1, 1, 2, 2, 3, 3])?;
    let data = data.with_times([0.0, 7.0, 5.0, 6.0, 1.0, 2.0, 3.0, 5.0])?;
    assert_eq!(data.folds(&Holdout::new(0.5))?[0].test(), [2, 3, 6, 7]);
    Ok(())
}

#[test]
fn copies_stay_on_one_side_and_sizes_hold() -> Result<()> {
    for (n_columns, n_copies) in [(2, 3), (30, 3), (2, 400), (30, 400)] {
        let ids: Vec<usize> = (0..200).chain((0..n_copies).map(|copy| copy % 200)).collect();
        let dense = noise(200, n_columns).take_rows(&ids)?;
        let sparse = sprs::CsMat::csr_from_dense(dense.features().to_array()?.view(), 0.0);
        for data in [Dataset::new(&sparse, dense.targets())?, dense] {
            assert_eq!(data.rows().n_copies(), n_copies);
            for seed in 0..5 {
                let folds = data.folds(&KFold::new(4).seed(seed))?;
                assert!(Fold::partition(&folds));
                for fold in [folds, data.folds(&Holdout::new(0.25).seed(seed))?].concat() {
                    assert!(!divides(&fold, &ids));
                    assert!(fold.test().len().abs_diff(ids.len() / 4) <= 3);
                }
            }
            assert_eq!(data.folds(&LeaveOneOut)?.len(), 200);
            let apart = data.splitting_copies().folds(&DefaultFolds)?;
            assert!(apart.iter().any(|fold| divides(fold, &ids)));
        }
    }
    Ok(())
}

#[test]
fn rows_that_repeat_by_nature_split_as_any_others() -> Result<()> {
    let mut random = Random::new(2, 0);
    for (n_levels, n_columns) in [(3, 2), (4, 4), (6, 5), (2, 14), (300, 1)] {
        let x = Array2::from_shape_simple_fn((1000, n_columns), || random.below(n_levels) as f64);
        let exact: Vec<bool> = x.column(0).iter().map(|&code| code % 2.0 == 0.0).collect();
        let noisy: Vec<bool> = (0..1000).map(|_| random.uniform() < 0.3).collect();
        for y in [exact, noisy] {
            let data = Dataset::new(&x, y)?;
            assert_eq!(data.rows().n_copies(), 0, "{n_columns} columns of {n_levels} levels");
            assert_eq!(data.folds(&DefaultFolds)?, data.splitting_copies().folds(&DefaultFolds)?);
        }
    }
    Ok(())
}

fn of_sizes(sizes: &[usize]) -> Result<Dataset<'static, Regression>> {
    let ids: Vec<usize> = sizes.iter().enumerate().flat_map(|(id, &n)| vec![id; n]).collect();
    ramp(ids.len()).with_groups(ids)
}

#[test]
fn uneven_groups_give_the_sizes_nearest_to_those_asked() -> Result<()> {
    for (sizes, nearest) in [(&[180, 20][..], 20), (&[50, 30, 20], 20), (&[40, 35, 15, 10], 25)] {
        for seed in 0..8 {
            let test = of_sizes(sizes)?.split(Holdout::new(0.24).seed(seed))?.1;
            assert_eq!(test.n_rows(), nearest, "{sizes:?}");
        }
    }
    Ok(())
}

#[test]
fn a_giant_group_leaves_enough_for_folds() -> Result<()> {
    for (small, n_folds) in [(vec![10; 2], 2), (vec![1; 50], 5)] {
        let (train, _) = of_sizes(&[vec![450], small].concat())?.split(Holdout::new(0.25))?;
        assert_eq!(train.folds(&DefaultFolds)?.len(), n_folds);
    }
    Ok(())
}

#[test]
fn the_positive_class_comes_second() -> Result<()> {
    let data = Dataset::new(vec![[0.0]; 3], ["bad", "good", "good"])?.with_positive("bad")?;
    assert_eq!((data.classes(), data.y()), (&["good", "bad"][..], &[1, 0, 0][..]));
    assert_eq!(data.targets(), ["bad", "good", "good"]);
    assert_refused(data.with_positive("ugly"), ErrorKind::Data, &["ugly"]);
    Ok(())
}

#[test]
fn dividing_in_place_gives_what_copying_gives() -> Result<()> {
    for (n_columns, is_shared) in [(1, false), (7, false), (7, true)] {
        let make =
            || noise(50, n_columns).with_weights((1..=50).map(f64::from).collect::<Vec<_>>());
        let data = make()?;
        let fold = data.folds(&Holdout::new(0.3))?.remove(0);
        let moved = if is_shared { data.clone() } else { make()? }.into_fold(&fold)?;
        let copied = data.take_fold(&fold)?;
        for (moved, copied) in [(moved.0, copied.0), (moved.1, copied.1)] {
            assert_eq!(moved.features().to_array()?, copied.features().to_array()?);
            assert_eq!((moved.y(), moved.weights()), (copied.y(), copied.weights()));
        }
    }
    Ok(())
}
