//! An estimator from another crate, which one registration brings to every tool.

use fitwright::Info;
use fitwright::core::view::{Linear, View};
use fitwright::core::{Needs, Part, Persist, Registry, Schema, ensure, settings};
use fitwright::experiment::ExperimentOptions;
use fitwright::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{assert_close, assert_refused, twelve_rows};

/// Adds up the slopes that each column would get alone.
#[derive(Default)]
struct Marginal {
    shrinkage: f64,
}

settings! {
    impl Marginal as "marginal", "The sum of simple regressions" {
        /// The share that is taken off each slope.
        shrinkage: f64 => shrinkage;
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct MarginalModel {
    schema: Schema,
    slopes: Vec<f64>,
    means: Vec<f64>,
    intercept: f64,
}

impl Fit<Regression> for Marginal {
    type Model = MarginalModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, _: &Context<'_>) -> Result<MarginalModel> {
        ensure!(data.weights().is_none(), Unsupported, "Marginal takes no weights");
        let (x, y) = (data.features().to_array()?, ndarray::aview1(data.y()));
        let means = x.mean_axis(ndarray::Axis(0)).unwrap();
        let centred = x - &means;
        let slopes =
            centred.columns().into_iter().map(|x| (1.0 - self.shrinkage) * x.dot(&y) / x.dot(&x));
        let slopes: ndarray::Array1<f64> = slopes.collect();
        let intercept = y.mean().unwrap() - slopes.dot(&means);
        Ok(MarginalModel {
            schema: data.schema().clone(),
            slopes: slopes.to_vec(),
            means: means.to_vec(),
            intercept,
        })
    }

    fn needs(&self) -> Needs {
        Needs::NUMBERS
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl Predict for MarginalModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok((x.to_array()?.dot(&ndarray::aview1(&self.slopes)) + self.intercept).to_vec())
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }

    fn view(&self) -> View<'_> {
        View::Linear(Linear::new(&self.slopes, self.intercept).with_means(&self.means[..]))
    }
}

impl Persist for MarginalModel {
    const KIND: &'static str = "marginal";

    fn validate(&self) -> Result<()> {
        let sizes = [self.slopes.len(), self.means.len()];
        ensure!(sizes == [self.schema.n_columns(); 2], Format, "its sizes disagree");
        Ok(())
    }
}

#[test]
fn one_registration_reaches_specs_experiments_loading_shap_and_onnx() -> Result<()> {
    let registry: Registry = fitwright::registry().regressor::<Marginal>();
    let (table, folder) = (twelve_rows(11.0), tempfile::tempdir()?);
    let (path, cx) = (folder.path().join("model.fw"), Context::new());
    let options = ExperimentOptions::new("y").features(["a"]).test_size(0.0);

    let search = Spec::new("grid-search")
        .with("estimator", "marginal")
        .with("grid", [["shrinkage", "0.5,0"]]);
    options.fit(&table, &search, &registry, &cx)?.save(&path)?;
    assert_refused(
        options.fit(&table, &Spec::new("marginal").with("x", 1), &registry, &cx),
        &["it has shrinkage"],
    );

    assert_refused(AnyRegressor::load(&path), &["marginal"]);
    let model: AnyRegressor = registry.load(&path)?;
    assert!(Info::of(&model).to_string().contains("estimator=marginal"));

    // On one column and with no shrinkage, it is least squares.
    let rows = table.select(["a", "y"])?.regression("y")?;
    let ols = Ols::new().fit(&rows)?;
    assert_close(&model.predict(&table)?.to_vec(), &ols.predict(&table)?.to_vec(), 1e-12);
    let due: Vec<f64> = crate::A.iter().map(|a| ols.coefficients()[0] * (a - 5.5)).collect();
    assert_close(
        &shap_values(&model, &table)?.values().iter().copied().collect::<Vec<_>>(),
        &due,
        1e-12,
    );

    let slope = model.find::<MarginalModel>().unwrap().slopes[0].to_le_bytes();
    assert!(model.to_onnx()?.windows(8).any(|bytes| bytes == slope));
    Ok(())
}
