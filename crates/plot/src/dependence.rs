//! How predictions move with one column.

use fitwright_core::ndarray::{ArrayView1, ArrayView2};
use fitwright_core::{Result, Sample};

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
    sweep(Chart::new("Partial dependence", column, "prediction"), grid, mean, individual)
}

/// [`partial_dependence`] on a column of dates.
pub fn partial_dependence_by_date(
    column: &str,
    grid: &[f64],
    mean: &[f64],
    individual: Option<ArrayView2<'_, f64>>,
) -> Result<Picture> {
    let chart = Chart::new("Partial dependence", column, "prediction").dates_x(true);
    sweep(chart, grid, mean, individual)
}

fn sweep(
    mut chart: Chart,
    grid: &[f64],
    mean: &[f64],
    individual: Option<ArrayView2<'_, f64>>,
) -> Result<Picture> {
    check_lengths((grid.len(), "values in the grid"), (mean.len(), "means"))?;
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
/// whiskers over the middle 80% of the `individual` rows. The first thirty are shown.
pub fn partial_dependence_by_level(
    column: &str,
    levels: &[impl AsRef<str>],
    mean: &[f64],
    individual: Option<ArrayView2<'_, f64>>,
) -> Result<Picture> {
    let rows = individual.filter(|rows| rows.nrows() > 0);
    let mut whiskers = Vec::new();
    if let Some(rows) = rows {
        check_lengths((mean.len(), "means"), (rows.ncols(), "predictions for each row"))?;
        let middle = |column: ArrayView1<'_, f64>| {
            let mut sample = Sample::new(column.to_vec(), None);
            sample.quantile(0.1).zip(sample.quantile(0.9)).unwrap_or_default()
        };
        whiskers.extend(rows.columns().into_iter().map(middle));
    }
    dots(&format!("Partial dependence on {column}"), "prediction", levels, mean, &whiskers)
}
