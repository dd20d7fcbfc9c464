//! Telling columns that name or count the rows from columns that measure them.
//!
//! Values alone cannot tell: `year` and `x` count up as an index does. So numbers need a name too.

use fitwright_preprocess::TextKind;
use fitwright_table::{Column, ColumnKind, Table};
use heck::ToSnakeCase;

/// In fewer rows than this, all values differing is no sign of anything.
const ENOUGH_ROWS: usize = 10;

/// Why a column can say nothing about new rows, if that is plain without the target.
pub(super) fn why_useless(column: &Column, table: &Table) -> Option<&'static str> {
    let present = column.n_rows() - column.n_missing();
    let (name, is_text) = (Name::of(column), column.kind() == ColumnKind::Text);
    let n_distinct = std::cell::LazyCell::new(|| column.n_distinct());
    let share = || *n_distinct as f64 / present as f64;
    let is_code = || is_text || column.is_whole();
    let is_free_text = || {
        column.text().is_ok_and(|text| TextKind::of(text.levels(), present) == TextKind::FreeText)
    };
    if present == 0 {
        Some("it is empty")
    } else if is_text && column.n_rows() >= ENOUGH_ROWS && share() >= 0.95 && !is_free_text() {
        Some("nearly every value differs, as in an identifier")
    } else if is_written_index(column, &name, table)
        && is_code()
        // The index of frames that were stacked repeats.
        && (share() > 0.5 || (!is_text && *n_distinct >= 5 * ENOUGH_ROWS))
    {
        Some("it is the index of a data frame")
    } else if (name.is_identifier() && is_code() && share() > 0.5)
        || (name.may_count_rows() && column.is_whole() && counts_rows(column, *n_distinct))
    {
        Some("its name and values are those of an identifier")
    } else {
        None
    }
}

/// Whether the column's name says that it tells which person or thing a row is about.
pub(super) fn names_a_subject(column: &Column) -> bool {
    const SUBJECTS: [&str; 12] = [
        "subject",
        "subj",
        "patient",
        "participant",
        "person",
        "individual",
        "respondent",
        "customer",
        "client",
        "user",
        "student",
        "speaker",
    ];
    let name = Name::of(column);
    let stem = name.joined.strip_suffix("id").unwrap_or(&name.joined);
    let stem = stem.strip_suffix("name").unwrap_or(stem);
    name.is_identifier() || name.is_numbering() || SUBJECTS.contains(&stem)
}

/// A column's name in lower case, as words and with nothing between them.
pub(super) struct Name {
    words: Vec<String>,
    joined: String,
}

impl Name {
    pub(super) fn of(column: &Column) -> Self {
        let snake = column.name().replace('#', " no ").to_snake_case();
        let words: Vec<String> = snake.split('_').map(str::to_owned).collect();
        Self { joined: words.concat(), words }
    }

    pub(super) fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    fn is_identifier(&self) -> bool {
        const WHOLE: [&str; 7] = ["no", "index", "idx", "row", "rowname", "rownames", "rownumber"];
        WHOLE.contains(&self.joined.as_str()) || self.has_any(&["id", "uuid", "guid"])
    }

    /// Whether it ends as `Serial No` does. The number of a week or a dose is a measurement.
    fn is_numbering(&self) -> bool {
        const MEASURES: [&str; 16] = [
            "year", "quarter", "month", "week", "day", "hour", "period", "cycle", "trial", "visit",
            "round", "step", "dose", "atomic", "mass", "floor",
        ];
        let last = self.words.last().map_or("", String::as_str);
        ["no", "nr", "nbr", "num", "number"].contains(&last) && !self.has_any(&MEASURES)
    }

    fn may_count_rows(&self) -> bool {
        const COUNTERS: [&str; 21] = [
            "sn",
            "sno",
            "sl",
            "slno",
            "sr",
            "srno",
            "serial",
            "serialno",
            "seq",
            "sequence",
            "rownum",
            "rowno",
            "record",
            "obs",
            "observation",
            "case",
            "entry",
            "instant",
            "key",
            "pk",
            "counter",
        ];
        const WORDS_IN_ID: [&str; 9] =
            ["acid", "paid", "bid", "humid", "lipid", "fluid", "liquid", "solid", "valid"];
        let ends_in_id = self.joined.ends_with("id")
            && !WORDS_IN_ID.iter().any(|word| self.joined.ends_with(word));
        self.is_identifier()
            || self.is_numbering()
            || ends_in_id
            || COUNTERS.contains(&self.joined.as_str())
    }
}

/// Whether the name is one that pandas, R or Spark gives to the index when it writes or rereads it.
fn is_written_index(column: &Column, name: &Name, table: &Table) -> bool {
    let stem = name.joined.trim_end_matches(|c: char| c.is_ascii_digit());
    let others = table.columns().get(1..).unwrap_or_default();
    let is_first = table.columns().first().is_some_and(|first| first.name() == column.name());
    let has_other = |prefix: &str| others.iter().any(|other| other.name().starts_with(prefix));
    match column.name() {
        // The reader's name for a column with an empty heading, unless the file has no header.
        "column_1" => is_first && !has_other("column_2"),
        // R's name for the same, unless it is a coordinate or the only thing to learn from.
        "X" => is_first && others.len() > 2 && !has_other("Y") && counts_from_one(column),
        "" | "...1" | "level_0" => true,
        "_c0" => !has_other("_c1"),
        _ => stem == "unnamed" || stem == "indexlevel",
    }
}

fn counts_from_one(column: &Column) -> bool {
    column.numbers().is_ok_and(|values| values.iter().zip(1_u32..).all(|(&v, n)| v == f64::from(n)))
}

/// Whether whole numbers are all different, or go up one by one from row to row.
fn counts_rows(column: &Column, n_distinct: usize) -> bool {
    let Ok(values) = column.numbers() else { return false };
    let n_steps_of_one = values.windows(2).filter(|pair| pair[1] - pair[0] == 1.0).count();
    let is_counting = n_distinct >= 5 * ENOUGH_ROWS && 10 * n_steps_of_one >= 9 * values.len();
    values.len() >= ENOUGH_ROWS && (20 * n_distinct >= 19 * values.len() || is_counting)
}
