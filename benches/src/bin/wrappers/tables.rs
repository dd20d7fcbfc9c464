//! `Experiment` and the command, from a table to scores or predictions.

use std::process::Command;

use fitwright::core::ensure;
use fitwright::metrics::rmse;
use fitwright::prelude::*;
use fitwright_benches::Run;
use tempfile::TempDir;

use crate::by_hand::{self, ROUNDS, TARGET};
use crate::time_either;

/// A folder with the workload's CSV file, and the name of its model.
struct Job {
    folder: TempDir,
    model: String,
}

impl Job {
    fn new(run: &Run) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("input.csv"), run.vector::<u8>("text")?.to_vec())?;
        Ok(Self { folder, model: run.setting("model")? })
    }

    fn read(&self, name: &str) -> Result<Table> {
        Table::read_csv(self.folder.path().join(name))
    }

    /// Runs a line whose program is built beside this runner, and gives what it prints.
    fn execute(&self, line: &str) -> Result<Vec<u8>> {
        let mut words = line.split_whitespace();
        let program = std::env::current_exe()?.with_file_name(words.next().unwrap_or_default());
        let output = Command::new(program).args(words).current_dir(self.folder.path()).output()?;
        ensure!(output.status.success(), Other, "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    }

    fn fit_line(&self) -> String {
        let model = &self.model;
        let line = format!(
            "fitwright fit input.csv --target {TARGET} --split-column side --model {model}"
        );
        match model.as_str() {
            "ridge" => line,
            _ => format!(
                "{line} --set n_estimators={ROUNDS} --set learning_rate=0.1 --set max_leaves=31"
            ),
        }
    }
}

/// Least squares on a table of numbers, by the seconds that the experiment reports for its fit.
pub(crate) fn ols(run: &Run) -> anyhow::Result<()> {
    let (x, y) = (run.matrix::<f64>("x")?, run.vector::<f64>("y")?);
    let sides = (0..y.len()).map(|row| if row % 4 == 0 { "test" } else { "train" });
    let features = (x.columns().into_iter().enumerate())
        .map(|(at, values)| Column::from_numbers(format!("x{at}"), values.iter().copied()));
    let others = [Column::from_text("side", sides), Column::from_numbers("y", y)];
    let table = Table::new(features.chain(others))?;
    let fitted = run.time_as_reported(|| {
        let fitted = Experiment::regression(&table, "y").split_column("side").fit(Ols::new())?;
        Ok((fitted.fit_seconds(), fitted))
    })?;
    run.write("rmse", &[fitted.scores().test("rmse").unwrap_or(f64::NAN)])
}

pub(crate) fn experiment(run: &Run) -> anyhow::Result<()> {
    let job = Job::new(run)?;
    let table = job.read("input.csv")?;
    let wrapped = || {
        let experiment = Experiment::regression(&table, TARGET).split_column("side");
        let run = match job.model.as_str() {
            "ridge" => experiment.fit(Ridge::new())?,
            _ => experiment.fit(by_hand::booster())?,
        };
        Ok(run.scores().test("rmse").unwrap_or(f64::NAN))
    };
    run.write("rmse", &[time_either(run, wrapped, || by_hand::fit(&table, &job.model))?])
}

pub(crate) fn command_fit(run: &Run) -> anyhow::Result<()> {
    let job = Job::new(run)?;
    let printed = time_either(
        run,
        || job.execute(&format!("{} --json", job.fit_line())),
        || job.execute(&format!("wrappers by-hand {}", job.model)),
    )?;
    let printed: serde_json::Value = serde_json::from_slice(&printed)?;
    run.write("rmse", &[printed["scores"]["test"]["rmse"].as_f64().unwrap_or(f64::NAN)])
}

pub(crate) fn command_predict(run: &Run) -> anyhow::Result<()> {
    let job = Job::new(run)?;
    job.execute(&format!("{} --save model.fw", job.fit_line()))?;
    time_either(
        run,
        || job.execute("fitwright predict model.fw input.csv --output output.csv"),
        || job.execute("wrappers by-hand predict"),
    )?;
    let tested = |values: &[f64]| values.iter().copied().step_by(4).collect::<Vec<_>>();
    let predicted = tested(&job.read("output.csv")?.column("prediction")?.numbers()?);
    run.write("rmse", &[rmse(tested(&run.vector("y")?.to_vec()), predicted)?])
}
