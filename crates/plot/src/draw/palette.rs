//! Colours. Whatever differs in colour also differs in dash, shape, place or label.

pub(crate) const INK: &str = "#222";
pub(crate) const MUTED: &str = "#666";
pub(crate) const FAINT: &str = "#bbb";
pub(crate) const GRID: &str = "#e8e8e8";

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart,
/// without the yellow, which is too light for a line.
pub(crate) const COLOURS: [&str; 7] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"];

pub(crate) fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

/// A closed path around the current point. There are 35 pairs of colour and marker.
pub(crate) fn marker(series: usize) -> &'static str {
    const SHAPES: [&str; 5] = [
        "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
        "m0-5l5 9h-10z",
        "m-3.5-3.5h7v7h-7z",
        "m0-5l5 5-5 5-5-5z",
        "m0 5l5-9h-10z",
    ];
    SHAPES[series % SHAPES.len()]
}

/// A colour mixed with white, of which it makes up `strength`.
pub(crate) fn tint(colour: &str, strength: f64) -> String {
    let rgb = u32::from_str_radix(&colour[1..], 16).unwrap_or(0);
    let [_, r, g, b] =
        rgb.to_be_bytes().map(|c| (255.0 - strength * f64::from(255 - c)).round() as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// From white at 0 to dark blue at 1, so that only lightness carries the amount.
pub(crate) fn shade(amount: f64) -> String {
    tint("#003f7d", amount)
}
