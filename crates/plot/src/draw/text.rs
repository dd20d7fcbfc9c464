//! Text that stays text and fits its place.
//!
//! The reader's machine picks the font, so widths are estimates that hold for the wider of the
//! common sans-serif faces.

use std::fmt::{self, Write};

use unicode_width::UnicodeWidthChar;

/// The size of ordinary text.
pub(crate) const FONT: f64 = 12.0;

/// Text as XML or HTML, between tags or in a quoted attribute.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\n' | '\r' | '\t' => f.write_char(letter),
            // XML has no way to hold these.
            '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(letter),
        })
    }
}

/// One line of text.
#[derive(Debug, Clone)]
pub(crate) struct Text {
    pub(super) shown: String,
    /// The whole of a shortened text, which appears under the pointer.
    pub(super) whole: Option<String>,
    pub(super) is_heading: bool,
    pub(super) colour: Option<&'static str>,
    /// Degrees anticlockwise.
    pub(super) turn: f64,
}

pub(super) const HEADING_FONT: f64 = 15.0;

impl Text {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self { shown: text.into(), whole: None, is_heading: false, colour: None, turn: 0.0 }
    }

    pub(crate) fn heading(self) -> Self {
        Self { is_heading: true, ..self }
    }

    pub(crate) fn colour(self, colour: &'static str) -> Self {
        Self { colour: Some(colour), ..self }
    }

    pub(crate) fn turned(self, turn: f64) -> Self {
        Self { turn, ..self }
    }

    /// Leaves out as much of the middle as it must, since long names tend to differ at their ends.
    pub(crate) fn within(self, room: f64) -> Self {
        if self.width() <= room {
            return self;
        }
        let half = (room - self.advance('…')) / 2.0;
        let fitting = |letters: &mut dyn Iterator<Item = char>| -> usize {
            let mut used = 0.0;
            let fits = |&letter: &char| {
                used += self.advance(letter);
                used <= half
            };
            letters.take_while(fits).map(char::len_utf8).sum()
        };
        let text = &self.shown;
        let (head, tail) = (fitting(&mut text.chars()), fitting(&mut text.chars().rev()));
        let shown = format!("{}…{}", &text[..head], &text[text.len() - tail..]);
        Self { shown, whole: Some(self.shown), ..self }
    }

    pub(crate) fn width(&self) -> f64 {
        self.shown.chars().map(|letter| self.advance(letter)).sum()
    }

    pub(crate) fn widest<'a>(texts: impl IntoIterator<Item = &'a Self>) -> f64 {
        texts.into_iter().map(Self::width).fold(0.0, f64::max)
    }

    fn advance(&self, letter: char) -> f64 {
        let ems = match letter {
            'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '\'' | '|' | '/' => 0.32,
            'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '!' => 0.4,
            'm' | 'M' | 'W' | '%' | '@' | '…' => 1.0,
            'a'..='v' | 'x'..='z' | '0'..='9' | '_' => 0.62,
            '\0'..='\u{7f}' => 0.8,
            _ => match letter.width() {
                Some(0) => 0.0,
                Some(2) => 1.25,
                _ if letter.is_lowercase() => 0.72,
                _ => 0.95,
            },
        };
        ems * if self.is_heading { 1.1 * HEADING_FONT } else { FONT }
    }
}

/// A number to this many significant digits, though a whole part is never rounded.
pub(crate) fn short_number(value: f64, digits: usize) -> String {
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    if value == 0.0 {
        return "0".to_owned();
    }
    if (1e-4..1e9).contains(&value.abs()) {
        let decimals = (digits as f64 - 1.0 - value.abs().log10().floor()).max(0.0) as usize;
        return trimmed(&format!("{value:.decimals$}"));
    }
    let scientific = format!("{value:.*e}", digits - 1);
    scientific.split_once('e').map_or(scientific.clone(), |(m, e)| format!("{}e{e}", trimmed(m)))
}
