//! Fits that are too large for memory.

use std::ops::ControlFlow;

use fitwright_core::Progress;
use fitwright_metrics::prelude::*;
use fitwright_tree::prelude::*;

use crate::common::{Classes, assert_refused, column, mixed};

fn a_class_a_row(n_rows: u32) -> Result<Classes> {
    Dataset::new(column(n_rows, |i| i), Vec::from_iter(0..n_rows))
}

#[test]
fn a_class_for_every_row_is_learnt_where_it_fits() -> Result<()> {
    let data = a_class_a_row(300)?;
    assert_eq!(TreeClassifier::new().fit(&data)?.score(&data, Accuracy)?, 1.0);
    for data in [data.clone(), data.with_categories([0])?] {
        let extra = ExtraTreesClassifier::new().n_estimators(2);
        assert_eq!(extra.fit(&data)?.score(&data, Accuracy)?, 1.0);
    }
    Ok(())
}

#[test]
fn a_class_for_every_row_is_refused_before_any_work_where_it_does_not() -> Result<()> {
    let data = a_class_a_row(400_000)?;
    let never = |_: &Progress| -> ControlFlow<()> { panic!("a tree was grown") };
    for estimator in [
        TreeClassifier::new().boxed(),
        ForestClassifier::new().boxed(),
        ForestClassifier::new().max_depth(1).oob_score(true).boxed(),
        ExtraTreesClassifier::new().boxed(),
    ] {
        let fit = estimator.fit_with(&data, &Context::observed_by(&never));
        assert_refused(fit, ErrorKind::TooLarge, &["400000 classes", "regressor", "GB"]);
    }
    let stump = TreeClassifier::new().max_depth(1).fit(&data)?;
    assert_eq!(stump.predict_one(&[0.0])?, 0);
    assert_refused(stump.predict_proba(&data), ErrorKind::TooLarge, &["400000 × 400000"]);
    Ok(())
}

#[test]
fn a_forest_that_cannot_fit_is_refused_once_a_tree_shows_its_size() -> Result<()> {
    let fit = ForestRegressor::new().n_estimators(4_000_000).fit(&mixed(8000, 3, 0)?);
    assert_refused(fit, ErrorKind::TooLarge, &["4000000 × ", "GB"]);
    Ok(())
}

#[test]
fn hundreds_of_classes_take_room_only_where_a_node_has_them() -> Result<()> {
    let (n_rows, n_classes) = (1500, 500);
    let x = Vec::from_iter((0..n_rows).map(|i| [f64::from(i / 3 % 25), f64::from(i / 75)]));
    let data = Dataset::new(x, Vec::from_iter((0..n_rows).map(|i| i / 3)))?;
    let model = ForestClassifier::new().n_estimators(3).oob_score(true).fit(&data)?;
    let mut plain = ndarray::Array2::<f64>::zeros((data.n_rows(), n_classes));
    for (tree, _) in model.ensemble().trees() {
        assert!(tree.mean_node_bytes() < n_classes * size_of::<f64>() / 10);
        assert!(tree.nodes().all(|node| (node.value().iter().sum::<f64>() - 1.0).abs() < 1e-12));
        let leaves = tree.leaves_of(data.features(), &Vec::from_iter(0..data.n_rows()));
        for (mut sums, leaf) in plain.outer_iter_mut().zip(leaves) {
            sums += &ndarray::aview1(&tree.at(leaf as usize).value());
        }
    }
    assert_eq!(model.predict_proba(&data)?, plain / 3.0);
    assert!(model.score(&data, Accuracy)? > 0.95);
    let json = serde_json::to_string(model.ensemble()).unwrap();
    assert!(serde_json::from_str::<fitwright_tree::Ensemble>(&json).unwrap() == *model.ensemble());
    Ok(())
}
