//! How far new rows are from training.

use fitwright_core::IntoFeatures;
use fitwright_table::{Column, Table};

fn distance(before: Column, now: Column) -> f64 {
    let schema = Table::new([before]).unwrap().into_features().unwrap().schema().clone();
    Table::new([now]).unwrap().drift(&schema).unwrap()[0].distance
}

#[test]
fn values_drift_by_their_shift_in_standard_deviations() {
    let steps = |n_rows: u32, change: fn(f64) -> f64| {
        Column::from_numbers("x", (0..n_rows).map(|row| change(f64::from(row % 100))))
    };
    let sd = (9999.0_f64 / 12.0).sqrt();
    assert!(distance(steps(100, |x| x), steps(700, |x| x)) < 1e-6);
    assert!((distance(steps(100, |x| x), steps(100, |x| x + 7.0)) - 7.0 / sd).abs() < 1e-6);
    // Many rows are sampled, and a period in them must not bias the sample.
    assert!(distance(steps(102_400, |x| x), steps(100, |x| x)) < 0.1);
    let (minutes, seconds) = (steps(100, |x| x), steps(100, |x| 60.0 * x));
    let expected = 59.0 * 49.5 / (60.0_f64.sqrt() * sd);
    assert!((distance(minutes.clone(), seconds.clone()) - expected).abs() < 1e-4);
    assert!((distance(seconds, minutes.clone()) - expected).abs() < 1e-4);
    assert_eq!(distance(minutes, steps(100, |_| f64::NAN)), 1.0);
    assert_eq!(distance(steps(100, |_| 3.0), steps(100, |_| 4.0)), 1.0);
}

#[test]
fn a_category_drifts_by_the_share_of_rows_that_changed_level() {
    let levels = |cells: &str| Column::from_text("x", cells.repeat(25).chars().map(String::from));
    assert_eq!(distance(levels("aabb"), levels("abab")), 0.0);
    assert_eq!(distance(levels("aabb"), levels("aaab")), 0.25);
    assert_eq!(distance(levels("aabb"), levels("aacc")), 0.5);
    assert_eq!(distance(levels("aabb"), levels("ccdd")), 1.0);
    let keys =
        |first: usize| Column::from_text("x", (first..first + 100).map(|key| format!("k{key}")));
    assert_eq!(distance(keys(0), keys(100)), 0.0);
}
