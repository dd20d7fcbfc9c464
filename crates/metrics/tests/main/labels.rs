use fitwright_core::ErrorKind::*;
use fitwright_core::ndarray::array;
use fitwright_metrics::*;

use crate::{assert_near, assert_refused};

const TRUTH: [&str; 8] = ["y", "y", "y", "n", "n", "n", "n", "n"];
const PREDICTED: [&str; 8] = ["y", "y", "n", "y", "y", "n", "n", "n"];

#[test]
fn the_truth_is_in_rows_and_the_positive_class_is_the_one_named() {
    let matrix = confusion_matrix(TRUTH, PREDICTED).unwrap();
    assert_eq!(matrix.classes(), ["n", "y"]);
    assert_eq!(matrix.counts(), array![[3.0, 2.0], [1.0, 2.0]]);
    assert_near(precision(TRUTH, PREDICTED, Average::positive("y")), 0.5);
    assert_near(recall(TRUTH, PREDICTED, Average::positive("y")), 2.0 / 3.0);
    assert_near(f1(TRUTH, PREDICTED, Average::positive("y")), 4.0 / 7.0);
    assert_refused(f1(TRUTH, PREDICTED, Average::positive("yes")), Data, "no class `yes`");
}

#[test]
fn labels_on_one_side_only_take_their_place_in_order() {
    let matrix = confusion_matrix([10, 10, 7], [3, 10, 10]).unwrap();
    assert_eq!(matrix.classes(), ["3", "7", "10"]);
    assert_eq!(matrix.counts(), array![[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 1.0]]);
}

#[test]
fn the_report_prints_a_dash_for_what_is_undefined() {
    let report = classification_report(["ash", "ash", "elm"], ["ash"; 3]).unwrap();
    let due = "\
class             precision  recall  specificity    f1  support
ash                    0.67    1.00         0.00  0.80        2
elm                       -    0.00         1.00  0.00        1

macro average          0.33    0.50         0.50  0.40        3
weighted average       0.44    0.67         0.33  0.53        3

accuracy 0.67";
    assert_eq!(format!("{report:.2}"), due);
}

#[test]
fn ratios_of_nothing_are_undefined() {
    assert_refused(precision([0, 1], [0, 0], Average::positive(1)), Undefined, "predicted");
    assert_refused(recall([0, 0], [0, 1], Average::positive(1)), Undefined, "no row is of");
    assert_refused(specificity([1, 1], [1, 1], Average::Macro), Undefined, "every row");
    let uneven = weighted([0, 1, 2], [0.1, 0.2, 0.7]);
    assert_refused(matthews_correlation(uneven, [1; 3]), Undefined, "one class");
    assert_refused(cohen_kappa([1; 3], [1; 3]), Undefined, "one class");
}

#[test]
fn probability_columns_follow_the_declared_classes() {
    let classes = ["low", "mid", "high"];
    let rows = [[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.1, 0.3, 0.6]];
    assert_near(log_loss(classes, rows, classes), 0.363548039673);
    assert_near(log_loss([1, 1], [[0.2, 0.8], [0.5, 0.5]], [0, 1]), 0.458145365937);
    assert_near(binary_log_loss([1, 1], [0.8, 0.5], 1), 0.458145365937);
    assert_refused(log_loss([2], [[0.2, 0.8]], [0, 1]), Data, "no class `2`");
}

#[test]
fn what_is_not_a_probability_is_refused() {
    assert_refused(log_loss([0, 1], [[0.5, 0.5], [0.5, 0.7]], [0, 1]), Data, "row 1 sum to 1.2");
    assert_refused(brier_score([0], [[1.5, -0.5]], [0, 1]), Data, "row 0 has 1.5");
    assert_refused(binary_log_loss([0, 1], [0.5, f64::NAN], 1), Data, "row 1 has NaN");
    assert_near(binary_log_loss([true], [0.0], true), 52.0 * 2_f64.ln());
}

#[test]
fn a_class_for_each_row_is_reported_but_has_no_matrix() {
    let labels = Vec::from_iter(0..600_000_u32);
    assert_refused(confusion_matrix(&labels, &labels), TooLarge, "600000 × 600000");
    let report = classification_report(&labels[..50_000], &labels[..50_000]).unwrap();
    assert_eq!((report.classes.len(), report.macro_average.f1), (50_000, Some(1.0)));
}

#[test]
fn a_matrix_of_many_classes_prints_the_pairs_that_occur() {
    let labels = Vec::from_iter(0..=200);
    let printed = confusion_matrix(&labels[..200], &labels[1..]).unwrap().to_string();
    assert!(printed.starts_with("true  predicted  rows\n   0          1     1\n"), "{printed}");
    assert_eq!(printed.lines().count(), 201);
}
