//! `Experiment` and the command, from a table to scores or predictions.

use std::process::Command;

use fitwright::core::ensure;
use fitwright::core::metric::{Evaluation, Metrics};
use fitwright::experiment::predictions;
use fitwright::metrics::rmse;
use fitwright::prelude::*;
use fitwright_benches::Run;
use tempfile::TempDir;

use crate::time_either;

const TARGET: &str = "arr_delay";

/// The workload's CSV file, and its model as each interface spells it.
struct Job {
    folder: TempDir,
    alone: AnyEstimator<Regression>,
    with_steps: AnyEstimator<Regression>,
    options: String,
}

impl Job {
    fn new(run: &Run) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("input.csv"), run.vector::<u8>("text")?.to_vec())?;
        if run.setting::<String>("model")? == "ridge" {
            let with_steps = StandardScaler::new().then(OneHot::new()).then(Ridge::new()).boxed();
            let options = "--model ridge".to_owned();
            return Ok(Self { folder, alone: Ridge::new().boxed(), with_steps, options });
        }
        let rounds = run.setting("rounds")?;
        let booster = BoostRegressor::new().n_estimators(rounds).learning_rate(0.1).max_leaves(31);
        let set =
            format!("--set n_estimators={rounds} --set learning_rate=0.1 --set max_leaves=31");
        let (alone, options) = (booster.boxed(), format!("--model boost {set}"));
        Ok(Self { folder, with_steps: alone.clone(), alone, options })
    }

    fn read(&self, name: &str) -> Result<Table> {
        Table::read_csv(self.folder.path().join(name))
    }

    /// Splits, prepares, fits and scores both sides, and gives the test RMSE.
    fn by_hand(&self, table: &Table) -> Result<f64> {
        let (data, side) =
            (table.drop(["side"])?.regression(TARGET)?, table.column("side")?.text()?);
        let rows = |name| {
            let named = side.iter().enumerate().filter(|&(_, side)| side == Some(name));
            data.take_rows(&named.map(|(row, _)| row).collect::<Vec<_>>())
        };
        let (train, test) = (rows("train")?, rows("test")?);
        let model = self.with_steps.fit(&train)?;
        let score =
            |data| (Rmse, Mae, R2).measure_all(&mut Evaluation::new(&model, data)).remove(0);
        score(&train).and(score(&test))
    }

    /// Runs the command, which is built beside this runner, and gives what it prints.
    fn command(&self, arguments: &str) -> Result<Vec<u8>> {
        let mut command = Command::new(std::env::current_exe()?.with_file_name("fitwright"));
        let output = command.args(arguments.split(' ')).current_dir(self.folder.path()).output()?;
        ensure!(output.status.success(), Other, "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    }

    fn fit_command(&self, more: &str) -> Result<Vec<u8>> {
        let options = &self.options;
        self.command(&format!(
            "fit input.csv --target {TARGET} --split-column side {options} {more}"
        ))
    }
}

pub(crate) fn experiment(run: &Run) -> anyhow::Result<()> {
    let job = Job::new(run)?;
    let table = job.read("input.csv")?;
    let wrapped = || {
        let run =
            Experiment::regression(&table, TARGET).split_column("side").fit(job.alone.clone())?;
        Ok(run.scores().test("rmse").unwrap_or(f64::NAN))
    };
    run.write("rmse", &[time_either(run, wrapped, || job.by_hand(&table))?])
}

pub(crate) fn command_fit(run: &Run) -> anyhow::Result<()> {
    let job = Job::new(run)?;
    let wrapped = || {
        let printed: serde_json::Value =
            serde_json::from_slice(&job.fit_command("--json")?).map_err(Error::other)?;
        Ok(printed["scores"]["test"]["rmse"].as_f64().unwrap_or(f64::NAN))
    };
    run.write("rmse", &[time_either(run, wrapped, || job.by_hand(&job.read("input.csv")?))?])
}

pub(crate) fn command_predict(run: &Run) -> anyhow::Result<()> {
    let job = Job::new(run)?;
    job.fit_command("--save model.fw")?;
    let path = |name: &str| job.folder.path().join(name);
    time_either(
        run,
        || job.command("predict model.fw input.csv --output output.csv").map(drop),
        || {
            let model = AnyRegressor::load(path("model.fw"))?;
            predictions(&model, &job.read("input.csv")?, false)?.write_csv(path("output.csv"))
        },
    )?;
    let tested = |values: &[f64]| values.iter().copied().step_by(4).collect::<Vec<_>>();
    let predicted = tested(&job.read("output.csv")?.column("prediction")?.numbers()?);
    run.write("rmse", &[rmse(tested(&run.vector("y")?.to_vec()), predicted)?])
}
