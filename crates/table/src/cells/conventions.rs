//! What is known of a column apart from its own cells, and what was made of them.

use std::sync::Arc;

use encoding_rs::Encoding;
use fitwright_cells::{DateOrder, Mark, Markers, Side};
use fitwright_core::{FeatureKind, Result, bail};

use crate::ReadOptions;

/// Which decimal marks and date orders some cell has shown to be right, by allowing no other.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Evidence {
    marks: [bool; 2],
    orders: [bool; 2],
}

impl Evidence {
    pub(crate) fn show(&mut self, kind: FeatureKind, side: Side) {
        (if kind == FeatureKind::Date { &mut self.orders } else { &mut self.marks })[side] = true;
    }

    pub(crate) fn add(&mut self, other: Self) {
        for side in 0..2 {
            self.marks[side] |= other.marks[side];
            self.orders[side] |= other.orders[side];
        }
    }

    /// The side that cells of this kind have shown, unless they have shown both.
    pub(crate) fn only(self, kind: FeatureKind) -> Option<Side> {
        let [first, second] = if kind == FeatureKind::Date { self.orders } else { self.marks };
        (first != second).then_some(Side::from(second))
    }
}

/// What the caller has said about a column, and what its file is like.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conventions {
    pub(crate) markers: Markers,
    pub(crate) given_mark: Option<Mark>,
    given_order: Option<DateOrder>,
    /// Whether the column must be text (`true`) or must be numbers (`false`).
    pub(crate) as_text: Option<bool>,
    pub(crate) coerces: bool,
    pub(crate) may_change: bool,
    /// The character between cells, in delimited text.
    pub(crate) separator: Option<char>,
    pub(crate) encoding: Option<&'static Encoding>,
}

impl Conventions {
    /// What holds for every column.
    pub(crate) fn new(options: &ReadOptions) -> Result<Self> {
        let given_mark = options.decimal.and_then(Mark::of);
        if let (Some(other), None) = (options.decimal, given_mark) {
            bail!(Setting("decimal"), "`decimal` must be `.` or `,`, but is `{other}`");
        }
        let markers = Markers::new(&options.missing, given_mark);
        Ok(Self { markers, given_mark, given_order: options.date_order, ..Self::default() })
    }

    /// These conventions, with whatever the options say of one column.
    pub(crate) fn of_column(
        self: &Arc<Self>,
        options: &ReadOptions,
        name: &str,
    ) -> Result<Arc<Self>> {
        let lists = |columns: &[String]| columns.iter().any(|column| column == name);
        let (text, numbers, coerces) =
            (lists(&options.text), lists(&options.numbers), lists(&options.coerce));
        if text && (numbers || coerces) {
            let other = if numbers { "numbers" } else { "coerce" };
            bail!(Setting, "column `{name}` is in both `text` and `{other}`");
        }
        let (own, may_change) = (options.missing_in.get(name), lists(&options.allow_changed));
        if !(text || numbers || coerces || may_change || own.is_some()) {
            return Ok(self.clone());
        }
        Ok(Arc::new(Self {
            markers: Markers::new(
                options.missing.iter().chain(own.into_iter().flatten()),
                self.given_mark,
            ),
            as_text: (text || numbers).then_some(text),
            coerces,
            may_change,
            ..**self
        }))
    }

    /// The side that the caller chose for cells of this kind.
    pub(crate) fn given(&self, kind: FeatureKind) -> Option<Side> {
        match kind {
            FeatureKind::Date => self.given_order.map(|order| order as Side),
            _ => self.given_mark.map(|mark| mark as Side),
        }
    }

    /// How to read a column whose own cells, such as `1.234` or `01/02/2024`, allow either side.
    pub(crate) fn usual(
        &self,
        kind: FeatureKind,
        file: Evidence,
        has_commas: bool,
    ) -> Option<Side> {
        // Where semicolons part the cells, a point often groups thousands.
        let is_plain = kind != FeatureKind::Date && !has_commas && self.separator != Some(';');
        self.given(kind).or(file.only(kind)).or(is_plain.then_some(Mark::Point as Side))
    }
}

/// How the cells of a column became values.
#[derive(Debug, Clone, Default)]
pub(crate) struct Reading {
    pub(crate) unit: String,
    pub(crate) magnitudes: bool,
    /// The side that was taken, if any cell depends on it.
    pub(crate) side: Option<Side>,
    /// Whether the column's own cells showed that side.
    pub(crate) is_shown: bool,
    pub(crate) has_short_years: bool,
    /// Whether the source's type was one of whole numbers.
    pub(crate) is_integer: bool,
    /// What the whole file showed.
    pub(crate) file: Evidence,
}
