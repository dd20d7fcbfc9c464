use fitwright_core::{PipelineModel, Schema};
use fitwright_onnx::ToOnnx;
use fitwright_preprocess::MissingMarkers;
use fitwright_preprocess::prelude::*;
use fitwright_tree::prelude::*;

use crate::heights;

#[track_caller]
fn assert_refused(model: &impl Predict, name: &str) {
    let error = model.to_onnx().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert!(error.to_string().contains(name), "{error}");
}

/// A wrapper that changes predictions, and offers no view.
#[derive(Clone)]
struct Doubled(TreeModel<Regression>);

impl Predict for Doubled {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.0.schema()
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(self.0.compute(x)?.iter().map(|value| 2.0 * value).collect())
    }
}

#[test]
fn an_unknown_wrapper_is_not_skipped_and_the_old_file_stays() -> Result<()> {
    let data = heights()?;
    let doubled = Doubled(TreeRegressor::new().fit(&data)?);
    let model = PipelineModel::new(Imputer::mean().fit(&data)?, doubled);
    assert_refused(&model, "`Doubled`");

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.onnx");
    std::fs::write(&path, "old")?;
    assert!(model.save_onnx(&path).is_err());
    assert_eq!(std::fs::read_to_string(path)?, "old");
    Ok(())
}

#[test]
fn closures_are_refused() -> Result<()> {
    let (data, tree) = (heights()?, TreeRegressor::new);
    let halved = PerColumn::new().on("girth", MapValues::new("half", |girth| girth / 2.0));
    assert_refused(&halved.then(tree()).fit(&data)?, "`half`");
    let negated = TransformedTarget::with_closures(|y| -y, |y| -y, tree());
    assert_refused(&negated.fit(&data)?, "closure");
    Ok(())
}

#[test]
fn trees_after_a_logarithm_are_refused() -> Result<()> {
    let steps = PerColumn::new().on("girth", Function::Log).then(StandardScaler::new());
    assert_refused(&steps.then(TreeRegressor::new()).fit(&heights()?)?, "`log`");
    Ok(())
}

#[test]
fn stages_that_would_be_matched_by_name_are_refused() -> Result<()> {
    let data = heights()?;
    let (imputer, tree) = (Imputer::mean().fit(&data)?, TreeRegressor::new());
    let reordered = Dataset::new(data.features().take_columns(&[2, 1, 0])?, data.y().to_vec())?;
    assert_refused(&PipelineModel::new(imputer.clone(), tree.fit(&reordered)?), "`plot`");
    let more_levels = Ordinal::new().order("species", ["ash", "oak", "elm"]).then(tree);
    assert_refused(&PipelineModel::new(imputer, more_levels.fit(&data)?), "`species`");
    Ok(())
}

#[test]
fn markers_after_another_step_are_refused() -> Result<()> {
    let data = heights()?;
    let markers = MissingMarkers::new(data.schema().clone(), ["oak"]);
    let marked = PipelineModel::new(markers, TreeRegressor::new().fit(&data)?);
    assert_refused(&PipelineModel::new(Imputer::mean().fit(&data)?, marked), "`MissingMarkers`");
    Ok(())
}
