use fitwright_check::{Check, regressor, step};
use fitwright_core::Registry;
use fitwright_metrics::MeanBaseline;
use fitwright_preprocess::*;

const UNCENTRED: &str = "sparse rows are not centred, so that they stay sparse";
const CLOSURE: &str = "a closure cannot be saved";

#[test]
fn scalers_pass_the_conformance_kit() {
    step(StandardScaler::new()).exempt(Check::Sparse, UNCENTRED).assert();
    step(StandardScaler::new().center(false)).assert();
    step(MinMaxScaler::new().range(-1.0, 1.0)).exempt(Check::Sparse, UNCENTRED).assert();
    step(RobustScaler::new()).exempt(Check::Sparse, UNCENTRED).assert();
    step(MaxAbsScaler::new()).assert();
}

#[test]
fn imputers_pass_the_conformance_kit() {
    step(Imputer::mean().indicators(true)).assert();
    step(Imputer::median()).assert();
    step(Imputer::most_frequent()).assert();
    step(Imputer::constant(2.0)).assert();
}

#[test]
fn encoders_pass_the_conformance_kit() {
    step(OneHot::new()).assert();
    step(OneHot::new().sparse(true).max_levels(2)).assert();
    step(Ordinal::new()).assert();
    step(TargetEncoder::new()).assert();
}

#[test]
fn functions_and_polynomials_pass_the_conformance_kit() {
    step(Polynomial::new(3)).assert();
    step(Function::Asinh).assert();
    step(MapValues::new("tanh", f64::tanh)).assert_unsaved(CLOSURE);
    step(MapRows::new(["sum"], |row| [row.iter().sum()])).assert_unsaved(CLOSURE);
}

#[test]
fn wrappers_pass_the_conformance_kit() {
    let by_kind = PerColumn::new().on(Columns::Numbers, MaxAbsScaler::new());
    step(by_kind.on(Columns::Categories, OneHot::new()))
        .registry(register::<String>(Registry::new()))
        .assert();
    regressor(TransformedTarget::new(Function::Asinh, MeanBaseline::new()))
        .exempt(Check::Learns, "a baseline does not look at the features")
        .assert();
}

#[test]
fn steps_that_derive_or_choose_columns_pass_the_conformance_kit() {
    step(DateParts::new().columns(["a", "c"]).differences(true)).assert();
    step(Tfidf::new().characters(3)).assert();
    step(TextEncoder::new().n_components(2).scores(false)).assert();
    step(TextEncoder::new().n_components(0))
        .exempt(Check::RepeatedRows, "the penalty counts rows, whatever the unit of the weights")
        .assert();
    step(Crosses::new().min_levels(2)).assert();
    step(Arithmetic::new()).assert();
    step(Pca::new(2)).assert();
    step(TruncatedSvd::new(2)).assert();
    step(SelectBest::new(2)).assert();
}
