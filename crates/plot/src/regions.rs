//! Where in a plane a classifier predicts each class.

use fitwright_core::ndarray::Array2;
use fitwright_core::{Classification, Dataset, Features, Label, Predict, Result, Task, ensure};

use crate::Picture;
use crate::draw::{Axis, Frame, Key, MUTED, Pen, Px, Raster, colour, marker, tint};

/// The class that a model of two numeric columns predicts at each place, under the rows of `data`
/// with their true classes. Of rows that would hide each other, one is drawn.
pub fn decision_regions<L: Label>(
    model: &impl Predict<Task = Classification<L>>,
    data: &Dataset<'_, Classification<L>>,
) -> Result<Picture> {
    let x = model.schema().align(data.features())?;
    let y = model.task().recode(data.task(), data.y())?;
    draw(&x, &y, model.task().class_names(), &|grid| model.compute(grid))
}

type Classify<'a> = &'a dyn Fn(&Features<'_>) -> Result<Vec<u32>>;

fn draw(
    x: &Features<'_>,
    y: &[u32],
    classes: &[String],
    classify: Classify<'_>,
) -> Result<Picture> {
    const MOST_DRAWN_IN_FULL: usize = 1500;
    let (schema, n) = (x.schema(), x.n_columns());
    ensure!(n == 2, Shape, "decision regions need a model of 2 columns, but this has {n}");
    schema.check_numeric("a picture of decision regions")?;
    let (across, up) = (x.column(0)?, x.column(1)?);
    let axis = |values: &[f64]| Axis::around(values.iter().copied(), false);
    let mut frame =
        Frame::new((axis(&across), &schema.name(0)), (axis(&up), &schema.name(1)), 480.0, 360.0);

    let mut regions = Raster::over(&frame, 3.0, 0);
    let (n_cells, n_across) = (regions.cells.len(), regions.n_across);
    let centre = |(cell, column): (usize, usize)| match column {
        0 => frame.x.value(((cell % n_across) as f64 + 0.5) / n_across as f64),
        _ => frame.y.value(1.0 - ((cell / n_across) as f64 + 0.5) / (n_cells / n_across) as f64),
    };
    let grid = Features::from(Array2::from_shape_fn((n_cells, 2), centre));
    regions.cells = classify(&grid.with_schema(schema.clone())?)?;
    for (class, path) in
        regions.paths(classes.len(), |&class| Some(class as usize)).iter().enumerate()
    {
        frame.canvas.tiles(path, &tint(colour(class), 0.3));
    }

    frame.canvas.stroke(&regions.borders(), Pen::thin(MUTED));

    let mut taken: Raster<Option<(u64, usize, _)>> =
        Raster::over(&frame, if y.len() > MOST_DRAWN_IN_FULL { 12.0 } else { 1.0 }, None);
    // Rows are often sorted by class, so the one that stands for a square is picked by a hash.
    for (row, place) in
        (0..y.len()).filter_map(|row| Some((row, frame.place(across[row], up[row])?)))
    {
        let (square, rank) =
            (taken.at(place), (row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        if square.is_none_or(|(best, ..)| rank < best) {
            *square = Some((rank, y[row] as usize, place));
        }
    }
    let (mut paths, mut shown) = (vec![String::new(); classes.len()], 0);
    for &(_, class, (x, y)) in taken.cells.iter().flatten() {
        paths[class] += &format!("M{} {}{}", Px(x), Px(y), marker(class));
        shown += 1;
    }
    for (class, path) in paths.iter().enumerate() {
        frame.canvas.outlined(path, colour(class), "#fff");
    }
    let legend: Vec<_> =
        classes.iter().enumerate().map(|(k, name)| (Key::Marker(k), name.as_str())).collect();
    let caption =
        (y.len() > MOST_DRAWN_IN_FULL).then(|| format!("{shown} of {} rows are drawn.", y.len()));
    Ok(frame.finish("Decision regions", &legend).with_caption(caption))
}
