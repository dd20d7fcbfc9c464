//! The distinct texts that some rows of a category column hold.

use std::borrow::Cow;

use fitwright_core::{Features, Result, bail};

use crate::fitted::matrix::weight;

/// The levels of a column of text.
pub(crate) fn levels<'x>(x: &'x Features<'_>, column: usize) -> Result<Cow<'x, [String]>> {
    match x.schema().levels(column) {
        Some(levels) => Ok(levels.names()),
        None => bail!(Column, "{} holds numbers, not text", x.schema().describe(column)),
    }
}

/// Each distinct text once, so that none is read twice. A missing value is the empty text.
pub(crate) struct Corpus<'a> {
    pub(crate) texts: Vec<&'a str>,
    /// For each row, the position of its text.
    pub(crate) text_of_row: Vec<u32>,
    /// The weight of all rows.
    pub(crate) weight: f64,
    /// For each text, the number of rows with any weight that hold it, and their weight.
    pub(crate) frequencies: Vec<(u32, f64)>,
}

impl<'a> Corpus<'a> {
    /// The texts of rows that hold these `codes` of `levels`.
    pub(crate) fn new(levels: &'a [String], codes: &[f64], weights: Option<&[f64]>) -> Self {
        let mut corpus = Self {
            texts: Vec::new(),
            text_of_row: Vec::new(),
            weight: 0.0,
            frequencies: Vec::new(),
        };
        let mut text_of_level = vec![None; levels.len() + 1];
        for (row, &code) in codes.iter().enumerate() {
            let level =
                if code.is_nan() { levels.len() } else { (code as usize).min(levels.len()) };
            let text = *text_of_level[level].get_or_insert_with(|| {
                corpus.texts.push(levels.get(level).map_or("", String::as_str));
                corpus.frequencies.push((0, 0.0));
                corpus.texts.len() as u32 - 1
            });
            let (weight, frequency) =
                (weight(weights, row), &mut corpus.frequencies[text as usize]);
            *frequency = (frequency.0 + u32::from(weight > 0.0), frequency.1 + weight);
            corpus.weight += weight;
            corpus.text_of_row.push(text);
        }
        corpus
    }
}
