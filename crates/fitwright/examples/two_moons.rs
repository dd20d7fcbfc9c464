//! Judging a classifier: ROC curve, confusion matrix, report and decision regions.
//! Give a folder as the argument to keep the pictures.

use fitwright::datasets::Moons;
use fitwright::plot;
use fitwright::prelude::*;

fn main() -> Result<()> {
    let (train, test) = Moons::new(600).noise(0.25).generate()?.split(Holdout::new(0.3))?;
    let line = Logistic::new().fit(&train)?;
    let forest = ForestClassifier::new().min_samples_leaf(5).fit(&train)?;

    let positive = train.classes()[1];
    let (of_line, of_forest) =
        (RocCurve::of(&line, &test, positive)?, RocCurve::of(&forest, &test, positive)?);
    println!("AUC: {:.3} for a line, {:.3} for a forest\n", of_line.area(), of_forest.area());
    println!(
        "{}\n\n{}",
        ConfusionMatrix::of(&forest, &test)?,
        ClassificationReport::of(&forest, &test)?
    );
    assert!(of_forest.area() > of_line.area());

    let roc = plot::roc_curves([("line", &of_line), ("forest", &of_forest)])?;
    let regions = plot::decision_regions(&forest, &test)?;
    if let Some(folder) = std::env::args_os().nth(1).map(std::path::PathBuf::from) {
        roc.save(folder.join("roc.svg"))?;
        regions.save(folder.join("regions.svg"))?;
    }
    Ok(())
}
