//! Labels and class weights.

use fitwright_boost::prelude::*;

use crate::common::*;

#[test]
fn balancing_applies_on_top_of_row_weights() {
    let data =
        Dataset::new([[0.0]; 4], [0, 0, 0, 1]).unwrap().with_weights([1.0, 1.0, 1.0, 9.0]).unwrap();
    for (class_weight, due) in [(ClassWeight::Balanced, 0.5), (ClassWeight::Uniform, 0.75)] {
        let model = BoostClassifier::new().class_weight(class_weight).fit(&data).unwrap();
        assert_close(&[model.predict_proba([[0.0]]).unwrap()[[0, 1]]], &[due], 1e-9);
    }
}

#[test]
fn a_class_with_no_weight_has_no_probability() {
    let data = labelled(&noisy(60, 20, 0), 3);
    let weights: Vec<f64> = data.y().iter().map(|&class| f64::from(class != 1)).collect();
    let data = data.with_weights(weights).unwrap();
    for class_weight in [ClassWeight::Uniform, ClassWeight::Balanced] {
        let model = BoostClassifier::new().class_weight(class_weight).fit(&data).unwrap();
        let p = model.predict_proba(&data).unwrap();
        assert!(p.outer_iter().all(|p| p[1] == 0.0 && (p[0] + p[2] - 1.0).abs() < 1e-12));
    }
}

#[test]
fn a_tie_goes_to_the_first_class() {
    for labels in [["b", "a", "b", "a"], ["a", "b", "a", "b"]] {
        let model = BoostClassifier::new().fit(&Dataset::new([[0.0]; 4], labels).unwrap()).unwrap();
        assert_eq!(model.predict_one(&[0.0]).unwrap(), "a");
    }
}

#[test]
fn labels_come_back_as_they_went_in() {
    let data =
        step().with_targets((0..200).map(|i| if i < 100 { 3 } else { 7 }).collect::<Vec<_>>());
    let model = BoostClassifier::new().fit(&data.unwrap()).unwrap();
    assert_eq!(model.predict([[0.0], [199.0]]).unwrap().to_vec(), [3, 7]);
}

#[test]
fn a_single_class_is_certain() {
    let model =
        BoostClassifier::new().n_estimators(5).fit(&step().with_targets(vec![1; 200]).unwrap());
    assert_eq!(model.unwrap().predict_proba([[5.0]]).unwrap(), ndarray::array![[1.0]]);
    let only_second = labelled(&step(), 2).take_rows(&[150, 151]).unwrap();
    let model = BoostClassifier::new().fit(&only_second).unwrap();
    assert_eq!(model.predict_proba([[5.0]]).unwrap(), ndarray::array![[0.0, 1.0]]);
}

#[test]
fn a_class_for_every_row_is_refused_with_its_size() {
    let data = table(1 << 20, |i| ([(i % 7) as f64], 0.0));
    let data = data.with_targets((0..1 << 20).collect::<Vec<u32>>()).unwrap();
    let result = BoostClassifier::new().fit(&data);
    assert_refused(result, ErrorKind::TooLarge, "1048576 × 1048576");
}

#[test]
fn classes_are_learnt_from_awkward_columns_and_from_few_rows() {
    let features: [fn(f64, f64) -> f64; 5] = [
        |x, _| 1.7e12 + x,
        |x, _| x * 1e-40,
        |_, y| 1.0 + (1.0 + y) * f64::EPSILON,
        |_, y| 1.6e308 + y * 1e307,
        |_, y| if y == 0.0 { 1.0 } else { f64::NAN },
    ];
    let few = step().take_rows(&Vec::from_iter(85..115)).unwrap();
    for data in features.map(|feature| step_as(|x, y| (feature(x, y), y))).iter().chain([&few]) {
        let data = labelled(data, 2);
        let model = BoostClassifier::new().fit(&data).unwrap();
        assert_eq!(model.predict(&data).unwrap().to_vec(), data.y());
    }
}

#[test]
fn a_very_deep_tree_needs_little_stack() {
    let work = || {
        let data = labelled(&table(3000, |i| ([i as f64], (i % 2) as f64)), 2);
        let booster = BoostClassifier::new().n_estimators(1).max_depth(usize::MAX).max_bins(3000);
        let model = booster.min_samples_leaf(1).l2(0.0).fit(&data).unwrap();
        assert_eq!(model.split_counts(), [2999]);
        assert_eq!(model.clone().predict(&data).unwrap().to_vec(), data.y());
    };
    rayon::ThreadPoolBuilder::new().stack_size(512 << 10).build().unwrap().install(work);
}
