//! Standard errors, tests and intervals.

use std::collections::HashMap;

use fitwright_linear::OlsSummary;

use crate::common::*;

const KINDS: [(&str, StandardErrors); 5] = [
    ("nonrobust", StandardErrors::Classical),
    ("HC0", StandardErrors::Hc0),
    ("HC1", StandardErrors::Hc1),
    ("HC2", StandardErrors::Hc2),
    ("HC3", StandardErrors::Hc3),
];

fn lines(summary: &OlsSummary) -> Vec<f64> {
    let rows = summary.coefficients().rows().iter();
    rows.flat_map(|r| [r.estimate, r.standard_error, r.statistic, r.p_value, r.lower, r.upper])
        .collect()
}

fn overall(summary: &OlsSummary) -> [f64; 4] {
    [summary.r_squared(), summary.adjusted_r_squared(), summary.f_statistic(), summary.f_p_value()]
}

fn ends(intervals: Result<Vec<Interval>>) -> Vec<f64> {
    intervals.unwrap().iter().flat_map(|interval| [interval.lower, interval.upper]).collect()
}

#[test]
fn summaries_match_statsmodels() {
    let stored: HashMap<String, HashMap<String, Vec<f64>>> =
        serde_json::from_str(include_str!("../data/summaries.json")).unwrap();
    let new_rows = [[10.0, 70.0], [25.0, 60.0]];
    for (name, kind) in KINDS {
        let summary = Ols::new().summary(&fitwright_datasets::cherry_trees(), kind).unwrap();
        assert_relative(&lines(&summary), &stored[name]["lines"], 1e-9);
        assert_relative(&overall(&summary), &stored[name]["fit"], 1e-9);
        assert_relative(
            &ends(summary.confidence_intervals(new_rows, 0.9)),
            &stored[name]["confidence"],
            1e-9,
        );
        assert_relative(
            &ends(summary.prediction_intervals(new_rows, 0.9)),
            &stored[name]["prediction"],
            1e-9,
        );
        assert!(summary.to_string().contains("on 2 and 28 degrees of freedom"));
    }
}

#[test]
fn weights_count_as_copies() {
    let copies: Vec<usize> = (0..12).flat_map(|i| vec![i; W[i] as usize]).collect();
    for (_, kind) in KINDS {
        let weighted = Ols::new().summary(&small().with_weights(W).unwrap(), kind).unwrap();
        let repeated = Ols::new().summary(&small().take_rows(&copies).unwrap(), kind).unwrap();
        assert_relative(&lines(&weighted), &lines(&repeated), 1e-10);
        assert_relative(&overall(&weighted), &overall(&repeated), 1e-10);
    }
}

#[test]
fn only_identified_coefficients_get_standard_errors() {
    let summary = |data: Data| Ols::new().summary(&data, StandardErrors::Classical).unwrap();
    let dummy = |i: usize, level: usize| f64::from(i % 2 == level);
    let full = summary(rows(12, |i| ([B[i], dummy(i, 0), dummy(i, 1)], Y[i])));
    let reduced = summary(rows(12, |i| ([B[i], dummy(i, 0)], Y[i])));
    let known: Vec<bool> =
        full.coefficients().rows().iter().map(|row| row.p_value.is_finite()).collect();
    assert_eq!(known, [false, true, false, false]);
    assert_relative(&lines(&full)[6..12], &lines(&reduced)[6..12], 1e-10);
    assert_relative(&overall(&full), &overall(&reduced), 1e-10);
    let interval = ends(reduced.confidence_intervals([[3.0, 0.0]], 0.95));
    assert_relative(&ends(full.confidence_intervals([[3.0, 0.0, 1.0]], 0.95)), &interval, 1e-10);
}

#[test]
fn a_summary_needs_something_to_estimate_the_noise_from() {
    let error = |data: Data, kind| Ols::new().summary(&data, kind).unwrap_err().to_string();
    assert!(
        error(small().take_rows(&[0, 1, 2]).unwrap(), StandardErrors::Classical)
            .contains("more rows")
    );
    assert!(
        error(small().with_weights([0.1; 12]).unwrap(), StandardErrors::Classical)
            .contains("scale them")
    );
    assert!(
        error(rows(12, |i| ([B[i], f64::from(i == 4)], Y[i])), StandardErrors::Hc3)
            .contains("row 4")
    );
}
