//! Our side of `peers/families/preprocess.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_core::prelude::*;
use fitwright_preprocess::prelude::*;

fn main() -> Result<()> {
    serve(&[("step", step)])
}

fn step(run: &Run) -> Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<f64>("y")?);
    let (step, encodes) = match run.setting::<String>("step")?.as_str() {
        "standard" => (StandardScaler::new().boxed(), false),
        "min_max" => (MinMaxScaler::new().boxed(), false),
        "max_abs" => (MaxAbsScaler::new().boxed(), false),
        "robust" => (RobustScaler::new().boxed(), false),
        "mean" => (Imputer::mean().boxed(), false),
        "median" => (Imputer::median().boxed(), false),
        "polynomial" => (Polynomial::new(2).boxed(), false),
        "log1p" => (Function::Log1p.boxed(), false),
        "one_hot" => (OneHot::new().boxed(), true),
        "ordinal" => (Ordinal::new().boxed(), true),
        "target" => (TargetEncoder::new().boxed(), true),
        other => anyhow::bail!("there is no step `{other}`"),
    };
    // Finding the levels is part of the work, as it is for the peer.
    let categories = 0..if encodes { x.ncols() } else { 0 };
    let (fitted, _) = run.time(|| {
        let data = Dataset::new(&x, &y)?.with_categories(categories.clone())?;
        step.fit_transform(&data, &Context::new())
    })?;
    run.write("first", &fitted.transform(x.slice(ndarray::s![..100, ..]))?.to_array()?)
}
