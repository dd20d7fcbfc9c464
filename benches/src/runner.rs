//! Our side of a side-by-side run. `Run` in `peers/run.py` is the peers' side.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fitwright_core::{Features, SparseRows};
use ndarray::{Array1, Array2, ArrayD, AsArray, Dimension, Ix1, Ix2};
use ndarray_npy::{ReadableElement, WritableElement, read_npy, write_npy};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// Loads its inputs from the [`Run`], times the work, and writes what quality is judged from.
pub type Job = fn(&Run) -> Result<()>;

/// The `main` of a runner: does the job that the request on the command line names.
pub fn serve(jobs: &[(&str, Job)]) -> Result<()> {
    let request = std::env::args().nth(1).context("start this through `cargo xtask peers`")?;
    let run: Run = serde_json::from_str(&request)?;
    let job = jobs.iter().find(|(name, _)| *name == run.job);
    job.with_context(|| format!("this runner has no job `{}`", run.job))?.1(&run)
}

/// One workload's inputs and settings, its clock, and the place for its results.
#[derive(Debug, Deserialize)]
pub struct Run {
    job: String,
    inputs: PathBuf,
    outputs: PathBuf,
    settings: Map<String, Value>,
    repeats: usize,
    least_seconds: f64,
    most_seconds: f64,
}

impl Run {
    /// One of the workload's settings. Ask for an `Option` if it may be absent.
    pub fn setting<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value = self.settings.get(name).unwrap_or(&Value::Null);
        T::deserialize(value).with_context(|| format!("setting `{name}`"))
    }

    /// A two-dimensional input, in the layout that the recipe gave it.
    pub fn matrix<T: ReadableElement>(&self, name: &str) -> Result<Array2<T>> {
        Ok(self.array(name)?.into_dimensionality::<Ix2>()?)
    }

    /// A one-dimensional input.
    pub fn vector<T: ReadableElement>(&self, name: &str) -> Result<Array1<T>> {
        Ok(self.array(name)?.into_dimensionality::<Ix1>()?)
    }

    /// A matrix as the recipe stored it: sparse, `f32` or `f64`.
    pub fn features(&self, name: &str) -> Result<Features<'static>> {
        if self.inputs.join(format!("{name}_offsets.npy")).exists() {
            return Ok(self.sparse(name)?.into());
        }
        let single = self.matrix::<f32>(name).map(Features::from);
        single.or_else(|_| self.matrix::<f64>(name).map(Features::from))
    }

    /// An input that the recipe stored with `pack_sparse`.
    pub fn sparse(&self, name: &str) -> Result<SparseRows<'static>> {
        let integers = |part: &str| self.vector::<i32>(&format!("{name}_{part}"));
        let offsets: Vec<_> = integers("offsets")?.iter().map(|&at| at as usize).collect();
        let columns: Vec<_> = integers("columns")?.iter().map(|&at| at as u32).collect();
        let values = self.vector::<f64>(&format!("{name}_values"))?;
        Ok(SparseRows::new(integers("shape")?[1] as usize, offsets, columns, values)?)
    }

    fn array<T: ReadableElement>(&self, name: &str) -> Result<ArrayD<T>> {
        read_npy(self.inputs.join(format!("{name}.npy"))).with_context(|| format!("input `{name}`"))
    }

    /// Times `work` repeatedly and gives its last result. Memory is that of the first call.
    pub fn time<R>(&self, mut work: impl FnMut() -> fitwright_core::Result<R>) -> Result<R> {
        self.time_as_reported(|| {
            let start = Instant::now();
            let result = std::hint::black_box(work()?);
            Ok((start.elapsed().as_secs_f64(), result))
        })
    }

    /// [`time`](Self::time), for work that gives its own seconds beside its result.
    pub fn time_as_reported<R>(
        &self,
        mut work: impl FnMut() -> fitwright_core::Result<(f64, R)>,
    ) -> Result<R> {
        // Writing 5 sets Linux's high-water mark back to the present size.
        let before = fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| peak_bytes());
        let (mut seconds, mut memory) = (Vec::new(), None);
        let until = Instant::now() + Duration::from_secs_f64(self.least_seconds);
        loop {
            let (taken, result) = work()?;
            seconds.push(taken);
            if seconds.len() == 1 {
                memory = peak_bytes().zip(before).map(|(peak, before)| peak.saturating_sub(before));
            }
            let enough = seconds.len() >= self.repeats && Instant::now() >= until;
            if enough || seconds.iter().sum::<f64>() >= self.most_seconds {
                let timing = json!({ "seconds": seconds, "memory": memory });
                fs::write(self.outputs.join("timing.json"), timing.to_string())?;
                return Ok(result);
            }
        }
    }

    /// Hands an array or a slice to the workload's quality measure.
    pub fn write<'a, T: WritableElement + 'a, D: Dimension>(
        &self,
        name: &str,
        values: impl AsArray<'a, T, D>,
    ) -> Result<()> {
        Ok(write_npy(self.outputs.join(format!("{name}.npy")), &values.into())?)
    }
}

fn peak_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}
