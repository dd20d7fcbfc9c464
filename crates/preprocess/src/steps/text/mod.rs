//! Steps that read text, which reaches them as the levels of a category column.
//!
//! A fitted step keeps no levels for a column that it replaces. Every level of new rows is then an
//! unseen one, which comes with its name, and a model file holds no training text.

#[cfg(feature = "decompose")]
mod encoder;
mod kind;
#[cfg(feature = "decompose")]
mod naive_bayes;
#[cfg(feature = "decompose")]
mod ridge;
mod tfidf;
mod vocabulary;

#[cfg(feature = "decompose")]
pub use encoder::TextEncoder;
use fitwright_core::{FeatureKind, Levels, Result, Schema};
pub use kind::TextKind;
pub use tfidf::Tfidf;

/// The kinds of column that a text step takes unless it is given a list.
const KINDS: &[FeatureKind] = &[FeatureKind::Category, FeatureKind::Text];

/// The schema with these columns as free text, of which it knows no level.
pub(crate) fn without_levels(schema: &Schema, columns: &[usize]) -> Result<Schema> {
    columns.iter().try_fold(schema.clone(), |schema, &column| {
        schema.with_levels(column, Levels::Text([].into()))?.with_kind(column, FeatureKind::Text)
    })
}

/// What the rows with any weight hold in a category column. The schema's own word is final.
#[cfg(feature = "decompose")]
pub(crate) fn kind_of_column(
    x: &fitwright_core::Features<'_>,
    column: usize,
    weights: Option<&[f64]>,
) -> Result<TextKind> {
    let levels = match x.schema().levels(column) {
        _ if x.schema().kind(column) == FeatureKind::Text => return Ok(TextKind::FreeText),
        Some(Levels::Text(levels)) if levels.len() >= kind::FEWEST_VALUES => levels,
        _ => return Ok(TextKind::Category),
    };
    let corpus = crate::fitted::text::corpus::Corpus::new(levels, &x.column(column)?, weights);
    let present = (0..corpus.texts.len()).filter(|&text| !corpus.texts[text].is_empty());
    let present: Vec<usize> = present.filter(|&text| corpus.frequency(text).0 > 0).collect();
    let n_values = present.iter().map(|&text| corpus.frequency(text).0 as usize).sum();
    Ok(TextKind::of(&present.iter().map(|&text| corpus.texts[text]).collect::<Vec<_>>(), n_values))
}
