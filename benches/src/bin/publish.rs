//! Writes the results of `cargo xtask peers` into docs/performance.md, with a chart.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};
use serde::Deserialize;

const PAGE: &str = "docs/performance.md";
/// The packages whose versions the page gives.
const PEERS: [&str; 10] = [
    "adelie",
    "catboost",
    "celer",
    "cyanure",
    "lightgbm",
    "numpy",
    "polars",
    "scikit-learn",
    "scikit-learn-intelex",
    "xgboost-cpu",
];
const START: &str = "<!-- results -->\n";
const END: &str = "<!-- end of results -->";

#[derive(Deserialize)]
struct Results {
    machine: Machine,
    threads: usize,
    packages: BTreeMap<String, BTreeMap<String, String>>,
    workloads: Vec<Workload>,
}

#[derive(Deserialize)]
struct Machine {
    processor: String,
    rustc: String,
}

#[derive(Deserialize)]
struct Workload {
    workload: String,
    quality: String,
    rows: Vec<Row>,
    ratio: Option<f64>,
    must: Option<f64>,
    faults: Vec<String>,
}

#[derive(Deserialize)]
struct Row {
    library: String,
    seconds: f64,
    memory: Option<f64>,
    quality: f64,
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "target/peers/results.json".to_owned());
    let results: Results = serde_json::from_slice(&fs::read(&path).context(path)?)?;

    let (names, ratios): (Vec<_>, Vec<_>) =
        results.workloads.iter().filter_map(|w| Some((&w.workload, w.ratio?))).unzip();
    let title = "Speed beside the fastest peer, at equal quality";
    fitwright_plot::ratios(title, "times as fast", &names, &ratios)?
        .save("docs/performance.svg")?;

    let page = fs::read_to_string(PAGE).context(PAGE)?;
    let (before, rest) = page.split_once(START).context(START)?;
    let (_, after) = rest.split_once(END).context(END)?;
    Ok(fs::write(PAGE, format!("{before}{START}{}{END}{after}", markdown(&results)?))?)
}

fn markdown(results: &Results) -> Result<String> {
    let mut text =
        String::from("\n| Workload | Ratio | Target | Library | Seconds | MB | Quality |\n");
    text += "|---|---|---|---|--:|--:|---|\n";
    let times = |ratio: Option<f64>| ratio.map_or(String::new(), |ratio| format!("{ratio:.1}×"));
    for workload in &results.workloads {
        let target = [times(workload.must)].into_iter().chain(workload.faults.iter().cloned());
        let target = target.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
        let ratio = workload.ratio.map_or("none".to_owned(), |ratio| format!("**{ratio:.2}×**"));
        let mut first =
            Some((format!("`{}` | {ratio} | {target}", workload.workload), &*workload.quality));
        for Row { library, seconds, memory, quality } in &workload.rows {
            let (head, measure) = first.take().unwrap_or((" | | ".to_owned(), ""));
            let decimals = (2.0 - seconds.log10().floor()).max(0.0) as usize;
            let memory = memory.map_or(String::new(), |bytes| format!("{:.0}", bytes / 1e6));
            let quality = fitwright_core::text::rounded(*quality);
            writeln!(
                text,
                "| {head} | {library} | {seconds:.decimals$} | {memory} | {quality} {measure} |"
            )?;
        }
    }
    let Machine { processor, rustc } = &results.machine;
    writeln!(
        text,
        "\nEach workload is from one run, on {} threads of an {processor}, with {rustc}.",
        results.threads
    )?;
    for (environment, packages) in &results.packages {
        let versions: Vec<_> = packages
            .iter()
            .filter(|(name, _)| PEERS.contains(&name.as_str()))
            .map(|(name, version)| format!("{name} {version}"))
            .collect();
        writeln!(text, "The {environment} peers: {}.", versions.join(", "))?;
    }
    Ok(text + "\n")
}
