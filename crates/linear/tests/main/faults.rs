//! What a default fit must get right without being asked.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::view::View;
use fitwright_core::{FromPart, Random, Registry};
use fitwright_linear::prelude::*;
use fitwright_metrics::prelude::*;
use fitwright_preprocess::prelude::*;
use ndarray::Array2;

use crate::common::*;

fn noise(n_rows: usize, n_columns: usize) -> Result<Dataset<'static, Regression>> {
    let mut random = Random::new(0, 0);
    let x = Array2::from_shape_simple_fn((n_rows, n_columns), || random.normal());
    let y: Vec<f64> = x.column(0).iter().map(|x| x + random.normal()).collect();
    Dataset::new(x, y)
}

#[test]
fn the_lassos_grid_goes_on_to_where_rare_levels_enter() -> Result<()> {
    for slope in [30.0, 3000.0] {
        let mut random = Random::new(1, 0);
        let effects: Vec<f64> = (0..100).map(|_| random.normal()).collect();
        let x: Vec<[f64; 2]> =
            (0..1600).map(|row| [f64::from(row % 100), random.normal()]).collect();
        let y: Vec<f64> = x
            .iter()
            .map(|row| effects[row[0] as usize] + slope * row[1] + random.normal())
            .collect();
        let (train, test) = Dataset::new(&x, y)?.with_categories([0])?.split(Holdout::new(0.25))?;
        let error = |lasso: LassoCv| OneHot::new().then(lasso).fit(&train)?.score(&test, Rmse);
        // The noise has a deviation of 1, and with the levels' effects left in it, of 1.4.
        assert!(error(LassoCv::new())? < 1.15);
        assert!(error(LassoCv::new().eps(1e-3))? > 1.25);
    }
    Ok(())
}

#[test]
fn a_grid_with_nothing_to_gain_beyond_its_end_stays_as_it_is() -> Result<()> {
    for data in [fitwright_datasets::diabetes(), noise(3000, 5)?, noise(30, 200)?] {
        assert_eq!(LassoCv::new().fit(&data)?.curve().len(), 100);
    }
    Ok(())
}

#[test]
fn a_ridge_cv_file_is_in_proportion_to_its_ridge() -> Result<()> {
    let model = RidgeCv::new().fit(&noise(40, 2000)?)?;
    let size = |part| serde_json::to_vec(&part).unwrap().len();
    assert!(size(model.to_part()?) < 3 * size(model.model().to_part()?));
    let loaded = LinearCvModel::from_part(&model.to_part()?, &Registry::new())?;
    assert_eq!((loaded.model(), loaded.results()), (model.model(), model.results()));
    let simpler = model.one_standard_error_alpha();
    assert_eq!(loaded.path().model_at(simpler)?, model.path().model_at(simpler)?);

    let small = RidgeCv::new().fit(&fitwright_datasets::diabetes())?;
    let loaded = LinearCvModel::from_part(&small.to_part()?, &Registry::new())?;
    assert!(loaded.path().models().eq(small.path().models()));
    Ok(())
}

#[test]
fn ridge_cv_reports_and_stops_inside_a_decomposition_and_a_pass() -> Result<()> {
    let cases = [
        ("decompositions", RidgeCv::new(), noise(800, 600)?),
        ("rows", RidgeCv::new().folds(LeaveOneOut), noise(2000, 3)?),
    ];
    for (stage, search, data) in cases {
        let finished_folds = AtomicUsize::new(0);
        let stop = |progress: &Progress| {
            finished_folds.fetch_max(
                progress.done * usize::from(progress.stage == "folds"),
                Ordering::Relaxed,
            );
            if progress.stage == stage { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let error = search.fit_with(&data, &Context::observed_by(&stop)).unwrap_err();
        assert_eq!((error.kind(), finished_folds.into_inner()), (ErrorKind::Cancelled, 0));
    }
    Ok(())
}

#[test]
fn every_model_keeps_the_weighted_means_of_its_training_columns() -> Result<()> {
    let x = [[1.0, 10.0], [2.0, 0.0], [4.0, 30.0], [8.0, 20.0], [100.0, 100.0]];
    let data =
        Dataset::new(&x, [1.0, 3.0, 2.0, 7.0, 0.0])?.with_weights([1.0, 2.0, 1.0, 1.0, 0.0])?;
    let chosen = LassoCv::new().folds(LeaveOneOut).fit(&data)?;
    let on_path = chosen.path().models().next().unwrap();
    for model in [
        Ols::new().fit_intercept(false).fit(&data)?,
        Ridge::new().fit(&data)?,
        chosen.model().clone(),
        on_path,
    ] {
        let View::Linear(linear) = model.view() else { panic!("not linear") };
        assert_relative(linear.means.unwrap(), &[3.4, 12.0], 1e-14);
    }
    Ok(())
}

#[test]
fn folds_go_forward_where_rows_have_times() -> Result<()> {
    let data = noise(60, 3)?.with_times((0..60).rev().map(f64::from).collect::<Vec<_>>())?;
    let folds = data.folds(&DefaultFolds)?;
    assert!(folds.iter().all(|fold| fold.train().iter().min() > fold.test().iter().max()));
    let separate = cross_validate(&Ridge::new().alpha(2.0), &data, DefaultFolds, Mse)?;
    let together = RidgeCv::new().alphas([2.0]).fit(&data)?;
    assert_relative(&together.best().fold_errors, separate.test().values(), 1e-10);
    Ok(())
}

#[test]
fn an_offset_is_taken_from_the_target_and_an_exposure_is_refused() -> Result<()> {
    let plain = noise(50, 2)?;
    let offsets: Vec<f64> = (0..50).map(|row| f64::from(row % 7)).collect();
    let shifted: Vec<f64> = plain.y().iter().zip(&offsets).map(|(y, offset)| y + offset).collect();
    let data = plain.with_targets(shifted)?.with_offsets(&offsets)?;
    for estimator in [
        Ols::new().boxed(),
        Ridge::new().boxed(),
        Lasso::new().alpha(0.1).boxed(),
        RidgeCv::new().boxed(),
    ] {
        let (with, without) = (estimator.fit(&data)?, estimator.fit(&plain)?);
        assert_relative(&[with.score(&data, Mse)?], &[without.score(&plain, Mse)?], 1e-9);
        let error = estimator.fit(&plain.clone().with_exposure([2.0; 50])?).unwrap_err();
        assert!(error.to_string().contains("needs a log link"));
    }
    Ok(())
}
