//! Our side of `peers/families/preprocess.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_preprocess::prelude::*;

fn main() -> Result<()> {
    serve(&[("step", step)])
}

fn step(run: &Run) -> Result<()> {
    let form: String = run.setting("form")?;
    let x = run.features("x")?;
    let y = run.vector::<f64>(if form == "sparse" { "target" } else { "y" })?;
    let weights = (form == "weighted").then(|| run.vector::<f64>("weights")).transpose()?;
    let (step, encodes) = match run.setting::<String>("step")?.as_str() {
        "standard" => (StandardScaler::new().boxed(), false),
        "min_max" => (MinMaxScaler::new().boxed(), false),
        "max_abs" => (MaxAbsScaler::new().boxed(), false),
        "robust" => (RobustScaler::new().boxed(), false),
        "mean" => (Imputer::mean().boxed(), false),
        "median" => (Imputer::median().boxed(), false),
        "most_frequent" => (Imputer::most_frequent().boxed(), false),
        "polynomial" => (Polynomial::new(2).boxed(), false),
        "log1p" => (Function::Log1p.boxed(), false),
        "log" => (Function::Log.boxed(), false),
        "log10" => (Function::Log10.boxed(), false),
        "sqrt" => (Function::Sqrt.boxed(), false),
        "asinh" => (Function::Asinh.boxed(), false),
        "one_hot" => (OneHot::new().boxed(), true),
        "ordinal" => (Ordinal::new().boxed(), true),
        "target" => (TargetEncoder::new().boxed(), true),
        other => anyhow::bail!("there is no step `{other}`"),
    };
    // Finding the levels is part of the work, as it is for the peer.
    let categories = 0..if encodes { x.n_columns() } else { 0 };
    let fit = || {
        let mut data = Dataset::new(&x, &y)?.with_categories(categories.clone())?;
        if let Some(weights) = &weights {
            data = data.with_weights(weights)?;
        }
        step.fit_transform(&data, &Context::new())
    };
    let (fitted, _) = if form == "one-row" { fit()? } else { run.time(fit)? };
    if form == "one-row" {
        let row = x.take_rows(&[0])?;
        run.time(|| fitted.transform(&row))?;
    }
    run.write("first", &fitted.transform(x.take_rows(&Vec::from_iter(0..10))?)?.to_array()?)
}
