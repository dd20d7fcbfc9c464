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
