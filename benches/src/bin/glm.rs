//! Our side of `peers/families/glm.py`.

use fitwright_benches::{Result, Run, serve};
use fitwright_glm::prelude::*;

fn main() -> Result<()> {
    serve(&[("fit", fit)])
}

fn fit(run: &Run) -> Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<f64>("y")?);
    let (exposure, levels) = (run.vector::<f64>("exposure")?, run.setting::<Vec<usize>>("levels")?);
    let settings = Glm::new()
        .family(run.setting::<String>("family")?.parse()?)
        .alpha(run.setting("alpha")?)
        .l1_ratio(run.setting("l1_ratio")?);
    let portfolio = || {
        let rows = Dataset::new(&x, &y)?.with_exposure(&exposure)?;
        levels.iter().enumerate().try_fold(rows, |rows, (column, &count)| {
            rows.with_levels(column, (0..count).map(|level| level.to_string()))
        })
    };
    let model = run.time(|| settings.fit(&portfolio()?))?;
    run.write("means", &model.predict_rows(&portfolio()?)?)?;
    run.write("slopes", model.coefficients())
}
