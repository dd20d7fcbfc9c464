//! Categories that differ only as typing makes them differ, such as `MALE` and `Male`.

use std::collections::BTreeMap;

use crate::Text;
use crate::names::folded;

/// With more levels than this, a column holds names or codes, in which case may matter.
pub(super) const MOST_CATEGORIES: usize = 500;

/// The text with each word in its commonest spelling, and a note on each set of look-alikes.
///
/// Codes of one or two letters stay apart, since `AA`, `Aa` and `aa` may be three genotypes.
pub(super) fn merge_spellings(text: &Text, column: &str) -> (Text, Vec<String>) {
    let mut alike = BTreeMap::<String, Vec<usize>>::new();
    let levels = if text.levels().len() <= MOST_CATEGORIES { text.levels() } else { &[] };
    levels.iter().zip(0..).for_each(|(level, at)| alike.entry(folded(level)).or_default().push(at));

    let counts = std::cell::LazyCell::new(|| text.counts());
    let (mut merged, mut notes) = (foldhash::HashMap::default(), Vec::new());
    for (word, spellings) in alike.iter().filter(|(_, spellings)| spellings.len() > 1) {
        let names: Vec<&str> = spellings.iter().map(|&at| &*levels[at]).collect();
        if word == "no" || word.chars().filter(|letter| letter.is_alphabetic()).count() > 2 {
            let usual =
                spellings.iter().max_by_key(|&&at| counts[at]).map_or("", |&at| &levels[at]);
            notes.push(format!(
                "read {names:?} in column `{column}` as {usual:?}; set `text` to keep them apart"
            ));
            merged.extend(names.into_iter().map(|name| (name, usual)));
        } else {
            notes.push(format!("column `{column}` holds {names:?}, which count as different"));
        }
    }
    (text.renamed(|level| Some(merged.get(level).copied().unwrap_or(level))), notes)
}
