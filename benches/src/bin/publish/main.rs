//! Writes the results of `cargo xtask peers` into the manual: whichever of the main table, the
//! sweep and the growth with size have been run.

mod results;
mod tables;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use results::{Growth, Results, Workload};
use serde::de::DeserializeOwned;

const PAGE: &str = "docs/performance.md";

fn main() -> Result<()> {
    let folder = std::env::args().nth(1).unwrap_or_else(|| "target/peers".to_owned());
    if let Some(main) = read::<Workload>(&folder, "main.json")? {
        let (names, ratios): (Vec<_>, Vec<_>) =
            main.workloads.iter().filter_map(|w| Some((&w.workload, w.ratio?))).unzip();
        let title = "Speed beside the fastest peer, at equal quality";
        fitwright_plot::ratios(title, "times as fast", &names, &ratios)?
            .save("docs/performance.svg")?;
        rewrite(PAGE, "main", &(tables::main(&main.workloads) + "\n" + &main.setting()))?;
        rewrite("README.md", "headline", &tables::headline(&main.workloads))?;
    }
    if let Some(sweep) = read::<Workload>(&folder, "sweep.json")? {
        rewrite(PAGE, "closest", &tables::closest(&sweep.workloads))?;
        rewrite(PAGE, "wrappers", &tables::wrappers(&sweep.workloads))?;
        rewrite(
            "docs/sweep.md",
            "sweep",
            &(tables::sweep(&sweep.workloads) + "\n" + &sweep.setting()),
        )?;
    }
    if let Some(scale) = read::<Growth>(&folder, "scale.json")? {
        rewrite(PAGE, "scale", &tables::scale(&scale.workloads))?;
    }
    Ok(())
}

fn read<W: DeserializeOwned>(folder: &str, name: &str) -> Result<Option<Results<W>>> {
    let path = Path::new(folder).join(name);
    if !path.exists() {
        eprintln!("there is no {}, so its figures stay as they are", path.display());
        return Ok(None);
    }
    Ok(Some(serde_json::from_slice(&fs::read(path)?)?))
}

/// Replaces what stands between a section's two marks.
fn rewrite(page: &str, section: &str, text: &str) -> Result<()> {
    let (start, end) = (format!("<!-- {section} -->"), format!("<!-- end of {section} -->"));
    let old = fs::read_to_string(page).with_context(|| page.to_owned())?;
    let parts =
        old.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)));
    let (before, after) = parts.with_context(|| format!("{page} lacks {start} or {end}"))?;
    Ok(fs::write(page, format!("{before}{start}\n\n{text}\n{end}{after}"))?)
}
