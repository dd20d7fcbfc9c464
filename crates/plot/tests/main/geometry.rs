//! Marks are where the labels say that their values are.

use fitwright_core::prelude::*;
use fitwright_plot::{self as plot, Chart};

use crate::gallery::ByRule;
use crate::{labels, paths, place, points};

const BLUE: &str = "#0072b2";

#[test]
fn a_line_passes_through_the_ticks_of_its_values() -> Result<()> {
    let picture =
        Chart::new("", "", "").log_x().line("", &[1000.0, 10.0, 100.0], &[4.0, 2.0, 7.0]).draw()?;
    let expected = [("10", "2"), ("100", "7"), ("1000", "4")]
        .map(|(x, y)| (place(&picture, x).0, place(&picture, y).1));
    assert_eq!(points(&paths(&picture, "stroke", BLUE)[0]), expected);
    assert!((expected[0].0 + expected[2].0 - 2.0 * expected[1].0).abs() < 0.3);
    Ok(())
}

#[test]
fn a_residual_is_actual_minus_predicted() -> Result<()> {
    let picture = plot::residuals([103.0, 198.0], [100.0, 200.0])?;
    let dots: Vec<_> = paths(&picture, "fill", BLUE).iter().flat_map(|path| points(path)).collect();
    assert_eq!(
        dots,
        [("100", "3"), ("200", "-2")].map(|(x, y)| (place(&picture, x).0, place(&picture, y).1))
    );
    Ok(())
}

#[test]
fn thinning_a_long_line_keeps_a_single_spike() -> Result<()> {
    let x: Vec<f64> = (0..100_000).map(f64::from).collect();
    let y: Vec<f64> = x.iter().map(|&x| if x == 54_321.0 { 9.0 } else { 1.0 }).collect();
    let picture = Chart::new("", "", "").line("", &x, &y).draw()?;
    let line = points(&paths(&picture, "stroke", BLUE)[0]);
    assert!(line.len() < 2000);
    assert_eq!(line.iter().filter(|point| point.1 == place(&picture, "9").1).count(), 1);
    Ok(())
}

#[test]
fn a_line_breaks_at_a_missing_value() -> Result<()> {
    let picture = Chart::new("", "", "")
        .line("", &[1.0, 2.0, 3.0, 4.0, 5.0], &[1.0, 2.0, f64::NAN, 2.0, 1.0])
        .draw()?;
    assert_eq!(paths(&picture, "stroke", BLUE)[0].matches('M').count(), 2);
    Ok(())
}

#[test]
fn true_classes_are_rows_and_predicted_ones_columns() -> Result<()> {
    let matrix = fitwright_metrics::confusion_matrix(["a", "a", "a", "b"], ["b", "b", "b", "b"])?;
    let picture = plot::confusion_matrix(&matrix)?;
    let (three, one) = (place(&picture, "3"), place(&picture, "1"));
    assert_eq!((three.0, three.1), (one.0, place(&picture, "a").1));
    Ok(())
}

#[test]
fn ratios_go_both_ways_from_one_by_their_logarithm() -> Result<()> {
    let picture = plot::ratios("", "", &["faster", "slower"], &[4.0, 0.25])?;
    let length = |colour| -> f64 {
        paths(&picture, "fill", colour)[0].split(['h', 'v']).nth(1).unwrap().parse().unwrap()
    };
    assert!(length(BLUE) > 100.0 && length(BLUE) == -length("#e69f00"));
    assert_eq!(points(&paths(&picture, "fill", BLUE)[0])[0].0, place(&picture, "1").0);
    Ok(())
}

#[test]
fn importances_are_sorted_and_say_how_many_are_left_out() -> Result<()> {
    let names: Vec<String> = (0..50).map(|k| format!("x{k}")).collect();
    let picture = plot::importances(&names, &(0..50).map(f64::from).collect::<Vec<_>>(), None)?;
    assert!(place(&picture, "x49").1 < place(&picture, "x20").1);
    assert!(labels(&picture).iter().all(|label| label.0 != "x19"));
    place(&picture, "The first 30 of 50.");
    Ok(())
}

#[test]
fn a_region_starts_where_the_model_changes_its_answer() -> Result<()> {
    let data = Dataset::new([[0.0, 100.0], [10.0, 200.0]], ["a", "b"].map(String::from))?;
    let model = ByRule(data.signature(), |x, y| u32::from(x > 4.0 && y < 160.0));
    let picture = plot::decision_regions(&model, &data)?;
    let corner = points(&paths(&picture, "shape-rendering", "crispEdges")[1])[0];
    assert!((corner.0 - place(&picture, "4").0).abs() <= 1.6);
    assert!((corner.1 - place(&picture, "160").1).abs() <= 1.6);
    Ok(())
}

#[test]
fn a_tree_names_its_tests_and_puts_yes_on_the_left() -> Result<()> {
    use fitwright_core::{Levels, Schema};
    let schema =
        Schema::named(["length", "island"])?.with_levels(1, Levels::text(["p", "q", "r"]))?;
    let picture =
        plot::tree(&crate::gallery::tree()?, &schema, &["a", "b", "c"].map(String::from), 2)?;
    let across = ["a (97%)", "≤ 43.35", "b (90%)", "≤ 206.5", "c (100%)", "is p or r", "b (70%)"];
    assert!(across.map(|text| place(&picture, text).0).is_sorted());
    assert_eq!(place(&picture, "more splits").0, place(&picture, "b (90%)").0);
    Ok(())
}
