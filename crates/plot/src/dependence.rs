//! How predictions move with one column.

use fitwright_core::Result;
use fitwright_core::ndarray::ArrayView2;

use crate::curves::counting;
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
    draw(Chart::new("Partial dependence", column, "prediction"), grid, mean, individual)
}

/// [`partial_dependence`] on a category, with its `levels` in place of a grid.
pub fn partial_dependence_by_level(
    column: &str,
    levels: &[impl AsRef<str>],
    mean: &[f64],
    individual: Option<ArrayView2<'_, f64>>,
) -> Result<Picture> {
    check_lengths((levels.len(), "levels"), (mean.len(), "means"))?;
    let names = levels.iter().map(|level| level.as_ref().to_owned()).collect();
    let chart = Chart::new("Partial dependence", column, "prediction").x_names(names);
    draw(chart, &counting(0, levels.len()), mean, individual)
}

fn draw(
    mut chart: Chart,
    x: &[f64],
    mean: &[f64],
    individual: Option<ArrayView2<'_, f64>>,
) -> Result<Picture> {
    if let Some(rows) = individual {
        check_lengths((x.len(), "means"), (rows.ncols(), "predictions for each row"))?;
        let (all, shown) = (rows.nrows(), rows.nrows().min(MOST_ROWS));
        let name =
            if shown < all { format!("{shown} of {all} rows") } else { "each row".to_owned() };
        for k in 0..shown {
            chart = chart.background(&name, x, &rows.row(k * all / shown).to_vec());
        }
    }
    chart.line("mean", x, mean).draw()
}
