//! Values that dwarf their column: the fit is the optimum, or an error that says where they are.

use ndarray::s;

use crate::optimality::sample;
use crate::*;

const NONE: [&str; 0] = [];

/// The objective, from the model's own probabilities.
fn objective(model: &LogisticModel<u32>, x: &Array2<f64>, y: &[u32]) -> f64 {
    let logs = model.predict_log_proba(x).unwrap();
    let loss: f64 = y.iter().enumerate().map(|(row, &class)| -logs[(row, class as usize)]).sum();
    let (l1, l2) = (model.l1_ratio() / model.c(), (1.0 - model.l1_ratio()) / model.c());
    loss + model.coefficients().iter().map(|b| l1 * b.abs() + l2 * b * b / 2.0).sum::<f64>()
}

/// Puts each of some ever larger codes in these cells. Every fit must have the objective that
/// Newton's method reaches with the code `modest`, or name an outlier. Gives the errors.
#[track_caller]
fn refusals(
    (x, y): (&Array2<f64>, &[u32]),
    (rows, n_columns): (&[usize], usize),
    (modest, tolerance): (f64, f64),
) -> Vec<String> {
    let with = |code: f64| {
        let mut x = x.clone();
        rows.iter().for_each(|&row| x.slice_mut(s![row, ..n_columns]).fill(code.copysign(modest)));
        x
    };
    let mut refusals = Vec::new();
    for settings in [Logistic::new(), Logistic::new().l1_ratio(1.0), Logistic::unpenalized()] {
        let near = with(modest);
        let newton = settings.clone().solver(Solver::Newton);
        let best = objective(&newton.fit(&Dataset::new(&near, y).unwrap()).unwrap(), &near, y);
        for (code, is_sparse) in [(1e9, false), (1e15, true), (1e38, false), (1e100, false)] {
            let far = with(code);
            let x: Features<'_> = if is_sparse { sparse(&far).into() } else { far.view().into() };
            match settings.fit(&Dataset::new(x, y).unwrap()) {
                Ok(model) => {
                    let excess = objective(&model, &far, y) / best - 1.0;
                    assert!(excess.abs() < tolerance, "{excess:e} at {code:e} with {settings:?}");
                }
                Err(error) => {
                    let names = |row| {
                        (0..n_columns).any(|j| {
                            error.to_string().contains(&format!("row {row} of column {j} is"))
                        })
                    };
                    assert!(rows.iter().any(names), "{error} at {code:e} with {settings:?}");
                    refusals.push(format!("{error} at {code:e} with {settings:?}"));
                }
            }
        }
    }
    refusals
}

#[test]
fn one_far_row_on_either_side_gets_the_optimum() {
    let (x, two, three) = grid();
    for y in [&two, &three] {
        for row in (0..3).filter_map(|class| y.iter().position(|&own| own == class)) {
            for (n_columns, modest) in [(1, 1e8), (1, -1e8), (2, 1e8), (2, -1e8)] {
                assert_eq!(refusals((&x, y), (&[row], n_columns), (modest, 2e-7)), NONE);
            }
        }
    }
}

#[test]
fn a_far_row_does_not_mislead_a_hessian_that_pools_the_classes() {
    let (x, y) = sample(800, 30, 6, 1.0, 1);
    assert_eq!(refusals((&x, &y), (&[0], 1), (1e8, 2e-7)), NONE);
    assert!(refusals((&x, &y), (&[1], 2), (1e8, 2e-7)).len() <= 2);
}

#[test]
fn a_code_that_all_classes_have_in_one_column_acts_as_an_indicator() {
    let (x, two, three) = grid();
    let rows: Vec<usize> = (0..60).filter(|row| row % 3 != 0).collect();
    for (y, rows) in [(&two, &rows[..9]), (&two, &rows), (&three, &rows)] {
        assert_eq!(refusals((&x, y), (rows, 1), (1e5, 1e-4)), NONE);
    }
}

#[test]
fn a_code_in_most_rows_does_not_round_the_others_away() {
    let (x, two, _) = grid();
    let rows: Vec<usize> = (0..60).filter(|row| row % 3 != 0).collect();
    let y: Vec<u32> = (0..60).map(|row| if row % 3 == 0 { two[row] } else { 1 }).collect();
    assert_eq!(refusals((&x, &y), (&rows, 1), (1e4, 1e-6)), NONE);
}

#[test]
fn an_optimum_that_doubles_cannot_hold_is_an_error_that_names_the_cell() {
    // Two slopes would have to cancel to within one part in the code.
    let (x, two, three) = grid();
    let rows: Vec<usize> = (0..60).step_by(7).collect();
    for (y, n_columns) in [(&two, 2), (&three, 1), (&three, 2)] {
        assert!(refusals((&x, y), (&rows, n_columns), (1e5, 1e-4)).len() >= 6);
    }
}
