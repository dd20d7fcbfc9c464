//! Telling free text from a category and from an identifier.

use foldhash::HashMap;

use crate::fitted::text::tokenize::{Ngrams, Unit};

/// The most values that are read, at even steps.
const SAMPLE: usize = 2000;
/// Among fewer values than this, all differing is no sign of anything.
pub(super) const FEWEST_VALUES: usize = 10;
/// Up to this many phrases that repeat are plain levels, whose words add nothing.
const FEW_LEVELS: usize = 40;
const WORDS: Ngrams = Ngrams { unit: Unit::Word, shortest: 1, longest: 1 };

/// What a column of strings holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    /// Levels that repeat, such as countries or product codes.
    Category,
    /// Many levels that repeat and share words, such as job titles. Both level and words count.
    Phrases,
    /// Values that mostly differ and share words, such as reviews. Only the words count.
    FreeText,
    /// Values that nearly all differ and share no words, such as order numbers.
    Identifier,
}

impl TextKind {
    /// The kind of a column with these `distinct` values in `n_values` rows that are not missing.
    ///
    /// ```
    /// use fitwright_preprocess::TextKind;
    ///
    /// let orders: Vec<String> = (0..50).map(|n| format!("ORDER-{n}")).collect();
    /// assert_eq!(TextKind::of(&orders, 50), TextKind::Identifier);
    /// assert_eq!(TextKind::of(&orders, 500), TextKind::Category);
    /// ```
    pub fn of(distinct: &[impl AsRef<str>], n_values: usize) -> Self {
        let share = distinct.len() as f64 / n_values as f64;
        if distinct.len() < FEWEST_VALUES || (distinct.len() <= FEW_LEVELS && share <= 0.5) {
            return Self::Category;
        }
        match is_language(distinct) {
            true if share > 0.5 => Self::FreeText,
            true => Self::Phrases,
            false if share >= 0.95 => Self::Identifier,
            false => Self::Category,
        }
    }
}

/// Whether the values are made of several words, of which a good share recur in other values.
/// A word with a digit is taken for part of a code, and one in nearly every value for a prefix.
fn is_language(distinct: &[impl AsRef<str>]) -> bool {
    let normalize = |value: &str| {
        let mut normalized = String::new();
        WORDS.normalize(value, &mut normalized);
        normalized
    };
    let sample = distinct.iter().step_by(distinct.len().div_ceil(SAMPLE));
    let sample: Vec<String> = sample.map(|value| normalize(value.as_ref())).collect();
    let (mut n_values_with, mut n_words) = (HashMap::<&str, usize>::default(), 0);
    for value in &sample {
        let mut words: Vec<&str> = value.split_whitespace().collect();
        words.sort_unstable();
        words.dedup();
        n_words += words.len();
        words.retain(|word| !word.contains(char::is_numeric));
        words.into_iter().for_each(|word| *n_values_with.entry(word).or_default() += 1);
    }
    let recurs = |&&count: &&usize| count > 1 && 10 * count < 9 * sample.len();
    let (n_plain, n_recurring): (usize, usize) =
        (n_values_with.values().sum(), n_values_with.values().filter(recurs).sum());
    let are_sentences = n_plain >= 4 * sample.len() && n_recurring > 0;
    are_sentences || (2 * n_words >= 3 * sample.len() && 5 * n_recurring >= n_words)
}
