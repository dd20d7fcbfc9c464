//! Categories that differ only as typing makes them differ, such as `MALE` and `Male`.

use std::collections::BTreeMap;

use fitwright_cells::folded;

use crate::Column;
use crate::column::Values;

/// With more levels than this, a column holds names or codes, in which case may matter.
pub(crate) const MOST_CATEGORIES: usize = 500;

/// Gives each word of a text column its commonest spelling, with a note on each set of look-alikes.
///
/// Codes of one or two letters stay apart, since `AA`, `Aa` and `aa` may be three genotypes.
pub(crate) fn merge_spellings(column: &mut Column) -> Vec<String> {
    let (Values::Text(text), None) = (&column.values, column.conventions.as_text) else {
        return Vec::new();
    };
    let name = column.name();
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
                "read {names:?} in column `{name}` as {usual:?}; set `text` to keep them apart"
            ));
            merged.extend(names.into_iter().map(|name| (name, usual)));
        } else {
            notes.push(format!("column `{name}` holds {names:?}, which count as different"));
        }
    }
    if !merged.is_empty() {
        let tidied = text.renamed(|level| Some(merged.get(level).copied().unwrap_or(level)));
        column.written.get_or_insert(text.clone());
        column.values = Values::Text(tidied);
    }
    notes
}
