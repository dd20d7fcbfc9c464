//! Our side of `peers/families/preprocess.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_preprocess::prelude::*;
use ndarray_npy::ReadableElement;
use rayon::prelude::*;

fn main() -> Result<()> {
    serve(&[("step", step)])
}

/// The input into new memory on all threads, which no step can beat.
fn copy<F: ReadableElement + Copy + Default + Send + Sync>(run: &Run) -> Result<()> {
    const PIECE: usize = 1 << 16;
    let (cells, _) = run.matrix::<F>("x")?.into_raw_vec_and_offset();
    run.time(|| {
        let mut copied = vec![F::default(); cells.len()];
        fitwright_kernel::prefer_huge_pages(&mut copied);
        let pieces = copied.par_chunks_mut(PIECE).zip(cells.par_chunks(PIECE));
        pieces.for_each(|(to, from)| to.copy_from_slice(from));
        Ok(copied)
    })?;
    Ok(())
}

fn step(run: &Run) -> Result<()> {
    let form: String = run.setting("form")?;
    if run.setting::<Option<bool>>("copy")?.is_some() {
        return if form == "f32" { copy::<f32>(run) } else { copy::<f64>(run) };
    }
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
