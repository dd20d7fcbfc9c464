//! Writes the results of `cargo xtask peers` into the manual.

mod results;
mod tables;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use results::{Growth, Results, Workload};
use serde::de::DeserializeOwned;

const PAGE: &str = "docs/performance.md";
const SWEEP: &str = "docs/sweep.md";

fn main() -> Result<()> {
    let folder = std::env::args().nth(1).unwrap_or_else(|| "target/peers".to_owned());
    let main: Results<Workload> = read(&folder, "main.json")?;
    let sweep: Results<Workload> = read(&folder, "sweep.json")?;
    let scale: Results<Growth> = read(&folder, "scale.json")?;

    let (names, ratios): (Vec<_>, Vec<_>) =
        main.workloads.iter().filter_map(|w| Some((&w.workload, w.ratio?))).unzip();
    let title = "Speed beside the fastest peer, at equal quality";
    fitwright_plot::ratios(title, "times as fast", &names, &ratios)?
        .save("docs/performance.svg")?;
    rewrite("README.md", "headline", &tables::headline(&main.workloads))?;

    let all = || main.workloads.iter().chain(&sweep.workloads);
    let imported = all().filter(|w| w.is_imported());
    rewrite("docs/serving.md", "imported", &tables::sweep(imported))?;
    let fitted: Vec<_> = main.workloads.iter().filter(|w| !w.is_imported()).collect();
    rewrite(PAGE, "main", &(tables::main(&fitted) + "\n" + &main.setting()))?;

    let (calls, work): (Vec<_>, Vec<_>) =
        sweep.workloads.iter().filter(|w| !w.is_imported()).partition(|w| w.times_calls);
    let counted: Vec<_> = all().filter(|w| !w.times_calls).collect();
    rewrite(PAGE, "short", &tables::short(&counted))?;
    rewrite(PAGE, "avx2", &without_avx512(&folder, &main)?)?;
    rewrite(PAGE, "wrappers", &tables::wrappers(&sweep.workloads))?;
    rewrite(PAGE, "scale", &tables::scale(&scale.workloads, scale.threads as f64))?;
    rewrite(SWEEP, "sweep", &(tables::sweep(work) + "\n" + &sweep.setting()))?;
    rewrite(SWEEP, "calls", &tables::sweep(calls))
}

/// The section on AVX2, which only a machine with wider vectors needs.
fn without_avx512(folder: &str, main: &Results<Workload>) -> Result<String> {
    if !main.has_avx512() {
        return Ok(String::new());
    }
    let avx2: Results<Workload> = read(folder, "avx2.json")?;
    Ok(format!(
        "## Without AVX-512\n\nThe same machine, with our kernels held to AVX2. The peers still use \
         all that it has.\n\n{}",
        tables::sweep(&avx2.workloads)
    ))
}

fn read<W: DeserializeOwned>(folder: &str, name: &str) -> Result<Results<W>> {
    let path = Path::new(folder).join(name);
    Ok(serde_json::from_slice(&fs::read(&path).with_context(|| path.display().to_string())?)?)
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
