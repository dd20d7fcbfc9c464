//! Pipelines, cross-validation, searches, stacks, networks and model files.

use fitwright::core::{FromPart, Part, Pipeline};
use fitwright::metrics::rmse;
use fitwright::ndarray::{Array1, Array2};
use fitwright::prelude::*;
use fitwright::preprocess::ScalerModel;
use fitwright_benches::Run;

use crate::time_either;

const FOLDS: usize = 5;

fn inputs(run: &Run) -> anyhow::Result<(Array2<f64>, Array1<f64>)> {
    Ok((run.matrix("x")?, run.vector("y")?))
}

fn scaled_ridge(alpha: f64) -> Pipeline<StandardScaler, Ridge> {
    StandardScaler::new().then(Ridge::new().alpha(alpha))
}

/// What [`scaled_ridge`] fits, step by step.
struct ByHand(ScalerModel, LinearModel);

impl ByHand {
    fn fit(data: &Dataset<'_, Regression>, alpha: f64) -> Result<Self> {
        let scaler = StandardScaler::new().fit(data)?;
        let scaled = Dataset::new(scaler.transform(data)?, data.y())?;
        Ok(Self(scaler, Ridge::new().alpha(alpha).fit(&scaled)?))
    }

    fn predict(&self, x: &Features<'_>) -> Result<Array1<f64>> {
        self.1.predict(self.0.transform(x)?)
    }

    fn cross_validate(data: &Dataset<'_, Regression>, alpha: f64) -> Result<f64> {
        let mut total = 0.0;
        for fold in data.folds(&ContiguousKFold::new(FOLDS))? {
            let (train, test) = data.take_fold(&fold)?;
            total += rmse(test.y(), Self::fit(&train, alpha)?.predict(test.features())?)?;
        }
        Ok(total / FOLDS as f64)
    }
}

pub(crate) fn pipeline(run: &Run) -> anyhow::Result<()> {
    let (x, y) = inputs(run)?;
    let predicted = time_either(
        run,
        || scaled_ridge(1.0).fit(&Dataset::new(&x, &y)?)?.predict(&x),
        || ByHand::fit(&Dataset::new(&x, &y)?, 1.0)?.predict(&x.view().into()),
    )?;
    run.write("rmse", &[rmse(&y, predicted)?])
}

/// Through a box, as a program that has loaded a model file would.
pub(crate) fn one_row(run: &Run) -> anyhow::Result<()> {
    let (x, y) = inputs(run)?;
    let data = Dataset::new(&x, &y)?;
    let (model, steps) = (scaled_ridge(1.0).boxed().fit(&data)?, ByHand::fit(&data, 1.0)?);
    let rows: Vec<Vec<f64>> = x.outer_iter().map(|row| row.to_vec()).collect();
    let predicted: Vec<f64> = time_either(
        run,
        || rows.iter().map(|row| model.predict_one(row)).collect(),
        || rows.iter().map(|row| Ok(steps.predict(&Features::from_row(row))?[0])).collect(),
    )?;
    run.write("rmse", &[rmse(&y, predicted)?])
}

pub(crate) fn cross_validation(run: &Run) -> anyhow::Result<()> {
    let (x, y) = inputs(run)?;
    let folds = ContiguousKFold::new(FOLDS);
    let score = time_either(
        run,
        || Ok(cross_validate(&scaled_ridge(1.0), &Dataset::new(&x, &y)?, folds, Rmse)?.mean()),
        || ByHand::cross_validate(&Dataset::new(&x, &y)?, 1.0),
    )?;
    run.write("rmse", &[score])
}

pub(crate) fn search(run: &Run) -> anyhow::Result<()> {
    let ((x, y), alphas) = (inputs(run)?, run.setting::<Vec<f64>>("alphas")?);
    let search = GridSearch::new(alphas.clone(), scaled_ridge);
    let search = search.folds(ContiguousKFold::new(FOLDS)).metric(Rmse);
    let predicted = if run.setting("by_hand")? {
        let best = run.time(|| {
            let (data, mut best) = (Dataset::new(&x, &y)?, (f64::INFINITY, 0.0));
            for &alpha in &alphas {
                let score = ByHand::cross_validate(&data, alpha)?;
                best = if score < best.0 { (score, alpha) } else { best };
            }
            ByHand::fit(&data, best.1)
        })?;
        best.predict(&x.view().into())?
    } else {
        run.time(|| search.fit(&Dataset::new(&x, &y)?))?.predict(&x)?
    };
    run.write("rmse", &[rmse(&y, predicted)?])
}

/// Times a fit, and scores it on the test rows.
fn fit_and_test(run: &Run, estimator: &AnyEstimator<Regression>) -> anyhow::Result<()> {
    let (x, y) = (run.matrix::<f32>("x")?, run.vector::<f64>("target")?);
    test(run, &run.time(|| estimator.fit(&Dataset::new(&x, &y)?))?)
}

fn test(run: &Run, model: &AnyRegressor) -> anyhow::Result<()> {
    let predicted = model.predict(run.matrix::<f32>("x_test")?)?;
    run.write("rmse", &[rmse(run.vector::<f64>("target_test")?, predicted)?])
}

pub(crate) fn stack(run: &Run) -> anyhow::Result<()> {
    let members = [Ridge::new().boxed(), TreeRegressor::new().max_depth(8).boxed()];
    fit_and_test(run, &Stack::new(members, Ols::new()).folds(ContiguousKFold::new(FOLDS)).boxed())
}

pub(crate) fn network(run: &Run) -> anyhow::Result<()> {
    fit_and_test(run, &MlpRegressor::new().epochs(run.setting::<usize>("epochs")?).boxed())
}

/// A forest to the bytes of a file and back.
pub(crate) fn model_file(run: &Run) -> anyhow::Result<()> {
    let data = Dataset::new(run.matrix::<f32>("x")?, run.vector::<f64>("target")?)?;
    let forest = ForestRegressor::new().max_features(5).fit(&data)?;
    let loaded = run.time(|| {
        let part = Part::from_bytes(&forest.to_part()?.to_bytes()?)?;
        AnyRegressor::from_part(&part, &fitwright::registry())
    })?;
    test(run, &loaded)
}
