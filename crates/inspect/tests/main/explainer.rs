//! Values by input column, classes by name, and reasons.

use fitwright_core::Transform;

use crate::common::*;

fn two_classes() -> Result<Dataset<'static, Classification<&'static str>>> {
    let data = additive(200);
    data.with_targets(Vec::from_iter(data.y().iter().map(|&y| if y > 1.0 { "yes" } else { "no" })))
}

#[test]
fn a_category_has_the_sum_of_its_levels_dense_or_sparse() -> Result<()> {
    let data = additive(80);
    for sparse in [false, true] {
        for last in [Ridge::new().boxed(), ForestRegressor::new().n_estimators(3).boxed()] {
            let model = OneHot::new().sparse(sparse).then(last).fit(&data)?;
            let (terms, inputs) =
                (shap_values(&model, &data)?, Explainer::new(&model)?.values(&data)?);
            assert_eq!(inputs.names(), ["a", "b", "noise", "kind"]);
            let levels = terms.values().slice_move(ndarray::s![.., 3.., 0]).sum_axis(Axis(1));
            assert_close(inputs.values().index_axis(Axis(1), 3), &levels);
            assert_close(&inputs.totals(), &model.predict(&data)?);
        }
    }
    Ok(())
}

#[test]
fn a_product_is_shared_between_its_columns_through_any_steps() -> Result<()> {
    let data = additive(60);
    let steps =
        PerColumn::new().on(["b", "a"], Polynomial::new(2)).on("kind", TargetEncoder::new());
    let model = steps.then(Imputer::mean()).then(Ridge::new()).fit(&data)?;
    let (terms, inputs) = (shap_values(&model, &data)?, Explainer::new(&model)?.values(&data)?);
    let share = |name: &str| match name {
        "a" | "a^2" => 1.0,
        "a*b" | "b*a" => 0.5,
        _ => 0.0,
    };
    let shares = ndarray::Array1::from_iter(terms.names().iter().map(|name| share(name)));
    assert_eq!(shares.sum(), 2.5, "{:?}", terms.names());
    let due = terms.values().index_axis_move(Axis(2), 0).dot(&shares);
    assert_close(inputs.values().index_axis(Axis(1), 0), &due);
    Ok(())
}

#[test]
fn gain_importances_add_up_by_input_column() -> Result<()> {
    let model = OneHot::new().then(TreeRegressor::new()).fit(&additive(80))?;
    let (terms, inputs) = (model.last().importances(), model.diagnostics().importances.unwrap());
    assert_eq!(inputs[3].0, "kind");
    assert_close([&inputs[0].1, &inputs[3].1], &[terms[0], terms[3..].iter().sum()]);
    Ok(())
}

#[test]
fn an_opaque_step_is_named_when_values_cannot_be_traced() -> Result<()> {
    let data = additive(30);
    let model = MapRows::new(["sum"], |row| [row[0] + row[1]]).then(Ols::new()).fit(&data)?;
    assert_eq!(
        model.first().transform(&data)?.n_columns(),
        shap_values(&model, &data)?.names().len()
    );
    assert_refused(Explainer::new(&model)?.values(&data), "`MapRowsModel`");
    Ok(())
}

#[test]
fn forests_and_boosters_give_the_same_classes_by_position_and_by_name() -> Result<()> {
    let data = two_classes()?;
    let forest = ForestClassifier::new().n_estimators(5).boxed().fit(&data)?;
    let booster = BoostClassifier::new().n_estimators(10).boxed().fit(&data)?;
    let (of_forest, of_booster) = (shap_values(&forest, &data)?, shap_values(&booster, &data)?);
    assert_eq!([of_forest.outputs(), of_booster.outputs()], [["yes"]; 2]);
    for (class, name) in ["no", "yes"].into_iter().enumerate() {
        assert_close(
            &of_forest.for_class(name)?.totals(),
            forest.predict_proba(&data)?.column(class),
        );
        let chances =
            of_booster.for_class(name)?.totals().mapv(|score| 1.0 / (1.0 + (-score).exp()));
        assert_close(&chances, booster.predict_proba(&data)?.column(class));
    }
    assert_refused(of_forest.for_class("maybe"), "\"no\", \"yes\"");
    for model in [forest, booster] {
        let dependence = PartialDependence::new("a").of(&model, &data)?;
        let rise = |class| dependence.for_class(class).map(|curve| curve.mean[29] - curve.mean[0]);
        assert!(rise("yes")? > 0.2 && rise("no")? < -0.2);
    }
    Ok(())
}

#[test]
fn reasons_are_the_columns_that_raise_the_prediction_most() -> Result<()> {
    let data = additive(50);
    let explainer = Explainer::against(&encoded_ols().fit(&data)?, &data)?;
    let mean =
        |column: &str| data.features().column(column).map(|all| all.iter().sum::<f64>() / 50.0);
    // The target is 3a − b + 2 (kind is `y`).
    let reasons = explainer.reasons_one(&[-2.0, -5.0, 0.0, 1.0], 2)?;
    assert_eq!((reasons[0].name, reasons[0].value, reasons.len()), ("b", -5.0, 2));
    assert_close([&reasons[0].effect], &[5.0 + mean("b")?]);
    assert_eq!((reasons[1].name, reasons[1].level.as_deref()), ("kind", Some("y")));
    assert_eq!(explainer.reasons_one(&[-2.0, -5.0, 0.0, 1.0], 9)?.last().unwrap().name, "a");
    assert_refused(explainer.reasons_one(&[1.0], 2), "4 columns");
    Ok(())
}

#[test]
fn one_row_has_the_reasons_that_it_has_in_a_batch() -> Result<()> {
    let data = iris();
    let cells = data.features().to_array()?;
    for estimator in [Logistic::new().boxed(), BoostClassifier::new().n_estimators(5).boxed()] {
        let model = estimator.fit(&data)?;
        let (explainer, predicted) = (Explainer::new(&model)?, model.predict(&data)?);
        let (batch, shap) = (explainer.reasons(&data, 1)?, explainer.values(&data)?);
        for row in [0, 60, 120] {
            let alone = explainer.reasons_one(&cells.row(row).to_vec(), 1)?;
            let of_class = shap.for_class(&predicted[row].to_string())?;
            let most = of_class.values().index_axis(Axis(0), row).fold(f64::MIN, |a, &b| a.max(b));
            assert_close([&alone[0].effect, &batch[row][0].effect], &[most; 2]);
        }
    }
    Ok(())
}

#[test]
fn work_can_be_stopped_and_narrowed() -> Result<()> {
    let data = additive(90);
    let (model, stopped) = (TreeRegressor::new().fit(&data)?, Context::new());
    stopped.cancel();
    assert_refused(Explainer::new(&model)?.values_with(&data, &stopped), "cancelled");
    assert_refused(PartialDependence::new("a").of_with(&model, &data, &stopped), "cancelled");

    let (all, two) = (PermutationImportance::new(Mse), ["kind", "a"]);
    let (all, two) = (all.of(&model, &data)?, all.columns(two).of(&model, &data)?);
    assert_eq!(two.means(), [all.means()[3], all.means()[0]]);

    let kinds = data.features().column("kind")?;
    let of_z = data.take_rows(&Vec::from_iter((0..90).filter(|&row| kinds[row] == 2.0)))?;
    let dependence = PartialDependence::new("kind").most_levels(1).of(&model, &of_z)?;
    assert_eq!((dependence.grid, dependence.levels), (vec![2.0], Some(vec!["z".to_owned()])));
    Ok(())
}
