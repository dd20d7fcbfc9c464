//! The extension module `fitwright._fitwright`. It converts arguments and runs the library.
//!
//! Specs and descriptions cross as JSON, and arrays without a copy.

mod data;
mod entries;
mod errors;
mod experiment;
mod fit;
mod input;
mod measure;
mod member;
mod model;
mod output;
mod partitioned;
mod share;
mod threads;

use std::ffi::OsString;
use std::sync::LazyLock;

use fitwright::core::Registry;
use pyo3::prelude::*;

static REGISTRY: LazyLock<Registry> = LazyLock::new(fitwright::registry);

/// Runs the `fitwright` command, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| fitwright_cli::main(arguments))
}

#[pymodule]
fn _fitwright(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // A fork in the middle of another thread's first use would leave it locked for good.
    LazyLock::force(&REGISTRY);
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("UNIX_EPOCH_DAY", fitwright::core::FeatureKind::UNIX_EPOCH_DAY)?;
    module.add_class::<model::Model>()?;
    module.add_class::<experiment::Experiment>()?;
    module.add_class::<experiment::Run>()?;
    module.add_function(wrap_pyfunction!(experiment::experiment_options, module)?)?;
    module.add_class::<fit::FittedStep>()?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(entries::entries, module)?)?;
    module.add_function(wrap_pyfunction!(entries::needs, module)?)?;
    module.add_function(wrap_pyfunction!(fit::fit, module)?)?;
    module.add_function(wrap_pyfunction!(fit::fit_step, module)?)?;
    module.add_function(wrap_pyfunction!(fit::check_spreads, module)?)?;
    module.add_class::<share::TableSchema>()?;
    module.add_function(wrap_pyfunction!(partitioned::check_partitioned, module)?)?;
    module.add_function(wrap_pyfunction!(partitioned::fit_partitions, module)?)?;
    module.add_function(wrap_pyfunction!(partitioned::fit_step_partitions, module)?)?;
    module.add_function(wrap_pyfunction!(partitioned::score_partitions, module)?)?;
    module.add_function(wrap_pyfunction!(fit::folds, module)?)?;
    module.add_function(wrap_pyfunction!(measure::measure, module)?)
}
