//! What a model remembers of the table that it was fitted on, so that new rows are read alike.

use serde::{Deserialize, Serialize};

/// What the values in a column of features stand for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FeatureKind {
    /// Amounts.
    #[default]
    Number,
    /// 1 for true and 0 for false.
    Boolean,
    /// Days since 30 December 1899 in UTC, as spreadsheets count them. The fraction is the time of
    /// day, and [`UNIX_EPOCH_DAY`](Self::UNIX_EPOCH_DAY) is 1 January 1970.
    Date,
    /// A time of day or a duration, in days: 06:00 is 0.25.
    Time,
    /// Positions in the column's [levels](super::Schema::levels).
    Category,
    /// Free text. It is stored as a category whose levels are whole cells, so new rows are
    /// expected to bring levels of their own.
    Text,
}

impl FeatureKind {
    /// The value of 1 January 1970 in a [date](Self::Date) column.
    pub const UNIX_EPOCH_DAY: f64 = 25_569.0;

    /// Whether a column of this kind holds positions in a list of levels.
    pub fn has_levels(self) -> bool {
        matches!(self, Self::Category | Self::Text)
    }
}

/// One column of a training table: what it held, how that was written, and how it was spread.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InputColumn {
    /// What the cells were read as.
    #[serde(skip_serializing_if = "is_default")]
    pub kind: FeatureKind,
    /// How the cells were written.
    #[serde(skip_serializing_if = "is_default")]
    pub notation: Notation,
    /// How the values were spread.
    pub summary: Summary,
}

/// How the cells of a column were written. Whatever the source did not show is left empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notation {
    /// The sign or word that the numbers had, such as `$`, `%` or `mm`.
    #[serde(skip_serializing_if = "is_default")]
    pub unit: String,
    /// Whether `K`, `M` and `B` after a number multiplied it.
    #[serde(skip_serializing_if = "is_default")]
    pub magnitudes: bool,
    /// The decimal mark.
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<char>,
    /// Whether the day came before the month.
    #[serde(skip_serializing_if = "is_default")]
    pub day_first: Option<bool>,
    /// The markers of a missing value, besides the [usual ones](crate::text::MISSING_TEXT).
    #[serde(skip_serializing_if = "is_default")]
    pub missing: Vec<String>,
    /// Other spellings that training read as one of the levels, such as `MALE` for `Male`.
    #[serde(skip_serializing_if = "is_default")]
    pub spellings: Vec<String>,
    /// Whether every cell that is not a value was taken for missing.
    #[serde(skip_serializing_if = "is_default")]
    pub coerce: bool,
    /// The character between the file's cells, unless it was a comma.
    #[serde(skip_serializing_if = "is_default")]
    pub separator: Option<char>,
    /// The file's encoding, unless it was UTF-8.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: Option<String>,
}

/// The distribution of a column, in a size that does not depend on its rows or levels.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// The number of rows.
    pub rows: usize,
    /// The number of rows with no value.
    #[serde(skip_serializing_if = "is_default")]
    pub missing: usize,
    /// The least and the greatest finite value, in a column of values that has any.
    #[serde(skip_serializing_if = "is_default")]
    pub range: Option<[f64; 2]>,
    /// The standard deviation of the finite values.
    #[serde(skip_serializing_if = "is_default")]
    pub sd: f64,
    /// The mean of each tenth of the sorted values, as a fraction of the way through the range.
    #[serde(skip_serializing_if = "is_default")]
    pub tenths: Vec<f32>,
    /// The commonest levels of a category, each as its position and its number of rows.
    #[serde(skip_serializing_if = "is_default")]
    pub commonest: Vec<(u32, usize)>,
    /// The number of levels that only one row had. Their share of the rows estimates how often a
    /// new row brings a new level (Good, 1953).
    #[serde(skip_serializing_if = "is_default")]
    pub singletons: usize,
}

impl Summary {
    /// The mean of each tenth of the sorted values, in the column's own units.
    pub fn tenth_means(&self) -> impl Iterator<Item = f64> {
        let [least, greatest] = self.range.unwrap_or_default();
        self.tenths.iter().map(move |&part| {
            let part = f64::from(part);
            least * (1.0 - part) + greatest * part
        })
    }
}

/// Wide tables have many columns, so a model file leaves out whatever says nothing.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
