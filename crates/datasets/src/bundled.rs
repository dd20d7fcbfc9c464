//! Real data that is compiled into the crate.

use fitwright_core::{Classification, Dataset, Regression};

use crate::sheet::{Sheet, is_missing};

type Labelled = Dataset<'static, Classification<String>>;
type Measured = Dataset<'static, Regression>;

const PENGUINS: &str = include_str!("../data/penguins.csv");
const IRIS: &str = include_str!("../data/iris.csv");
const IRIS_FEATURES: [&str; 4] = ["sepal_length", "sepal_width", "petal_length", "petal_width"];

/// The species of 344 penguins, from a raw table with categories and missing values.
///
/// The columns are `island` (a category), `bill_length_mm`, `bill_depth_mm`, `flipper_length_mm`,
/// `body_mass_g`, `sex` (a category) and `year`.
///
/// Credit: Gorman, Horst and Hill; Palmer Station LTER. CC0.
pub fn penguins() -> Labelled {
    let sheet = Sheet::parse(PENGUINS);
    sheet.dataset::<_, String>(&sheet.names_except("species"), "species")
}

/// The 333 [`penguins`] for which nothing is missing, with the same columns.
pub fn penguins_complete() -> Labelled {
    let sheet = Sheet::parse(PENGUINS);
    let features = sheet.names_except("species");
    sheet.filter(&features, |cell| !is_missing(cell)).dataset::<_, String>(&features, "species")
}

/// The 342 [`penguins`] that were measured, with only the four measurements as columns.
pub fn penguins_measured() -> Labelled {
    let features = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"];
    let sheet = Sheet::parse(PENGUINS).filter(&features, |cell| !is_missing(cell));
    sheet.dataset::<_, String>(&features, "species")
}

/// The species of 150 irises, from `sepal_length`, `sepal_width`, `petal_length` and
/// `petal_width` in centimetres. The rows are sorted by species.
///
/// Credit: Anderson; Fisher (1936).
pub fn iris() -> Labelled {
    Sheet::parse(IRIS).dataset::<_, String>(&IRIS_FEATURES, "species")
}

/// [`iris`] as 112 training rows and 38 test rows, by the file's column `split_25_seed42`.
pub fn iris_split() -> (Labelled, Labelled) {
    let side = |side: &str| {
        let sheet = Sheet::parse(IRIS).filter(&["split_25_seed42"], |cell| cell == side);
        sheet.dataset::<_, String>(&IRIS_FEATURES, "species")
    };
    (side("train"), side("test"))
}

/// The progress of diabetes after a year in 442 patients, from `age`, `sex`, `bmi`, `bp` and the
/// serum measurements `s1` to `s6`. Each column is centred and scaled to unit length.
///
/// Credit: Efron, Hastie, Johnstone and Tibshirani (2004).
pub fn diabetes() -> Measured {
    regression(include_str!("../data/diabetes.csv"), "target")
}

/// The timber volume of 31 black cherry trees in cubic feet, from `Girth` in inches and `Height`
/// in feet.
///
/// Credit: Ryan, Joiner and Ryan (1976).
pub fn cherry_trees() -> Measured {
    regression(include_str!("../data/cherry_trees.csv"), "Volume")
}

/// The salaries, in thousands of dollars, of the 263 baseball hitters whose salary is known, from
/// 16 counts and the categories `League`, `Division` and `NewLeague`.
///
/// Credit: StatLib; James, Witten, Hastie, Tibshirani and Taylor.
pub fn hitters() -> Measured {
    regression(include_str!("../data/hitters.csv"), "Salary")
}

fn regression(file: &'static str, target: &str) -> Measured {
    let sheet = Sheet::parse(file).filter(&[target], |cell| !is_missing(cell));
    sheet.dataset::<_, f64>(&sheet.names_except(target), target)
}
