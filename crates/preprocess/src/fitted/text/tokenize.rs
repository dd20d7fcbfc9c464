//! Cutting text in any script into word and character n-grams.
//!
//! A text is first normalized, so that each of its n-grams is a slice of one string.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// What an n-gram is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unit {
    /// Runs of letters and digits. In a script without spaces, each character is a word.
    Word,
    /// The characters between two spaces, with a space at either end.
    Character,
}

/// The n-grams of `shortest` to `longest` units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ngrams {
    pub(crate) unit: Unit,
    pub(crate) shortest: usize,
    pub(crate) longest: usize,
}

impl Ngrams {
    /// The most units in an n-gram, which bounds the work for each character of a text.
    pub(crate) const LONGEST: usize = 16;

    pub(crate) fn is_valid(self) -> bool {
        1 <= self.shortest && self.shortest <= self.longest && self.longest <= Self::LONGEST
    }

    /// Appends `text` in lower case and Unicode's form NFKC, with one space around each word.
    pub(crate) fn normalize(self, text: &str, out: &mut String) {
        if self.unit == Unit::Word && text.is_ascii() {
            return push_ascii_words(text, out);
        }
        let folded;
        let text = if text.is_ascii() {
            text
        } else {
            folded = text.nfkc().collect::<String>().to_lowercase();
            &folded
        };
        let start = out.len();
        out.push(' ');
        let mut push = |word: &str| {
            out.push_str(word);
            out.push(' ');
        };
        match self.unit {
            Unit::Character => text.split_whitespace().for_each(push),
            Unit::Word => {
                // A typographic apostrophe parts words as the plain one does.
                let parts = |c: char| (c.is_ascii() && !c.is_ascii_alphanumeric()) || c == '’';
                for run in text.split(parts).filter(|run| !run.is_empty()) {
                    match run.is_ascii() {
                        true => push(run),
                        false => run.unicode_words().for_each(&mut push),
                    }
                }
            }
        }
        out[start..].make_ascii_lowercase();
    }

    /// Calls `visit` on each n-gram of a [normalized](Self::normalize) text. `bounds` is scratch.
    #[inline]
    pub(crate) fn for_each<'t>(
        self,
        text: &'t str,
        bounds: &mut Vec<usize>,
        mut visit: impl FnMut(&'t str),
    ) {
        bounds.clear();
        match self.unit {
            Unit::Word => {
                // Every place is written and only spaces are kept, which spares a branch.
                bounds.resize(text.len() / 2 + 2, 0);
                let mut n_spaces = 0;
                for (at, byte) in text.bytes().enumerate() {
                    bounds[n_spaces] = at;
                    n_spaces += usize::from(byte == b' ');
                }
                bounds.truncate(n_spaces);
                for n in self.shortest..=self.longest {
                    bounds.windows(n + 1).for_each(|spaces| visit(&text[spaces[0] + 1..spaces[n]]));
                }
            }
            Unit::Character => {
                for (at, character) in text.char_indices() {
                    bounds.push(at);
                    if character == ' ' && bounds.len() > 1 {
                        bounds.push(at + 1);
                        for n in self.shortest..=self.longest {
                            bounds.windows(n + 1).for_each(|ends| visit(&text[ends[0]..ends[n]]));
                        }
                        bounds.clear();
                        bounds.push(at);
                    }
                }
            }
        }
    }
}

/// What [`Ngrams::normalize`] appends for the words of ASCII text, with no branch at their ends.
fn push_ascii_words(text: &str, out: &mut String) {
    const STRIP: usize = 128;
    /// Each letter and digit in lower case, and a space for any other byte.
    const LOWER_CASE: [u8; 256] = {
        let (mut table, mut byte) = ([b' '; 256], 0_u8);
        while byte.is_ascii() {
            if byte.is_ascii_alphanumeric() {
                table[byte as usize] = byte.to_ascii_lowercase();
            }
            byte += 1;
        }
        table
    };
    let (mut kept, mut is_in_word) = ([0; STRIP], false);
    out.push(' ');
    for strip in text.as_bytes().chunks(STRIP) {
        let mut length = 0;
        for &byte in strip {
            kept[length % STRIP] = LOWER_CASE[usize::from(byte)];
            let is_part = LOWER_CASE[usize::from(byte)] != b' ';
            length += usize::from(is_part | is_in_word);
            is_in_word = is_part;
        }
        out.push_str(str::from_utf8(&kept[..length]).unwrap_or_default());
    }
    if is_in_word {
        out.push(' ');
    }
}
