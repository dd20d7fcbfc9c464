//! How predictions move with one column.

use fitwright_core::Result;
use fitwright_core::ndarray::{ArrayView2, Axis};

use crate::bars::dots;
use crate::{Chart, Picture, check_lengths};

const MOST_ROWS: usize = 60;

/// The `mean` prediction with `column` set to each value of `grid`.
///
/// `individual` has a row of predictions for each row of the data. Up to sixty of them, evenly
/// spread, are drawn behind the mean.
pub fn partial_dependence(
    column: &str,
    grid: &[f64],
    mean: &[f64],
    individual: Option<ArrayView2<'_, f64>>,
) -> Result<Picture> {
    check_lengths((grid.len(), "values in the grid"), (mean.len(), "means"))?;
    let mut chart = Chart::new("Partial dependence", column, "prediction");
    if let Some(rows) = individual {
        check_lengths((grid.len(), "means"), (rows.ncols(), "predictions for each row"))?;
        let (all, shown) = (rows.nrows(), rows.nrows().min(MOST_ROWS));
        let name =
            if shown < all { format!("{shown} of {all} rows") } else { "each row".to_owned() };
        for k in 0..shown {
            chart = chart.background(&name, grid, &rows.row(k * all / shown).to_vec());
        }
    }
    chart.line("mean", grid, mean).draw()
}

/// [`partial_dependence`] on a category: a dot for each of its `levels`, the highest first, with
/// whiskers of one standard deviation over the `individual` rows. The first thirty are shown.
pub fn partial_dependence_by_level(
    column: &str,
    levels: &[impl AsRef<str>],
    mean: &[f64],
    individual: Option<ArrayView2<'_, f64>>,
) -> Result<Picture> {
    let rows = individual.filter(|rows| rows.nrows() > 0);
    let spreads = rows.map(|rows| rows.std_axis(Axis(0), 0.0).to_vec());
    dots(&format!("Partial dependence on {column}"), "prediction", levels, mean, spreads.as_deref())
}
