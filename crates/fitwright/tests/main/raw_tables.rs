//! Dates, text and pairs of categories, as an experiment prepares them.

use std::fmt::Write;

use fitwright::prelude::*;
use fitwright_core::Random;

/// Hourly rows whose target adds the effects of the hour, of a word, and of a pair of levels.
fn shop(n_rows: usize) -> Result<Table> {
    const WORDS: [&str; 8] = ["late", "box", "blue", "small", "sent", "gift", "хорошо", "again"];
    let (mut random, mut csv) = (Random::new(1, 0), "order,when,note,shop,item,y\n".to_owned());
    for row in 0..n_rows {
        let (day, hour) = (1 + random.below(28), random.below(24));
        let note = (0..5).map(|_| WORDS[random.below(8)]).collect::<Vec<_>>().join(" ");
        let (shop, item) = (random.below(9), random.below(9));
        let effects = [(8..18).contains(&hour), note.contains("хорошо"), (shop * item) % 7 < 3];
        let y = effects.iter().filter(|&&is_on| is_on).count() as f64 + 0.1 * random.normal();
        _ = writeln!(csv, "A-{row},2024-02-{day:02} {hour:02}:00,{note},s{shop},i{item},{y}");
    }
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, csv)?;
    Table::read_csv(&file)
}

#[test]
fn a_booster_learns_from_dates_text_and_pairs() -> Result<()> {
    let table = shop(1600)?;
    let booster = BoostRegressor::new().n_estimators(100).max_depth(1).learning_rate(0.5);
    let run = Experiment::regression(&table, "y").fit(booster)?;
    assert!(run.scores().test("r2").unwrap() > 0.9, "{run}");
    assert!(run.notes().iter().any(|note| note.contains("`order`")));
    let importances = run.model().diagnostics().importances.unwrap();
    let names: Vec<&str> = importances.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names, ["when", "note", "shop", "item"]);

    let file = tempfile::NamedTempFile::new()?;
    run.save(&file)?;
    assert_eq!(AnyRegressor::load(&file)?.predict(&table)?, run.model().predict(&table)?);
    let note = table.column("note")?.text()?.iter().next().flatten().unwrap().to_owned();
    assert!(!std::fs::read(&file)?.windows(note.len()).any(|bytes| bytes == note.as_bytes()));
    Ok(())
}

#[test]
fn linear_models_learn_from_dates_and_text() -> Result<()> {
    let table = shop(800)?;
    let experiment = Experiment::regression(&table, "y");
    for estimator in [RidgeCv::new().n_alphas(5).boxed(), Ols::new().boxed()] {
        let plain = experiment.fit(Prepared::new(Ridge::new()).derive(false))?;
        let run = experiment.fit(estimator)?;
        assert!(
            run.scores().test("r2").unwrap() > plain.scores().test("r2").unwrap() + 0.4,
            "{run}"
        );
        assert!(run.to_string().lines().count() < 200);
    }
    Ok(())
}
