//! Writes every kind of model and step to a folder as ONNX, each with rows and its own answers.
//! `cargo xtask onnx-check` runs this, and then compares onnxruntime's answers.

mod data;
mod folder;
mod own;

use data::{ALL, SIZE, Source, without_a_class};
use fitwright_boost::prelude::*;
use fitwright_boost::{CustomLoss, Derivatives, Link};
use fitwright_calibrate::prelude::*;
use fitwright_core::{PipelineModel, bail};
use fitwright_linear::prelude::*;
use fitwright_logistic::prelude::*;
use fitwright_metrics::prelude::*;
use fitwright_preprocess::MissingMarkers;
use fitwright_preprocess::prelude::*;
use fitwright_tree::prelude::*;
use folder::Folder;

const TABLE: Source = Source { columns: ALL, named: true, missing: 0.08 };
const COMPLETE: Source = Source { missing: 0.0, ..TABLE };
const MATRIX: Source = Source { columns: &[0, SIZE], named: false, missing: 0.0 };
const ONE_COLUMN: Source = Source { columns: &[SIZE], ..MATRIX };

fn main() -> Result<()> {
    let Some(path) = std::env::args_os().nth(1) else { bail!(Setting, "usage: cases FOLDER") };
    std::fs::create_dir_all(&path)?;
    let folder = Folder(path.into());
    linear(&folder)?;
    trees(&folder)?;
    boosting(&folder)?;
    steps(&folder)?;
    functions(&folder)?;
    wrappers(&folder)?;
    derived(&folder)?;
    imported(&folder)?;
    own::cases(&folder)
}

fn linear(folder: &Folder) -> Result<()> {
    let prepared = || OneHot::new().then(Imputer::mean()).then(StandardScaler::new());
    let (table, matrix) = (TABLE.regression(|y| y)?, MATRIX.regression(|y| y)?);
    folder.smooth("ols", MATRIX, Ols::new().fit(&matrix)?)?;
    folder.smooth("lasso_cv", MATRIX, LassoCv::new().n_alphas(5).fit(&matrix)?)?;
    folder.smooth("ridge_on_a_table", TABLE, prepared().then(Ridge::new()).fit(&table)?)?;
    let search = GridSearch::new([0.1, 10.0], |alpha| Ridge::new().alpha(alpha)).metric(Rmse);
    folder.smooth("search", MATRIX, search.fit(&matrix)?)?;
    folder.smooth("mean", TABLE, MeanBaseline::new().fit(&table)?)?;
    folder.smooth("prior", TABLE, PriorBaseline::new().fit(&TABLE.classes(3)?)?)?;

    for count in [2, 3, 12] {
        let model = prepared().then(Logistic::new()).fit(&TABLE.classes(count)?)?;
        let markers = MissingMarkers::new(model.schema().clone(), ["-999", "unknown", "shop 3"]);
        folder.smooth(&format!("logistic_{count}"), TABLE, PipelineModel::new(markers, model))?;
    }
    let classes = MATRIX.classes(3)?;
    folder.smooth("logistic_cv", MATRIX, LogisticCv::new().n_cs(3).fit(&classes)?)?;
    folder.smooth("logistic_absent", MATRIX, Logistic::new().fit(&without_a_class(&classes)?)?)
}

fn trees(folder: &Folder) -> Result<()> {
    let (data, forest) = (TABLE.regression(|y| y)?, ForestRegressor::new().n_estimators(10));
    folder.stepped("tree", TABLE, TreeRegressor::new().fit(&data)?)?;
    folder.stepped(
        "tree_complete",
        COMPLETE,
        TreeRegressor::new().fit(&COMPLETE.regression(|y| y)?)?,
    )?;
    folder.stepped(
        "tree_lone_leaf",
        TABLE,
        TreeRegressor::new().fit(&TABLE.regression(|_| 0.1)?)?,
    )?;
    folder.stepped("forest", TABLE, forest.fit(&data)?)?;
    folder.stepped(
        "extra_trees",
        TABLE,
        ExtraTreesRegressor::new().n_estimators(10).fit(&data)?,
    )?;
    let unnamed = Source { columns: &[0, 1, 2, 3], named: false, ..TABLE };
    folder.stepped("forest_unnamed", unnamed, forest.fit(&unnamed.regression(|y| y)?)?)?;
    for count in [1, 2, 12] {
        let data = TABLE.classes(count)?;
        let forest = ForestClassifier::new().n_estimators(10).min_samples_leaf(3);
        folder.stepped(&format!("tree_{count}"), TABLE, TreeClassifier::new().fit(&data)?)?;
        folder.stepped(&format!("forest_{count}"), TABLE, forest.fit(&data)?)?;
    }
    // Few trees with pure leaves often tie.
    let tying = ExtraTreesClassifier::new().n_estimators(4);
    folder.stepped("extra_trees_3", TABLE, tying.fit(&TABLE.classes(3)?)?)
}

/// The cross-entropy of targets from 0 to 1.
#[derive(Debug)]
struct Shares;

impl CustomLoss for Shares {
    fn at(&self, target: f64, score: f64) -> Derivatives {
        let share = 1.0 / (1.0 + (-score).exp());
        let loss = score.exp().ln_1p() - target * score;
        Derivatives { loss, gradient: share - target, hessian: share * (1.0 - share) }
    }

    fn link(&self) -> Link {
        Link::Logit
    }
}

fn boosting(folder: &Folder) -> Result<()> {
    let data = TABLE.regression(|y| 1.0 / (1.0 + y.exp()))?;
    for (name, loss) in [
        ("squared", Loss::Squared),
        ("quantile", Loss::Quantile(0.9)),
        ("poisson", Loss::Poisson),
        ("gamma", Loss::Gamma),
        ("logit", Loss::custom(Shares)),
    ] {
        let model = BoostRegressor::new().n_estimators(20).loss(loss).fit(&data)?;
        folder.stepped(&format!("boost_{name}"), TABLE, model)?;
    }
    let booster = BoostClassifier::new().n_estimators(15).min_samples_leaf(4);
    for count in [1, 2, 12] {
        folder.stepped(&format!("boost_{count}"), TABLE, booster.fit(&TABLE.classes(count)?)?)?;
    }
    let model = booster.fit(&without_a_class(&TABLE.classes(3)?)?)?;
    folder.stepped("boost_no_rounds", TABLE, model.truncated(0))?;
    folder.stepped("boost_absent", TABLE, model)
}

/// Each step before a full tree, where a difference in the last bit shows.
fn steps(folder: &Folder) -> Result<()> {
    let scaled = || StandardScaler::new();
    let per_column = PerColumn::new()
        .on(["size (m²)"], Imputer::median().then(scaled()))
        .on(["shop"], TargetEncoder::new())
        .on(["when", "zip"], MinMaxScaler::new())
        .drop("prediction");
    let order = Ordinal::new().order("label", ["new", "blue", "null", "grün", "red"]);
    let steps: [(&str, Source, fitwright_core::AnyStep<Regression>); 16] = [
        ("standard_scaler", TABLE, scaled().boxed()),
        ("scaler_of_one_column", ONE_COLUMN, scaled().boxed()),
        ("min_max_scaler", TABLE, MinMaxScaler::new().boxed()),
        ("max_abs_scaler", TABLE, MaxAbsScaler::new().boxed()),
        ("robust_scaler", TABLE, RobustScaler::new().boxed()),
        ("imputer", TABLE, Imputer::median().indicators(true).boxed()),
        ("one_hot", TABLE, OneHot::new().boxed()),
        ("one_hot_rare_sparse", TABLE, OneHot::new().min_count(8).sparse(true).boxed()),
        ("one_hot_drop_first", COMPLETE, OneHot::new().drop_first(true).boxed()),
        ("ordinal", TABLE, order.boxed()),
        ("ordinal_refusing", TABLE, Ordinal::new().refuse_unseen(true).boxed()),
        ("target_encoder", TABLE, TargetEncoder::new().boxed()),
        ("polynomial", MATRIX, Polynomial::new(4).boxed()),
        ("interactions", MATRIX, Polynomial::new(3).interactions_only(true).boxed()),
        ("root", ONE_COLUMN, Function::Sqrt.boxed()),
        ("per_column", TABLE, per_column.boxed()),
    ];
    for (name, source, step) in steps {
        let model = step.then(TreeRegressor::new()).fit(&source.regression(|y| y)?)?;
        folder.stepped(name, source, model)?;
    }
    let by_class = TargetEncoder::new().then(TreeClassifier::new());
    folder.stepped("target_encoder_3", TABLE, by_class.fit(&TABLE.classes(3)?)?)
}

fn functions(folder: &Folder) -> Result<()> {
    use Function::{Asinh, Log, Log1p, Log10, Sqrt};
    let mixed = Source { columns: &[SIZE, 3], ..TABLE };
    // Without an intercept, the digits of results near 0 show.
    let (data, slope) = (ONE_COLUMN.regression(f64::exp)?, Ols::new().fit_intercept(false));
    for function in [Log, Log10, Log1p, Sqrt, Asinh] {
        let before = function.then(slope.clone());
        folder.smooth(&format!("{function}_of_a_column"), ONE_COLUMN, before.fit(&data)?)?;
        let after = TransformedTarget::new(function, slope.clone());
        folder.smooth(&format!("{function}_of_the_target"), ONE_COLUMN, after.fit(&data)?)?;
    }
    let inner = Log1p.then(OneHot::new()).then(Imputer::mean()).then(Ridge::new());
    let nested = TransformedTarget::new(Sqrt, TransformedTarget::new(Log, inner));
    folder.smooth("nested_targets", mixed, nested.fit(&mixed.regression(f64::exp)?)?)
}

fn wrappers(folder: &Folder) -> Result<()> {
    let forest = ForestClassifier::new().n_estimators(10);
    for count in [2, 3] {
        let (table, matrix) = (TABLE.classes(count)?, MATRIX.classes(count)?);
        for method in [Calibration::Sigmoid, Calibration::Isotonic, Calibration::Temperature] {
            let name = format!("calibrated_{method:?}_{count}").to_lowercase();
            let model = Calibrated::new(forest.clone()).method(method).fit(&table)?;
            folder.smooth(&format!("{name}_forest"), TABLE, model)?;
            let model = Calibrated::new(Logistic::new()).method(method).fit(&matrix)?;
            folder.smooth(&format!("{name}_logistic"), MATRIX, model)?;
        }
        // Ten trees often give exactly this probability.
        let model = ThresholdModel::new(forest.fit(&table)?, table.classes()[0].clone(), 0.3)?;
        folder.stepped(&format!("threshold_{count}"), TABLE, model)?;
    }
    let conformal = Conformal::new(Ridge::new()).fit(&MATRIX.regression(|y| y)?)?;
    folder.smooth("conformal", MATRIX, conformal)
}

fn imported(folder: &Folder) -> Result<()> {
    for name in ["lightgbm-zeros.txt", "lightgbm-codes.txt", "xgboost-codes.ubj"] {
        let path = format!("{}/../import/tests/data/{name}", env!("CARGO_MANIFEST_DIR"));
        let model = fitwright_import::Import::new().read(path)?.regressor()?;
        let mut random = fitwright_core::Random::new(0, 0);
        let cells = ndarray::Array2::from_shape_fn((200, 5), |(_, column)| {
            match model.schema().levels(column) {
                _ if random.below(10) == 0 => f64::NAN,
                Some(levels) => random.below(levels.len()) as f64,
                None => [0.0, 1e-36, random.normal()][random.below(5).min(2)],
            }
        });
        let x = Features::from(cells).with_schema(model.schema().clone())?;
        folder.stepped_on(&name.replace(['-', '.'], "_"), &x, model)?;
    }
    Ok(())
}

/// Steps that add columns, before a line that every part has a say in.
fn derived(folder: &Folder) -> Result<()> {
    let mut random = fitwright_core::Random::new(0, 0);
    // Whole minutes from 1790 to 2120, which span three kinds of century year.
    let mut date = |_| random.below(120_000 * 1440) as f64 / 1440.0 - 40_000.0;
    let dates = ndarray::Array2::from_shape_fn((1500, 2), &mut date);
    let data = Dataset::new(dates, Vec::from_iter((0..1500).map(|row| 1e6 + date((row, 0)))))?;
    let parts = DateParts::new().columns([0, 1]);
    let numbers = parts.clone().differences(true).then(Ridge::new()).fit(&data)?;
    folder.stepped_on("date_parts", data.features(), numbers)?;
    let levels = parts.categories(true).then(OneHot::new()).then(Ridge::new()).fit(&data)?;
    folder.stepped_on("date_levels", data.features(), levels)?;

    // The target follows a pair of categories, and all three together. Edges are sought in the
    // first three columns, so those are numbers.
    let codes = ndarray::Array2::from_shape_simple_fn((2000, 6), || random.below(8) as f64);
    let y = codes.outer_iter().map(|x| (x[3] + x[4]) % 2.0 + (x[3] + x[4] + x[5]) % 3.0);
    let data = Dataset::new(codes.clone(), Vec::from_iter(y))?.with_categories(3..6)?;
    let model = Crosses::new().then(TreeRegressor::new()).fit(&data)?;
    let has_triple = model.first().crosses().any(|cross| cross.len() == 3);
    fitwright_core::ensure!(has_triple, Other, "no triple was crossed");
    folder.stepped_on("triples", data.features(), model)?;

    // The target follows a pair of categories, and neither alone.
    let data = TABLE.regression(|y| y)?;
    let categories = Vec::from_iter(data.schema().categories().map(|(column, _)| column));
    let (first, second) =
        (data.features().column(categories[0])?, data.features().column(categories[1])?);
    let parity = first.iter().zip(second).map(|(a, b)| (a.max(0.0) + b.max(0.0)) % 2.0);
    let model = Crosses::new()
        .then(TreeRegressor::new())
        .fit(&data.with_targets(Vec::from_iter(parity))?)?;
    fitwright_core::ensure!(
        model.first().crosses().any(|cross| cross.len() == 2),
        Other,
        "no pair was crossed"
    );
    folder.stepped("crosses", TABLE, model)
}
