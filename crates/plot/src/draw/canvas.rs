//! SVG elements. Users' words reach a picture only through [`Canvas::text`], which escapes them.

use std::fmt;

use super::text::HEADING_FONT;
use super::{Escaped, Text, colour};

/// A coordinate, to a tenth of a pixel.
pub(crate) struct Px(pub(crate) f64);

impl fmt::Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", (self.0 * 10.0).round() / 10.0 + 0.0)
    }
}

/// Which part of a text is at its point.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Pen {
    pub(crate) colour: &'static str,
    width: f64,
    dashes: &'static str,
}

impl Pen {
    pub(crate) fn thin(colour: &'static str) -> Self {
        Self { colour, width: 1.0, dashes: "none" }
    }

    pub(crate) fn dashed(colour: &'static str) -> Self {
        Self { dashes: "4 4", ..Self::thin(colour) }
    }

    pub(crate) fn series(series: usize) -> Self {
        const DASHES: [&str; 4] = ["none", "7 3", "2 2", "9 3 2 3"];
        Self { colour: colour(series), width: 2.0, dashes: DASHES[series % DASHES.len()] }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Canvas(String);

impl Canvas {
    /// Text whose middle is at height `y`.
    pub(crate) fn text(&mut self, x: f64, y: f64, anchor: Anchor, text: &Text) {
        let (x, y, anchor) = (Px(x), Px(y), ["start", "middle", "end"][anchor as usize]);
        self.0 += &format!(r#"<text x="{x}" y="{y}" dy=".35em" text-anchor="{anchor}""#);
        if text.is_heading {
            self.0 += &format!(r#" font-size="{HEADING_FONT}" font-weight="bold""#);
        }
        if let Some(colour) = text.colour {
            self.0 += &format!(r#" fill="{colour}""#);
        }
        if text.turn != 0.0 {
            self.0 += &format!(r#" transform="rotate({} {x} {y})""#, -text.turn);
        }
        let whole = text.whole.as_ref().map(|whole| format!("<title>{}</title>", Escaped(whole)));
        self.0 += &format!(">{}{}</text>\n", Escaped(&text.shown), whole.unwrap_or_default());
    }

    pub(crate) fn stroke(&mut self, path: &str, Pen { colour, width, dashes }: Pen) {
        self.path(path, &format!(
            r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}" stroke-linejoin="round""#
        ));
    }

    pub(crate) fn segment(&mut self, from: (f64, f64), to: (f64, f64), pen: Pen) {
        self.stroke(&format!("M{} {}L{} {}", Px(from.0), Px(from.1), Px(to.0), Px(to.1)), pen);
    }

    pub(crate) fn fill(&mut self, path: &str, colour: &str, opacity: f64) {
        self.path(path, &format!(r#"fill="{colour}" fill-opacity="{opacity}""#));
    }

    /// Shapes that meet without a seam.
    pub(crate) fn tiles(&mut self, path: &str, colour: &str) {
        self.path(path, &format!(r#"fill="{colour}" shape-rendering="crispEdges""#));
    }

    pub(crate) fn outlined(&mut self, path: &str, colour: &str, outline: &str) {
        self.path(path, &format!(r#"fill="{colour}" stroke="{outline}" stroke-width=".8""#));
    }

    /// The path around a rectangle.
    pub(crate) fn rectangle(x: f64, y: f64, width: f64, height: f64) -> String {
        format!("M{} {}h{}v{}h{}z", Px(x), Px(y), Px(width), Px(height), Px(-width))
    }

    fn path(&mut self, path: &str, style: &str) {
        if !path.is_empty() {
            self.0 += &format!("<path d=\"{path}\" {style}/>\n");
        }
    }
}

impl fmt::Display for Canvas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
