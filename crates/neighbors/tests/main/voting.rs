use fitwright_check::{Check, classifier, regressor};
use fitwright_core::ndarray::{Array2, array, s};
use fitwright_core::{Random, most_likely};
use fitwright_datasets::iris;
use fitwright_metrics::Accuracy;
use fitwright_neighbors::prelude::*;

#[test]
fn both_estimators_pass_the_conformance_kit() {
    let reason = "n_neighbors counts rows, so copies of a row crowd out others";
    let by_tree = KnnRegressor::new().search(NeighborSearch::KdTree).distance(Distance::Manhattan);
    regressor(KnnRegressor::new()).exempt(Check::RepeatedRows, reason).assert();
    regressor(by_tree.weights(NeighborWeights::Distance)).assert();
    classifier(KnnClassifier::new()).exempt(Check::RepeatedRows, reason).assert();
}

#[test]
fn balancing_takes_the_row_weights_into_account() -> Result<()> {
    let data = Dataset::new([[0.0]; 4], [0, 0, 0, 1])?.with_weights([1.0, 1.0, 1.0, 9.0])?;
    let model = KnnClassifier::new().class_weight(ClassWeight::Balanced).fit(&data)?;
    assert!(model.predict_proba([[0.0]])?.iter().all(|p| (p - 0.5).abs() < 1e-12));
    Ok(())
}

#[test]
fn a_row_of_weight_zero_is_nobodys_neighbour() -> Result<()> {
    let data = Dataset::new([[0.0], [1.0], [f64::NAN], [3.0]], [3, 5, 5, 7])?;
    let data = data.with_weights([1.0, 0.0, 0.0, 1.0])?;
    for class_weight in [ClassWeight::Uniform, ClassWeight::Balanced] {
        let model = KnnClassifier::new().n_neighbors(2).class_weight(class_weight).fit(&data)?;
        assert_eq!(model.predict_proba([[1.0]])?, array![[0.5, 0.0, 0.5]]);
        assert_eq!(model.neighbors([[2.0]])?.rows, array![[3, 0]]);
        assert_eq!(model.predict_one(&[1.0])?, 3);
    }
    Ok(())
}

#[test]
fn every_memory_layout_gives_the_same_bits() -> Result<()> {
    let x = Array2::from_shape_fn((200, 2), |(i, column)| [i, 7 * i % 23][column] as f64);
    let y = x.dot(&array![0.05, 0.25]);
    let by_column = x.t().as_standard_layout().into_owned().reversed_axes();
    let upside_down = x.slice(s![..;-1, ..]).as_standard_layout().into_owned();
    let mut spaced = Array2::from_elem((400, 6), -7.0);
    spaced.slice_mut(s![..;2, 0..3;2]).assign(&x);
    let due = KnnRegressor::new().fit(&Dataset::new(&x, &y)?)?.predict(&x)?;
    for x in [by_column.view(), upside_down.slice(s![..;-1, ..]), spaced.slice(s![..;2, 0..3;2])] {
        assert_eq!(KnnRegressor::new().fit(&Dataset::new(x, &y)?)?.predict(x)?, due);
    }
    Ok(())
}

#[test]
fn settings_fitted_together_predict_as_they_do_alone() -> Result<()> {
    let (train, test) = iris().split(Holdout::new(0.4))?;
    let all = [1, 30, 0, 7, 500].map(|k| KnnClassifier::new().n_neighbors(k));
    let all = [all.clone(), all.map(|knn| knn.weights(NeighborWeights::Distance))].concat();
    let seen = std::sync::Mutex::new(0);
    Fit::fit_many(&Vec::from_iter(&all), &train, &Context::new(), &|at, model| {
        for rows in [&test, &train] {
            let proba = |model: Result<fitwright_neighbors::KnnClassifierModel<String>>| {
                model?.predict_proba(rows)
            };
            assert_eq!(proba(model.clone()).ok(), proba(all[at].fit(&train)).ok());
        }
        *seen.lock().unwrap() += usize::from(model.is_ok());
    });
    assert_eq!(seen.into_inner().unwrap(), 8);
    assert!(all[3].fit(&train)?.score(&test, Accuracy)? > 0.9);
    Ok(())
}

#[test]
fn the_class_predicted_is_the_first_with_the_greatest_share() -> Result<()> {
    let mut random = Random::new(0, 0);
    let x = Array2::from_shape_simple_fn((400, 2), || random.below(30) as f64);
    let data = Dataset::new(&x, Vec::from_iter((0..400).map(|_| random.below(6) as u32)))?;
    let weighted = data.clone().with_weights(Vec::from_iter((0..400).map(|i| f64::from(i % 3))))?;
    for weights in [NeighborWeights::Uniform, NeighborWeights::Distance] {
        for (data, k) in [(&data, 4), (&weighted, 30)] {
            let model = KnnClassifier::new().n_neighbors(k).weights(weights).fit(data)?;
            let queries = &x + 0.5;
            let due = most_likely(&model.predict_proba(&queries)?);
            assert_eq!(model.predict(&queries)?.to_vec(), due);
        }
    }
    Ok(())
}

#[test]
fn a_class_for_every_row_gives_labels_but_no_table_that_cannot_fit() -> Result<()> {
    let labels = Vec::from_iter(0..400_000_u32);
    let data = Dataset::new(Vec::from_iter(labels.iter().map(|&i| [f64::from(i)])), &labels)?;
    let model = KnnClassifier::new().n_neighbors(1).fit(&data)?;
    assert!(model.predict(&data)?.to_vec() == labels);
    let all = KnnClassifier::new().n_neighbors(usize::MAX).fit(&data)?;
    for error in [model.predict_proba(&data).unwrap_err(), all.neighbors(&data).unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::TooLarge);
        assert!(error.to_string().contains("400000 × 400000"), "{error}");
    }
    Ok(())
}

#[test]
fn ties_go_to_the_first_class_and_any_labels_will_do() -> Result<()> {
    for labels in [["b", "a", "b", "a"], ["a", "b", "a", "b"]] {
        let model = KnnClassifier::new().fit(&Dataset::new([[0.0]; 4], labels)?)?;
        assert_eq!(model.predict_one(&[0.0])?, "a");
    }
    let model = KnnClassifier::new().fit(&Dataset::new([[0.0], [1.0]], [1, 1])?)?;
    assert_eq!(model.predict_proba([[5.0]])?, array![[1.0]]);
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result<()> {
    let message = |error: Error| error.to_string();
    let data = Dataset::new([[0.0, 1.0], [2.0, 3.0]], [1.0, 2.0])?.with_names(["a", "b"])?;
    let model = KnnRegressor::new().fit(&data)?;
    assert!(message(model.predict([[0.0]]).unwrap_err()).contains("2 columns"));
    assert!(message(model.predict([[0.0, f64::NAN]]).unwrap_err()).contains("row 0 of column `b`"));
    assert!(
        message(KnnRegressor::new().n_neighbors(0).fit(&data).unwrap_err()).contains("n_neighbors")
    );
    let huge = Dataset::new([[0.0], [1e200]], [1.0, 2.0])?;
    assert!(message(KnnRegressor::new().fit(&huge).unwrap_err()).contains("1e200 in row 1"));
    Ok(())
}
