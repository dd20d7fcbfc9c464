//! Awkward and wrong input.

use fitwright_core::prelude::*;
use fitwright_plot::{self as plot, Chart};

use crate::gallery::scatter;
use crate::{labels, place};

#[test]
fn a_million_points_stay_a_small_file() -> Result<()> {
    let column = |stream| (0..1_000_000).map(|row| scatter(row, stream)).collect::<Vec<_>>();
    let picture = plot::predicted_against_actual(column(0), column(1))?;
    assert!(picture.to_string().len() < 150_000);
    assert!(labels(&picture).iter().any(|label| label.0.starts_with("1000000 rows")));
    Ok(())
}

#[test]
fn any_values_give_finite_places_and_distinct_ticks() -> Result<()> {
    let cases: [&[f64]; 10] = [
        &[],
        &[5.0],
        &[0.0, 0.0],
        &[f64::NAN, f64::INFINITY],
        &[f64::MIN, f64::MAX],
        &[5e-324, 1e-323],
        &[1e-18, 3e-18],
        &[1.7e12 + 1.0, 1.7e12 + 3.0],
        &[1.0, 1.0 + f64::EPSILON],
        &[1e-200, -1.0, 1e200],
    ];
    for values in cases {
        let chart = Chart::new("", "", "").band("", values, values, values).points(values, values);
        for picture in [chart.draw()?, chart.log_x().log_y().draw()?] {
            let svg = picture.to_string();
            assert!(!svg.contains("NaN") && !svg.contains("inf"), "{values:?}: {svg}");
            let mut ticks = labels(&picture);
            ticks.retain(|label| label.2 == 317.0);
            assert!(!ticks.is_empty(), "{values:?}");
            assert!(ticks.windows(2).all(|pair| pair[0].0 != pair[1].0), "{ticks:?}");
        }
    }
    Ok(())
}

#[test]
fn points_that_cannot_be_drawn_are_counted() -> Result<()> {
    place(&plot::residuals([1.0, f64::NAN], [1.0, 2.0])?, "Not finite, and so left out: 1.");
    Ok(())
}

#[test]
fn wrong_input_is_an_error_that_names_it() {
    let message = |result: Result<plot::Picture>| result.unwrap_err().to_string();
    assert_eq!(
        message(plot::residuals([1.0, 2.0], [1.0])),
        "there are 2 targets but 1 predictions"
    );
    assert!(message(plot::cv_curve("", &[1.0], "", &[1.0], &[], None)).contains("0 spreads"));
    assert!(message(plot::importances(&["age"], &[f64::NAN], None)).contains("`age`"));
    assert!(message(plot::ratios("", "", &["ols"], &[0.0])).contains("`ols` is 0"));
}

#[test]
fn a_saved_picture_is_its_svg() -> Result<()> {
    let (folder, picture) = (tempfile::tempdir()?, plot::residuals([1.0], [2.0])?);
    picture.save(folder.path().join("residuals.svg"))?;
    assert_eq!(std::fs::read_to_string(folder.path().join("residuals.svg"))?, picture.to_string());
    Ok(())
}
