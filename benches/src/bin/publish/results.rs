//! The JSON that `cargo xtask peers` writes.

use std::collections::BTreeMap;

use serde::Deserialize;

/// The packages whose versions the pages give. glmnet has its version in its name.
const PEERS: [&str; 12] = [
    "adelie",
    "celer",
    "cyanure",
    "glum",
    "lightgbm",
    "lleaves",
    "numpy",
    "polars",
    "scikit-learn",
    "scikit-learn-intelex",
    "tl2cgen",
    "xgboost-cpu",
];

#[derive(Deserialize)]
pub(crate) struct Results<W> {
    machine: Machine,
    pub(crate) threads: usize,
    #[serde(default)]
    packages: BTreeMap<String, BTreeMap<String, String>>,
    pub(crate) workloads: Vec<W>,
}

#[derive(Deserialize)]
struct Machine {
    processor: String,
    vectors: String,
    rustc: String,
}

impl<W> Results<W> {
    pub(crate) fn has_avx512(&self) -> bool {
        self.machine.vectors == "AVX-512"
    }

    /// The hardware and the versions, in sentences.
    pub(crate) fn setting(&self) -> String {
        let (Machine { processor, vectors, rustc }, threads) = (&self.machine, self.threads);
        let mut text =
            format!("Taken on {threads} threads ({processor}, {vectors}), with {rustc}.\n");
        for (environment, packages) in &self.packages {
            let peers = packages.iter().filter(|(name, _)| PEERS.contains(&name.as_str()));
            let versions: Vec<_> =
                peers.map(|(name, version)| format!("{name} {version}")).collect();
            text += &format!("The {environment} environment has {}.\n", versions.join(", "));
        }
        text
    }
}

#[derive(Deserialize)]
pub(crate) struct Workload {
    pub(crate) workload: String,
    pub(crate) quality: String,
    pub(crate) rows: Vec<Row>,
    pub(crate) ratio: Option<f64>,
    pub(crate) must: f64,
    pub(crate) goal: Option<f64>,
    /// Whether the peers' time is mostly Python's cost for a call.
    pub(crate) times_calls: bool,
    /// Our time over that of a plain copy, where the work is bound by memory.
    pub(crate) copies: Option<f64>,
    pub(crate) overhead: Option<f64>,
    pub(crate) faults: Vec<String>,
}

impl Workload {
    /// Whether it predicts from another library's model. The page on serving has those figures.
    pub(crate) fn is_imported(&self) -> bool {
        self.workload.starts_with("imported")
    }

    pub(crate) fn row(&self, library: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.library == library)
    }

    pub(crate) fn fastest_peer(&self) -> Option<&Row> {
        let peers = self.rows.iter().filter(|row| !row.library.starts_with("ours"));
        peers.min_by(|a, b| a.timing.seconds.total_cmp(&b.timing.seconds))
    }
}

#[derive(Deserialize)]
pub(crate) struct Row {
    pub(crate) library: String,
    #[serde(flatten)]
    pub(crate) timing: Timing,
    pub(crate) quality: f64,
}

#[derive(Deserialize)]
pub(crate) struct Timing {
    pub(crate) seconds: f64,
    pub(crate) memory: Option<f64>,
}

#[derive(Deserialize)]
pub(crate) struct Growth {
    pub(crate) workload: String,
    pub(crate) usual: Timing,
    pub(crate) one_thread: Timing,
    pub(crate) more_rows: Option<Timing>,
    pub(crate) more_columns: Option<Timing>,
}
