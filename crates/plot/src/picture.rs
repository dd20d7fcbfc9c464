//! A finished drawing.

use std::fmt;
use std::path::Path;

use fitwright_core::{Result, write_atomically};

use crate::draw::{Anchor, Canvas, Escaped, FONT, INK, MARGIN, MUTED, Text};

const TITLE_HEIGHT: f64 = 36.0;
const CAPTION_HEIGHT: f64 = 20.0;

/// A picture. It displays as an SVG document, which also stands as it is inside HTML.
#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    title: String,
    caption: Option<String>,
    body: Canvas,
    width: f64,
    height: f64,
}

impl Picture {
    pub(crate) fn new(title: &str, body: Canvas, width: f64, height: f64) -> Self {
        let (width, height) = (width.max(380.0).ceil(), height.ceil());
        Self { title: title.to_owned(), caption: None, body, width, height }
    }

    pub(crate) fn width(&self) -> f64 {
        self.width
    }

    /// Says what is left out of the picture, or how to read it.
    pub(crate) fn with_caption(self, caption: Option<String>) -> Self {
        Self { caption, ..self }
    }

    /// The same picture under another title.
    #[must_use]
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Writes an SVG file. An existing file is replaced only once the new one is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| Ok(write!(file, "{self}")?))
    }
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, room) = (self.width, self.width - 2.0 * MARGIN);
        let mut height = TITLE_HEIGHT + self.height;
        let mut words = Canvas::default();
        words.text(MARGIN, 19.0, Anchor::Start, &Text::new(&self.title).heading().within(room));
        if let Some(caption) = &self.caption {
            words.text(
                MARGIN,
                height + 4.0,
                Anchor::Start,
                &Text::new(caption).colour(MUTED).within(room),
            );
            height += CAPTION_HEIGHT;
        }
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{}" font-family="Helvetica,Arial,sans-serif" font-size="{FONT}" fill="{INK}">"#,
            Escaped(&self.title)
        )?;
        writeln!(f, r##"<rect width="{width}" height="{height}" fill="#fff"/>"##)?;
        writeln!(
            f,
            "{words}<g transform=\"translate(0 {TITLE_HEIGHT})\">\n{}</g>\n</svg>",
            self.body
        )
    }
}
