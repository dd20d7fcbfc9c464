//! What all pictures are made of: text that fits, colours, axes, and marks whose number is bounded
//! by the size of the picture.

mod axis;
mod canvas;
mod dates;
mod frame;
mod marks;
mod palette;
mod text;

pub(crate) use axis::Axis;
pub(crate) use canvas::{Anchor, Canvas, Pen, Px};
pub(crate) use frame::{Frame, Key};
pub(crate) use marks::{Raster, band, cloud, line};
pub(crate) use palette::{COLOURS, FAINT, GRID, INK, MUTED, colour, marker, shade, tint};
pub(crate) use text::{Escaped, FONT, Text, short_number};

/// The empty space around a picture.
pub(crate) const MARGIN: f64 = 14.0;
