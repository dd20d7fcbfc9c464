//! Our side of `peers/families/serve.py`.

use anyhow::Context;
use fitwright_benches::{Result, Run, serve};
use fitwright_core::view::{ModelRef, View};
use fitwright_import::Imported;
use fitwright_import::prelude::*;

fn main() -> Result<()> {
    serve(&[("batch", batch), ("one", one)])
}

fn imported(run: &Run) -> Result<Imported> {
    Ok(Import::new().from_bytes(&run.vector::<u8>("model")?.to_vec())?)
}

fn batch(run: &Run) -> Result<()> {
    let x = run.matrix::<f64>("x")?;
    match imported(run)? {
        Imported::Regressor(model) => run.write("predicted", &run.time(|| model.predict(&x))?),
        Imported::Classifier(model) => {
            run.write("predicted", run.time(|| model.predict_proba(&x))?.column(1))
        }
    }
}

/// As the peers are called: a row of numbers in, and a prediction or probability out.
fn one(run: &Run) -> Result<()> {
    let x = run.matrix::<f64>("x")?;
    let rows = x.as_slice().context("the rows are not contiguous")?.chunks(x.ncols());
    let predicted: Vec<f64> = match imported(run)? {
        Imported::Regressor(model) => {
            run.time(|| rows.clone().map(|row| model.predict_one(row)).collect())?
        }
        Imported::Classifier(model) => {
            let View::Trees { ensemble, link } = ModelRef::new(&model).view() else {
                anyhow::bail!("the model is not trees")
            };
            let probability = |row| ensemble.with_outputs(row, |score| link.prediction(score[0]));
            run.time(|| rows.clone().map(probability).collect())?
        }
    };
    run.write("predicted", &predicted)
}
