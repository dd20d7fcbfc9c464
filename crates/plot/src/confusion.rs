//! The confusion matrix.

use fitwright_core::Result;
use fitwright_metrics::ConfusionMatrix;

use crate::Picture;
use crate::draw::{Anchor, Canvas, GRID, INK, MARGIN, Text, shade, short_number};

const MOST: usize = 30;

/// The count for each true class (the rows) and predicted class (the columns), shaded by its share
/// of its row. Of more than thirty classes, the commonest are shown.
pub fn confusion_matrix(matrix: &ConfusionMatrix) -> Result<Picture> {
    let (classes, counts) = (matrix.classes(), matrix.counts());
    let totals: Vec<f64> = counts.outer_iter().map(|row| row.sum()).collect();
    let mut shown: Vec<usize> = (0..classes.len()).collect();
    shown.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    shown.truncate(MOST);
    shown.sort_unstable();
    let n = shown.len() as f64;

    let count = |row: usize, column: usize| Text::new(short_number(counts[[row, column]], 3));
    let widths =
        shown.iter().flat_map(|&row| shown.iter().map(move |&column| count(row, column).width()));
    let height = (280.0 / n).clamp(22.0, 72.0).round();
    let width = widths.fold(height - 6.0, f64::max).ceil() + 6.0;
    let names: Vec<Text> =
        shown.iter().map(|&class| Text::new(&classes[class]).within(200.0)).collect();
    let widest = Text::widest(&names);
    let (left, bottom) = (MARGIN + 28.0 + widest, n * height);
    let is_slanted = widest > width - 4.0;

    let mut canvas = Canvas::default();
    for (down, &row) in shown.iter().enumerate() {
        let y = down as f64 * height;
        for (across, &column) in shown.iter().enumerate() {
            let x = left + across as f64 * width;
            let share = if totals[row] > 0.0 { counts[[row, column]] / totals[row] } else { 0.0 };
            canvas.outlined(&Canvas::rectangle(x, y, width, height), &shade(share), GRID);
            if share > 0.0 || n <= 10.0 {
                let ink = if share > 0.6 { "#fff" } else { INK };
                canvas.text(
                    x + width / 2.0,
                    y + height / 2.0,
                    Anchor::Middle,
                    &count(row, column).colour(ink),
                );
            }
        }
        canvas.text(left - 6.0, y + height / 2.0, Anchor::End, &names[down]);
        let x = left + (down as f64 + 0.5) * width;
        match is_slanted {
            true => canvas.text(x, bottom + 10.0, Anchor::End, &names[down].clone().turned(45.0)),
            false => canvas.text(x, bottom + 13.0, Anchor::Middle, &names[down]),
        }
    }
    let below = bottom + 33.0 + if is_slanted { widest * 0.71 - 6.0 } else { 0.0 };
    canvas.text(left + n * width / 2.0, below, Anchor::Middle, &Text::new("predicted"));
    canvas.text(MARGIN + 6.0, bottom / 2.0, Anchor::Middle, &Text::new("true").turned(90.0));
    let caption = match classes.len() {
        all if all > MOST => {
            format!("The {MOST} commonest of {all} classes, shaded by share of the row.")
        }
        _ => "Shaded by share of the row.".to_owned(),
    };
    let picture =
        Picture::new("Confusion matrix", canvas, left + n * width + MARGIN, below + MARGIN);
    Ok(picture.with_caption(Some(caption)))
}
