//! Telling labels from amounts, where they look alike.

use fitwright_cells::{Markers, Parsed, Style, is_symbol_unit};
use fitwright_core::FeatureKind;

use super::{Doubt, Survey};
use crate::Text;

/// Up to this many different words may be slips among numbers, or the names of a few categories.
pub(super) const FEW: usize = 10;

/// Whether a cell is a number, date or boolean, and so is unlikely to be a column's name.
pub(crate) fn is_value(cell: &str) -> bool {
    fitwright_cells::parse_plain(cell.as_bytes(), fitwright_cells::Mark::Point).is_some()
        || Parsed::read(cell, Style::default()).is_some_and(|cell| is_symbol_unit(&cell.unit))
}

/// Whether a cell is a date or a time.
pub(crate) fn is_moment(cell: &str) -> bool {
    let kind = Parsed::read(cell, Style::default()).map(|cell| cell.kind);
    matches!(kind, Some(FeatureKind::Date | FeatureKind::Time))
}

/// Whether a cell is neither a value of any kind nor missing.
pub(crate) fn is_word(cell: &str, markers: &Markers) -> bool {
    Parsed::read(cell, Style::default()).is_none() && !markers.is_missing_value(cell)
}

/// Whether a cell such as `1,12` could be two answers to a question of several choices.
pub(crate) fn could_be_list(cell: &str) -> bool {
    let is_choice = |part: &str| !part.starts_with('0') && part.parse().is_ok_and(|n: u8| n <= 30);
    cell.split(',').all(is_choice)
}

/// Cells as text, without the missing ones.
pub(crate) fn without_markers(cells: &Text, markers: &Markers) -> Text {
    const REGIONS: [&str; 16] = [
        "AMER", "ANZ", "APAC", "APJ", "ASIA", "Asia", "EMEA", "EU", "EUW", "Europe", "JAPAC",
        "LAC", "LATAM", "MEA", "MENA", "OCE",
    ];
    // Among other pairs of capitals or beside a region, `NA` is Namibia or North America.
    let levels = cells.levels();
    let is_pair =
        |level: &String| level.len() == 2 && level.bytes().all(|b| b.is_ascii_uppercase());
    let are_pairs =
        || levels.len() > 3 && levels.iter().all(|l| is_pair(l) || markers.is_missing(l));
    let are_regions =
        || levels.len() <= 2 * FEW && levels.iter().any(|l| REGIONS.contains(&l.as_str()));
    let keeps_na = (are_pairs() || are_regions()) && !markers.is_given("NA");
    cells.renamed(|level| {
        (!markers.is_missing(level) || (keeps_na && level == "NA")).then_some(level)
    })
}

impl Survey {
    /// Whether the column is text, rather than values with perhaps some strays among them.
    pub(super) fn is_text(&self) -> bool {
        let (values, value_rows) = self.tally(|level| self.value(level).is_some());
        let (words, word_rows) = self.tally(|level| self.is_stray(level));
        let is_one_marker = words == 1 && values > 2;
        let is_mostly_words = (word_rows > value_rows && !is_one_marker)
            || (words > FEW && 9 * word_rows > value_rows);
        // `3G` and `36 months` are fair names for a few categories.
        let has_fraction = |level| {
            self.value(level)
                .is_some_and(|cell| cell.readings.iter().flatten().any(|v| v.fract() != 0.0))
        };
        let is_labels =
            !is_symbol_unit(&self.unit) && values <= FEW && self.tally(has_fraction).0 == 0;
        let is_three_way = self.kind == FeatureKind::Boolean && words > 0;
        is_mostly_words
            || is_labels
            || is_three_way
            || self.is_codes(value_rows)
            || self.is_false_months()
    }

    /// Whether the numbers are names: padded with zeros, or too long for an `f64` to tell apart.
    fn is_codes(&self, value_rows: usize) -> bool {
        if !self.values().all(|(_, cell)| cell.bytes().all(|byte| byte.is_ascii_digit())) {
            return false;
        }
        let width = self.values().next().map(|(_, cell)| cell.len());
        let is_even = self.values().all(|(_, cell)| Some(cell.len()) == width);
        let is_rounded = |(level, digits): (usize, &str)| {
            let value = self.value(level).and_then(|cell| cell.readings[0]);
            digits.len() > 15
                && value.is_some_and(|v| *digits != format!("{v:.0}") && *digits != v.to_string())
        };
        let padded_rows = self.padded_rows();
        (padded_rows > 0 && is_even)
            || (padded_rows > 1 && 10 * padded_rows >= value_rows)
            || self.values().any(is_rounded)
    }

    fn padded_rows(&self) -> usize {
        let padded = self.values().filter(|(_, cell)| cell.len() > 1 && cell.starts_with('0'));
        padded.map(|(level, _)| self.counts[level]).sum()
    }

    /// Whether what parse as months are seasons, as `2011-12` is, or days, as `Jan-15` may be.
    fn is_false_months(&self) -> bool {
        let last_two = |cell: &str| cell.get(cell.len().checked_sub(2)?..)?.parse::<u8>().ok();
        let is_season = |cell: &str| {
            let first = cell.get(..4).and_then(last_two).filter(|_| cell.len() == 7);
            first.is_some_and(|year| Some((year + 1) % 100) == last_two(cell))
        };
        let are_seasons = || {
            let mut present = self.text.levels().iter().filter(|cell| cell.starts_with(['1', '2']));
            present.clone().count() > 1 && present.all(|cell| is_season(cell))
        };
        let are_days = || {
            let day =
                |cell: &str| last_two(cell).filter(|day| cell.len() == 6 && (1..=31).contains(day));
            let days: Option<foldhash::HashSet<u8>> =
                self.values().map(|(_, cell)| day(cell)).collect();
            days.is_some_and(|days| days.len() >= 28)
        };
        self.kind == FeatureKind::Date && (are_seasons() || are_days())
    }

    /// Fixed-width exports pad amounts with zeros too. Many different padded numbers are doubted,
    /// unless they count up from the start or the column's name says that they are codes.
    pub(super) fn check_padding(&self, name: &str) -> Result<(), Doubt> {
        const CODES: [&str; 22] = [
            "account", "cep", "code", "county", "cp", "fips", "id", "isbn", "key", "naics", "no",
            "nr", "num", "number", "phone", "plz", "postal", "sic", "sku", "ssn", "tract", "upc",
        ];
        const AMOUNTS: [&str; 12] = [
            "amount", "amt", "balance", "cents", "cost", "income", "price", "qty", "quantity",
            "salary", "total", "weight",
        ];
        let (values, value_rows) = self.tally(|level| self.value(level).is_some());
        let is_digits =
            |(_, cell): (usize, &str)| cell.len() < 16 && cell.bytes().all(|b| b.is_ascii_digit());
        if self.padded_rows() == 0
            || self.tally(|level| self.is_stray(level)).0 > 0
            || !self.values().all(is_digits)
        {
            return Ok(());
        }
        let name = name.to_lowercase();
        let has_word = |words: &[&str]| {
            name.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
        };
        let names_codes = has_word(&CODES)
            || name.contains("zip")
            || name.ends_with("code")
            || (name.ends_with("id") && !name.ends_with("paid"));
        let numbers = self.values().filter_map(|(_, cell)| cell.parse::<usize>().ok());
        let counts_up = numbers.max().is_some_and(|last| 4 * last <= 5 * values);
        let is_varied = values > 2 * FEW && 2 * self.padded_rows() > value_rows && !counts_up;
        let is_doubted = !names_codes && (is_varied || has_word(&AMOUNTS));
        self.refuse(
            |level| is_doubted && self.text.levels()[level].starts_with('0'),
            |_| "may be an amount or a code; list the column in `numbers` or in `text`".to_owned(),
        )
    }
}
