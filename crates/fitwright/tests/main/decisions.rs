//! From a model to a decision: costs, thresholds, calibration, intervals and refitting.

use fitwright::core::Random;
use fitwright::experiment::{AnyRun, ExperimentOptions, predictions};
use fitwright::prelude::*;
use fitwright::table::Column;

use crate::{assert_close, assert_refused, bundled};

/// Rows whose `x` is uniform, and whose `y` is drawn given `x`.
fn drawn(n_rows: usize, seed: u64, y: impl Fn(f64, &mut Random) -> f64) -> Table {
    let mut random = Random::new(seed, 0);
    let mut column = || (0..n_rows).map(|_| random.uniform()).collect::<Vec<f64>>();
    let (x, other) = (column(), column());
    let y: Vec<f64> = x.iter().map(|&x| y(x, &mut random)).collect();
    let columns = [("x", x), ("other", other), ("y", y)];
    Table::new(columns.map(|(name, values)| Column::from_numbers(name, values))).unwrap()
}

/// A loan goes bad with probability `x² / 2`, so none is likelier bad than good.
fn loans(n_rows: usize) -> Table {
    drawn(n_rows, 1, |x, random| f64::from(random.uniform() < x * x / 2.0))
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.column(name).unwrap().numbers().unwrap().into_owned()
}

fn reloaded<T: fitwright::core::Task>(model: &AnyModel<T>) -> Result<AnyModel<T>> {
    let file = tempfile::NamedTempFile::new()?;
    model.save(file.path())?;
    fitwright::registry().load(file.path())
}

fn fit(options: &ExperimentOptions, table: &Table, spec: &Spec) -> Result<AnyRun> {
    options.fit(table, spec, &fitwright::registry(), &Context::new())
}

#[test]
fn costs_flag_the_rows_that_pay() -> Result<()> {
    let table = loans(4000);
    let experiment = Experiment::classification(&table, "y").costs([("miss", 9.0)]);
    for calibrate in [false, true] {
        let run = experiment.clone().calibrate(calibrate).fit(Logistic::new())?;
        // Flagging pays above a probability of 0.1, which is x = √0.2, at a mean cost of 0.535.
        assert!((0.06..0.16).contains(&run.threshold().unwrap()), "{run}");
        assert_close(&[run.scores().test("cost").unwrap()], &[0.535], 0.06);
        assert_close(&[run.scores().baseline("cost").unwrap()], &[5.0 / 6.0], 0.03);
        assert_eq!(run.scores().main_metric(), "cost");
        assert_eq!(reloaded(run.model())?.predict([[0.2, 0.5], [0.7, 0.5]])?.to_vec(), ["0", "1"]);
    }
    Ok(())
}

#[test]
fn binary_scores_are_for_the_positive_class_at_its_threshold() -> Result<()> {
    let table = loans(1000);
    let run = Experiment::classification(&table, "y").threshold(0.25).fit(Logistic::new())?;
    let rows = run.predictions()?;
    let rows = rows.filter(|row| rows.column("split").unwrap().cell(row).unwrap() == "test");
    let mut ranked: Vec<_> =
        numbers(&rows, "proba_1").into_iter().zip(numbers(&rows, "target")).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let found = |top: usize| ranked[..top].iter().map(|row| row.1).sum::<f64>();
    let flagged = ranked.partition_point(|row| row.0 > 0.25);
    assert_close(
        &["precision", "recall", "lift"].map(|name| run.scores().test(name).unwrap()),
        &[
            found(flagged) / flagged as f64,
            found(flagged) / found(250),
            10.0 * found(25) / found(250),
        ],
        1e-12,
    );
    Ok(())
}

#[test]
fn calibration_mends_an_overconfident_model() -> Result<()> {
    let table = loans(1000);
    let loss = |calibrate| -> Result<f64> {
        let run = Experiment::classification(&table, "y")
            .calibrate(calibrate)
            .fit(TreeClassifier::new())?;
        Ok(run.scores().test("log_loss").unwrap())
    };
    assert!(loss(true)? < 0.52 && loss(false)? > 1.0);
    Ok(())
}

#[test]
fn intervals_cover_each_quarter_of_twentyfold_noise() -> Result<()> {
    let noisy = |x: f64, random: &mut Random| 10.0 * x + (0.1 + 1.9 * x) * random.normal();
    let run = Experiment::regression(&drawn(3000, 1, noisy), "y").interval(0.9).fit(Ols::new())?;
    assert!(run.to_string().contains("meant to cover 90%"));
    assert_close(&[run.scores().test("coverage").unwrap()], &[0.9], 0.04);
    let new = drawn(8000, 2, noisy);
    let out = predictions(&reloaded(run.model())?, &new, false)?;
    let (x, y) = (numbers(&new, "x"), numbers(&new, "y"));
    let [lower, middle, upper] = ["lower", "prediction", "upper"].map(|name| numbers(&out, name));
    assert!((0..8000).all(|row| lower[row] <= middle[row] && middle[row] <= upper[row]));
    for quarter in 0..4 {
        let rows: Vec<usize> =
            (0..8000).filter(|&row| (4.0 * x[row]) as usize == quarter).collect();
        let covered = rows.iter().filter(|&&row| (lower[row]..=upper[row]).contains(&y[row]));
        assert_close(&[covered.count() as f64 / rows.len() as f64], &[0.9], 0.05);
    }
    Ok(())
}

#[test]
fn intervals_in_time_are_set_by_the_latest_rows() -> Result<()> {
    // The noise grows fivefold after the first 45% of the rows, and no feature tells when.
    let mut random = Random::new(3, 0);
    let y = (0..2000).map(|row| random.normal() * if row < 900 { 1.0 } else { 5.0 });
    let table =
        drawn(2000, 1, |_, _| 0.0).drop(["y"])?.with_column(Column::from_numbers("y", y))?;
    let table = table.with_column(Column::from_numbers("step", (0..2000).map(f64::from)))?;
    let experiment = Experiment::regression(&table, "y").time("step").features(["x"]);
    let run = experiment.interval(0.9).fit(MeanBaseline::new())?;
    assert!((0.85..0.95).contains(&run.scores().test("coverage").unwrap()), "{run}");
    Ok(())
}

#[test]
fn a_refit_keeps_the_scores_and_learns_from_all_rows() -> Result<()> {
    let table = bundled("diabetes");
    let experiment = Experiment::regression(&table, "bmi");
    let refitted = experiment.clone().refit(true).fit(Ols::new())?;
    let held_out = experiment.fit(Ols::new())?;
    assert_eq!(
        (refitted.scores(), refitted.predictions()?),
        (held_out.scores(), held_out.predictions()?)
    );
    let whole = experiment.test_size(0.0).fit(Ols::new())?;
    assert_eq!(refitted.model().predict(&table)?, whole.model().predict(&table)?);
    assert_eq!(refitted.coefficients(), whole.coefficients());
    Ok(())
}

#[test]
fn decisions_that_do_not_suit_the_task_are_refused() {
    let table = bundled("penguins");
    let of = |target| Experiment::classification(&table, target);
    assert_refused(of("sex").interval(0.9).split(), &["`interval`", "regression"]);
    assert_refused(of("species").threshold(0.3).split(), &["`threshold`", "2 classes"]);
    assert_refused(of("sex").threshold(30.0).split(), &["threshold", "30"]);
    assert_refused(of("sex").costs([("mis", 2.0)]).split(), &["`mis`", "false_alarm"]);
    assert_refused(of("sex").costs([("miss", -2.0)]).split(), &["`miss`", "-2"]);
    assert_refused(of("sex").metrics(["rmse"]).fit(Logistic::new()), &["`rmse`", "task"]);
    let mass = Experiment::regression(&table, "body_mass_g");
    assert_refused(mass.clone().calibrate(true).split(), &["`calibrate`", "classification"]);
    assert_refused(mass.interval(90.0).split(), &["interval", "90"]);
}

#[test]
fn a_search_has_a_grid_of_its_own_and_chooses_for_the_positive_class() -> Result<()> {
    let search = |model: Spec| Spec::new("grid-search").with("estimator", model);
    let options = ExperimentOptions::new("y").metrics(["average-precision"]);
    let spec = search(Spec::new("tree").with("min_samples_leaf", 20));
    let AnyRun::Classification(run) = fit(&options, &loans(300), &spec)? else {
        panic!("a regression")
    };
    let results = run.search().unwrap();
    assert_eq!(results.names(), ["max_depth"]);
    assert_eq!(results.scores().metrics()[0].name, "average_precision_1");
    assert_eq!(run.scores().main_metric(), "average_precision");
    let options = ExperimentOptions::new("x");
    assert_refused(fit(&options, &loans(50), &search(Spec::new("ols"))), &["ols", "grid"]);
    Ok(())
}

#[test]
fn every_default_grid_can_be_built() -> Result<()> {
    let registry = fitwright::registry();
    let searched = registry.entries().iter().filter(|entry| !entry.default_grid().is_empty());
    let mut count = 0;
    for entry in searched {
        let spec = Spec::new("grid-search").with("estimator", entry.name());
        match entry.builds::<AnyEstimator<Regression>>() {
            true => drop(registry.build::<AnyEstimator<Regression>>(&spec)?),
            false => drop(registry.build::<AnyEstimator<Classification<String>>>(&spec)?),
        }
        count += 1;
    }
    assert!(count >= 14);
    Ok(())
}

#[test]
fn equal_searches_save_equal_bytes() -> Result<()> {
    let (table, file) = (loans(200), tempfile::NamedTempFile::new()?);
    for spec in [Spec::new("grid-search").with("estimator", "tree"), Spec::new("logistic-cv")] {
        let saved = || -> Result<Vec<u8>> {
            fit(&ExperimentOptions::new("y"), &table, &spec)?.save(file.path())?;
            Ok(std::fs::read(file.path())?)
        };
        assert!(saved()? == saved()?, "{spec}");
    }
    Ok(())
}

#[test]
fn an_error_names_the_line_on_either_side_and_in_any_fold() -> Result<()> {
    for bad in [5, 6, 7, 8, 20] {
        let row = |row: usize| match row {
            2 => "1,\n".to_owned(),
            _ if row == bad => "inf,1.5\n".to_owned(),
            _ => format!("{row},{}.5\n", row % 7),
        };
        let text = format!("x,y\n{}", (0..24).map(row).collect::<String>());
        let (table, line) =
            (ReadOptions::new().read_from(text.as_bytes())?, format!("line {}", bad + 2));
        let experiment = Experiment::regression(&table, "y");
        assert_refused(experiment.fit(Ridge::new()), &[&line]);
        assert_refused(experiment.fit(RidgeCv::new()), &[&line]);
        let search = GridSearch::new([1.0], |alpha| Ridge::new().alpha(alpha)).metric(Rmse);
        assert_refused(experiment.fit(search), &[&line]);
        assert_refused(experiment.test_size(0.0).compare(&[("ols", Ols::new())], Rmse), &[&line]);
    }
    Ok(())
}

#[test]
fn leaving_one_out_gives_the_root_of_the_weighted_mean_square() -> Result<()> {
    let data = Dataset::new([[0.0], [1.0], [2.0]], [0.0, 0.0, 6.0])?;
    let mean =
        |data| cross_validate(&MeanBaseline::new(), data, LeaveOneOut, Rmse).map(|s| s.mean());
    // The errors are 3, 3 and 6; with the weights, 4, 4 and 6.
    let weighted = data.clone().with_weights([1.0, 1.0, 2.0])?;
    assert_close(&[mean(&data)?, mean(&weighted)?], &[18_f64.sqrt(), 26_f64.sqrt()], 1e-12);
    Ok(())
}

#[test]
fn a_run_prints_in_two_screens_and_serialises_whole() -> Result<()> {
    let table = drawn(1500, 1, |x, random| x + random.normal());
    let shops = Column::from_text("shop", (0..1500).map(|row| format!("s{}", row % 300)));
    let run = Experiment::regression(&table.with_column(shops)?, "y").fit(Ridge::new())?;
    assert!(run.to_string().lines().count() < 50 && run.to_string().contains("\nx "), "{run}");
    let object = serde_json::to_value(&run).map_err(Error::other)?;
    assert!(object["coefficients"].as_object().unwrap().len() > 290);
    Ok(())
}
