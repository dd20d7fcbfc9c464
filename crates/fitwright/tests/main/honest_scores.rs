//! A test score is what new rows will get: indexes, copies, time, and columns that leak.

use fitwright::core::Random;
use fitwright::prelude::*;
use fitwright::table::Column;

use crate::{assert_refused, bundled};

fn numbers(name: &str, n_rows: usize, value: impl FnMut(usize) -> f64) -> Column {
    Column::from_numbers(name, (0..n_rows).map(value))
}

fn noise(name: &str, n_rows: usize, stream: u64) -> Column {
    let mut random = Random::new(1, stream);
    numbers(name, n_rows, |_| random.normal())
}

fn dates(day: impl Fn(usize) -> usize) -> Column {
    Column::from_unix_times("day", (0..200).map(|row| 1.6e9 + 86_400.0 * day(row) as f64))
}

#[test]
fn indexes_and_counters_are_left_out_and_measurements_stay() -> Result<()> {
    let is_kept = |name: &str, period: usize| -> Result<bool> {
        let counter = numbers(name, 200, |row| (row % period + 1) as f64);
        let table =
            Table::new([counter, noise("a", 200, 0), noise("b", 200, 1), noise("y", 200, 2)])?;
        Ok(Experiment::regression(&table, "y").split()?.train().n_columns() == 3)
    };
    let indexes = ["column_1", "Unnamed: 0", "Unnamed: 0.1", "__index_level_0__", "...1", "X"];
    let counters =
        ["Serial No", "S.No", "Sr. No.", "USERID", "custid", "#", "RowNumber", "instant"];
    for name in indexes.into_iter().chain(counters) {
        assert!(!is_kept(name, 200)?, "{name}");
    }
    assert!(!is_kept("column_1", 50)? && !is_kept("Serial No", 50)?);
    for name in ["year", "x", "dose", "week_number", "amount_paid", "acid", "number_of_staff"] {
        assert!(is_kept(name, 200)?, "{name}");
    }
    assert!(is_kept("route_no", 8)?);
    Ok(())
}

#[test]
fn rows_in_order_of_a_date_are_tested_on_the_latest() -> Result<()> {
    let with = |day: Column| Table::new([day, noise("y", 200, 0)]);
    let orders: [fn(usize) -> usize; 4] = [|r| r, |r| 200 - r, |r| r % 40, |r| r % 4];
    for order in orders {
        let table = with(dates(order))?;
        let split = Experiment::regression(&table, "y").split()?;
        let (train, test) =
            (split.train().features().column(0)?, split.judged().features().column(0)?);
        assert!(test.len() == 50 && test.iter().all(|day| train.iter().all(|past| past < day)));
        assert!(split.headline().contains("the latest by `day`"));
        assert!(!split.train().folds(&DefaultFolds)?[0].trains_on_the_rest());
        assert_eq!(Experiment::regression(&table, "y").time("none").split()?.time(), None);
    }
    let shuffled = with(dates(|row| Random::new(0, row as u64).below(500)))?;
    let experiment = Experiment::regression(&shuffled, "y");
    assert_eq!(experiment.split()?.time(), None);
    assert_eq!(experiment.clone().time("day").split()?.time(), Some("day"));
    assert_refused(experiment.time("dya").split(), &["`dya`", "`day`"]);
    Ok(())
}

#[test]
fn copied_rows_do_not_raise_the_score() -> Result<()> {
    let table = Table::new([noise("a", 200, 0), noise("b", 200, 1), noise("y", 200, 2)])?;
    let table = table.take_rows(&(0..600).map(|row| row % 200).collect::<Vec<_>>())?;
    let experiment = Experiment::regression(&table, "y");
    let run = experiment.fit(TreeRegressor::new())?;
    assert!(run.scores().test("r2").unwrap() < 0.0 && run.notes()[0].contains("400 rows"));
    let leaky = experiment.split_copies(true).fit(TreeRegressor::new())?;
    assert!(leaky.scores().test("r2").unwrap() > 0.6);
    Ok(())
}

#[test]
fn a_column_that_gives_the_target_away_is_named_first() -> Result<()> {
    let survived = numbers("survived", 300, |row| f64::from(row % 3 == 0));
    let alive = Column::from_text("alive", (0..300).map(|row| ["yes", "no", "no"][row % 3]));
    let id = numbers("id", 300, |row| row as f64);
    let table = Table::new([id, noise("age", 300, 0), alive, survived])?;
    let split = Experiment::classification(&table, "survived").split()?;
    assert!(split.notes()[0].contains("`alive`") && !split.notes()[0].contains("`age`"));

    let price = noise("price", 300, 1);
    let taxed = Column::from_numbers("taxed", price.numbers()?.iter().map(|price| price.exp()));
    let table = Table::new([noise("age", 300, 0), taxed, price])?;
    assert!(Experiment::regression(&table, "price").split()?.notes()[0].contains("`taxed`"));
    Ok(())
}

#[test]
fn a_repeated_subject_is_named_unless_it_is_the_groups_or_says_nothing() -> Result<()> {
    let patient = numbers("patient_id", 300, |row| (row / 6) as f64);
    let mut random = Random::new(3, 0);
    let y =
        numbers("y", 300, |row| Random::new(2, row as u64 / 6).normal() + random.normal() / 2.0);
    let table = Table::new([patient, noise("x", 300, 0), y])?;
    let experiment = Experiment::regression(&table, "y");
    assert!(experiment.split()?.notes()[0].contains("`patient_id`"));
    assert!(experiment.groups("patient_id").split()?.notes().is_empty());
    assert!(Experiment::regression(&table, "x").split()?.notes().is_empty());
    Ok(())
}

#[test]
fn clean_tables_get_no_notes() -> Result<()> {
    for name in ["iris", "penguins"] {
        let table = bundled(name);
        let split = Experiment::classification(&table, "species").split()?;
        assert_eq!((split.notes(), split.time()), (&[][..], None));
        assert_eq!(split.train().n_columns(), table.n_columns() - 1);
    }
    Ok(())
}

#[test]
fn the_positive_class_says_yes_or_is_the_rarer_and_is_saved() -> Result<()> {
    let with = |rare: &str, common: &str| {
        let y = Column::from_text("y", (0..100).map(|row| if row < 80 { common } else { rare }));
        Table::new([numbers("x", 100, |row| row as f64), y])
    };
    for (rare, common, due) in [("bad", "good", "bad"), ("No", "Yes", "Yes"), ("0", "1", "1")] {
        let table = with(rare, common)?;
        let run = Experiment::classification(&table, "y").fit(Logistic::new())?;
        assert_eq!(run.coefficients().outputs(), [due]);
        assert_eq!(run.coefficients().slopes()[0].original[0] > 0.0, due == rare);
        let file = tempfile::NamedTempFile::new()?;
        run.save(file.path())?;
        assert_eq!(AnyClassifier::<String>::load(file.path())?.classes()[1], due);
    }
    let table = with("bad", "good")?;
    let experiment = Experiment::classification(&table, "y");
    assert_eq!(experiment.clone().positive("good").split()?.positive(), Some("good"));
    assert_refused(experiment.positive("ugly").split(), &["positive", "`ugly`"]);
    Ok(())
}
