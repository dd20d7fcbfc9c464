//! Partial dependence.

use crate::common::*;

#[test]
fn curves_of_an_additive_model_are_its_terms() -> Result<()> {
    let data = additive(201);
    let model = encoded_ols().fit(&data)?;
    let found = PartialDependence::new("a").points(5).individual(3).of(&model, &data)?;
    let mut a = data.features().column("a")?;
    let rest = ndarray::Array1::from_iter(data.y().iter().zip(&a).map(|(y, a)| y - 3.0 * a));
    let term = ndarray::aview1(&found.grid).mapv(|a| 3.0 * a);
    assert_close(&found.curves[0].mean, &(&term + rest.mean().unwrap()));
    assert_eq!(found.rows, [0, 67, 134]);
    assert_close(found.curves[0].individual.row(1), &(&term + rest[67]));
    a.sort_by(f64::total_cmp);
    assert_close([&found.grid[0], &found.grid[4]], [&a[10], &a[190]]);

    let found = PartialDependence::new("kind").of_features(&model, &data)?;
    let mean = &found.curves[0].mean;
    assert_close(mean, &[mean[0], mean[0] + 2.0, mean[0]]);
    assert!(found.to_string().lines().nth(2).unwrap().starts_with("y "));
    Ok(())
}

#[test]
fn a_classifier_has_a_curve_of_probabilities_for_each_class() -> Result<()> {
    let data = penguins();
    let model = ForestClassifier::new().n_estimators(5).fit(&data)?;
    for column in 0..data.n_columns() {
        let found = PartialDependence::new(column).of(&model, &data)?;
        assert!(found.curves.iter().map(|curve| &curve.output).eq(data.classes()));
        let mut x = data.features().to_array()?;
        x.column_mut(column).fill(found.grid[1]);
        let due = model.predict_proba(Features::from(x).with_schema(data.schema().clone())?)?;
        assert_close(found.curves.iter().map(|c| &c.mean[1]), &due.mean_axis(Axis(0)).unwrap());
    }
    Ok(())
}

#[test]
fn weights_are_copies_and_sparse_rows_are_dense_ones() -> Result<()> {
    let [dense, sparse] = dense_and_sparse();
    let (model, sweep) = (TreeRegressor::new().fit(&dense)?, PartialDependence::new(1).points(9));
    assert_eq!(sweep.of(&model, &sparse)?, sweep.of(&model, &dense)?);

    let rows = Vec::from_iter((0..120).flat_map(|row| std::iter::repeat_n(row, row % 3)));
    let due = sweep.of(&model, &dense.take_rows(&rows)?)?;
    let weights = Vec::from_iter((0..120).map(|row| f64::from(row % 3)));
    let found = sweep.of(&model, &dense.with_weights(weights)?)?;
    assert_close(&found.grid, &due.grid);
    assert_close(&found.curves[0].mean, &due.curves[0].mean);
    assert!(found.rows.iter().all(|row| row % 3 != 0));
    Ok(())
}

#[test]
fn bad_requests_name_their_fault() -> Result<()> {
    let data = additive(30);
    let model = TreeRegressor::new().fit(&data)?;
    let refuse = |sweep: PartialDependence, words| assert_refused(sweep.of(&model, &data), words);
    refuse(PartialDependence::new("age"), "no column `age`");
    refuse(PartialDependence::new("a").points(1), "points must be at least 2");
    refuse(PartialDependence::new("a").grid([]), "no values");
    refuse(PartialDependence::new("a").grid([f64::NAN]), "finite");
    refuse(PartialDependence::new("kind").points(4), "column `kind`: a category");
    Ok(())
}
