use fitwright_core::ErrorKind::*;
use fitwright_core::prelude::*;
use fitwright_core::{Needs, Registry};
use fitwright_datasets::penguins;
use fitwright_metrics::MeanBaseline;
use fitwright_preprocess::*;

use crate::{assert_elements, assert_refused, fit_and_apply, rows};

#[test]
fn a_raw_table_needs_no_plumbing() -> Result<()> {
    let steps = Imputer::median().indicators(true).then(OneHot::new()).then(StandardScaler::new());
    let x = fit_and_apply(&steps, &penguins())?;
    x.check_finite("the test")?;
    let names = x.schema().names().unwrap();
    assert_eq!(names[..4], ["island=Biscoe", "island=Dream", "island=Torgersen", "bill_length_mm"]);
    assert_eq!((names.len(), &*names[14]), (15, "missing(sex)"));
    Ok(())
}

#[test]
fn columns_are_chosen_by_name_position_or_kind() -> Result<()> {
    let step = PerColumn::new()
        .on(Columns::Categories, OneHot::new().drop_first(true))
        .on(["body_mass_g"], Function::Log)
        .on(1..3, Polynomial::new(2).interactions_only(true))
        .drop(["year", "sex"]);
    let x = fit_and_apply(&step, &penguins())?;
    let names = "island=Dream island=Torgersen log(body_mass_g) bill_length_mm bill_depth_mm \
                 bill_length_mm*bill_depth_mm flipper_length_mm";
    assert_eq!(x.schema().names().unwrap().join(" "), names);
    assert_elements(x.take_rows(&[0]), [0.0, 1.0, 3750_f64.ln(), 39.1, 18.7, 39.1 * 18.7, 181.0]);
    assert_eq!(fit_and_apply(&step.drop_rest(true), &penguins())?.n_columns(), 6);
    assert_refused(PerColumn::new().drop("yaer").fit(&penguins()), Column, "`yaer`");
    Ok(())
}

#[test]
fn a_sparse_part_makes_the_whole_sparse_unless_categories_remain() -> Result<()> {
    let step = |sparse| PerColumn::new().on("island", OneHot::new().sparse(sparse));
    let made = |step| fit_and_apply(&step, &penguins());
    assert!(made(step(true).drop("sex"))?.is_sparse());
    assert_elements(made(step(true).drop("sex")), made(step(false).drop("sex"))?.to_array()?);
    assert_eq!(made(step(true))?.schema().categories().len(), 1);
    Ok(())
}

#[test]
fn a_composition_loads_without_its_type_and_keeps_odd_names() -> Result<()> {
    let names = ["mass [kg], \"net\"", "größe:<5"];
    let data = Dataset::new([[1.0, 4.0], [3.0, 9.0]], [1.0, 100.0])?.with_names(names)?;
    let steps = PerColumn::new().on(names[1], Function::Sqrt).then(Polynomial::new(2));
    let model =
        steps.then(TransformedTarget::new(Function::Log, MeanBaseline::new())).fit(&data)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.fw");
    model.save(&path)?;
    let registry = fitwright_metrics::register::<String>(Registry::new());
    let loaded: AnyRegressor = register::<String>(registry).load(&path)?;
    assert_eq!(loaded.predict(&data)?, model.predict(&data)?);
    let output = loaded.find::<PolynomialModel>().unwrap().output();
    assert_eq!(output.names().unwrap()[..2], ["sqrt(größe:<5)", names[0]]);
    Ok(())
}

#[test]
fn closures_work_but_do_not_save() -> Result<()> {
    let data = rows([[1.0, 2.0]]);
    let cube = MapValues::new("cube", |value| value.powi(3)).fit(&data)?;
    assert_elements(cube.transform(&data), [1.0, 8.0]);
    assert_refused(cube.to_part(), Unsupported, "`cube`");
    Ok(())
}

#[test]
fn a_transformed_target_comes_back_in_its_own_units() -> Result<()> {
    let data = Dataset::new([[0.0]; 3], [1.0, 100.0, -5.0])?;
    let on = |function| TransformedTarget::new(function, MeanBaseline::new());
    assert_refused(on(Function::Log).fit(&data), Data, "target -5 in row 2");
    let data = data.with_weights([1.0, 1.0, 0.0])?;
    let means = [
        (Function::Log, 10.0),
        (Function::Log10, 10.0),
        (Function::Log1p, 202_f64.sqrt() - 1.0),
        (Function::Sqrt, 30.25),
        (Function::Asinh, 1_f64.asinh().midpoint(100_f64.asinh()).sinh()),
    ];
    for (function, due) in means {
        assert!((on(function).fit(&data)?.predict([[0.0]])?[0] - due).abs() < 1e-12);
    }
    let harmonic = TransformedTarget::with_closures(f64::recip, f64::recip, MeanBaseline::new());
    assert!((harmonic.fit(&data)?.predict_one(&[0.0])? - 200.0 / 101.0).abs() < 1e-12);
    let mismatched = TransformedTarget::with_closures(f64::ln, f64::exp2, MeanBaseline::new());
    assert_refused(mismatched.fit(&data), Setting, "does not undo");
    Ok(())
}

#[test]
fn steps_know_their_equals_and_their_needs() {
    let steps = |degree| PerColumn::<Regression>::new().on(0, Polynomial::new(degree)).drop(1);
    assert!(steps(2).same_as(&steps(2)) && !steps(2).same_as(&steps(3)));
    let closure = MapValues::new("abs", f64::abs);
    assert!(
        closure.same_as(&closure.clone()) && !closure.same_as(&MapValues::new("abs", f64::exp))
    );
    let all = Imputer::new().then(OneHot::new()).then(StandardScaler::new());
    assert_eq!(all.needs(Needs::SCALED_NUMBERS), Needs::NOTHING);
    assert_eq!(Function::Log.needs(Needs::SCALED_NUMBERS), Needs::NUMBERS);
}
