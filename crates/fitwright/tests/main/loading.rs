use fitwright::prelude::*;

use crate::assert_refused;

#[test]
fn a_search_over_pipelines_loads_without_its_type() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("salary.fw");
    let marks = [[34.0], [51.0], [64.0], [88.0], [95.0], [99.0]];
    let train = Dataset::new(&marks, [3400.0, 2900.0, 4250.0, 5000.0, 5100.0, 5600.0])?;
    let search = GridSearch::new(iproduct!(1..=3, [0.1, 1.0, 10.0]), |(degree, alpha)| {
        Polynomial::new(degree).then(StandardScaler::new()).then(Ridge::new().alpha(alpha))
    })
    .metric(Rmse);
    let best = search.fit(&train)?;
    best.save(&path)?;
    assert_eq!(AnyRegressor::load(&path)?.predict_one(&[72.0])?, best.predict([[72.0]])?[0]);
    assert_refused(AnyClassifier::<String>::load(&path), &["salary.fw", "another task"]);
    Ok(())
}

#[test]
fn integer_labels_load_as_integers_or_as_strings() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.fw");
    let data = Dataset::new([[0.0], [1.0], [2.0]], [10, -1, 2])?;
    TreeClassifier::new().fit(&data)?.save(&path)?;
    assert_eq!(AnyClassifier::<i32>::load(&path)?.predict(&data)?.to_vec(), [10, -1, 2]);
    assert_eq!(AnyClassifier::<String>::load(&path)?.predict(&data)?.to_vec(), ["10", "-1", "2"]);
    Ok(())
}

#[test]
fn a_closure_is_refused_before_a_file_is_touched() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let pipeline = MapValues::new("twice", |x| 2.0 * x).then(Ols::new());
    let saved =
        pipeline.fit(&fitwright::datasets::cherry_trees())?.save(folder.path().join("m.fw"));
    assert_refused(saved, &["closure"]);
    assert_eq!(folder.path().read_dir()?.count(), 0);
    Ok(())
}

#[test]
fn a_service_loads_every_kind_but_neighbours() {
    let (all, served) = (fitwright::registry().kinds(), fitwright::serve::registry().kinds());
    assert_eq!(Vec::from_iter(all.difference(&served)), [&"knn_classifier", &"knn_regressor"]);
}

/// LightGBM fitted these two, and the stored predictions are its own.
#[test]
fn imported_models_of_format_2_predict_as_they_did() -> Result<()> {
    let new = crate::bundled("penguins").filter(|row| row % 40 == 3);
    let (regressor, classifier) =
        ("tests/formats/2/regression-imported", "tests/formats/2/classification-imported");
    let due = |stem: &str, column: &str| {
        Ok::<_, Error>(Table::read(format!("{stem}.csv"))?.column(column)?.numbers()?.to_vec())
    };
    let masses = AnyRegressor::load(format!("{regressor}.fw"))?.predict(&new)?;
    crate::assert_close(&masses.to_vec(), &due(regressor, "prediction")?, 1e-12);
    let shares = AnyClassifier::<String>::load(format!("{classifier}.fw"))?.predict_proba(&new)?;
    crate::assert_close(&shares.column(2).to_vec(), &due(classifier, "proba_Gentoo")?, 1e-12);
    Ok(())
}
