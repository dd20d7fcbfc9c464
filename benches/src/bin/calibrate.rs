//! Our side of `peers/families/calibrate.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_calibrate::CalibratedModel;
use fitwright_calibrate::prelude::*;
use fitwright_logistic::prelude::*;
use fitwright_metrics::prelude::*;
use ndarray::s;

/// The rows on which the model inside is fitted, where that is not timed.
const FIRST_ROWS: usize = 500;

fn main() -> Result<()> {
    serve(&[("calibrate", calibrate), ("threshold", threshold)])
}

fn calibrate(run: &Run) -> Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<i32>("y")?);
    let (x_test, method) = (run.matrix::<f64>("x_test")?, run.setting("method")?);
    if run.setting("refit")? {
        let estimator = Calibrated::new(Logistic::new()).method(method);
        let model = run.time(|| estimator.fit(&Dataset::new(&x, &y)?))?;
        return run.write("predicted", &model.predict_proba(&x_test)?);
    }
    let rows = |from, to| Dataset::new(x.slice(s![from..to, ..]), y.slice(s![from..to]));
    let inner = Logistic::new().fit(&rows(0, FIRST_ROWS)?)?;
    let fit = || CalibratedModel::new(inner.clone(), method, &rows(FIRST_ROWS, y.len())?);
    let predicted = if run.setting::<String>("time")? == "predict" {
        let model = fit()?;
        run.time(|| model.predict_proba(&x_test))?
    } else {
        run.time(fit)?.predict_proba(&x_test)?
    };
    run.write("predicted", &predicted)
}

fn threshold(run: &Run) -> Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<i32>("y")?);
    let estimator = TunedThreshold::new(Logistic::new(), F1(Average::positive(1)));
    let model = run.time(|| estimator.fit(&Dataset::new(&x, &y)?))?;
    run.write("predicted", &model.predict(&run.matrix::<f64>("x_test")?)?)
}
