//! Finding a name that was not typed exactly.

use fitwright_cells::folded;
use fitwright_core::{Error, ErrorKind};

/// The candidate that `name` is most likely a slip for, if any is close.
///
/// ```
/// use fitwright_table::nearest;
///
/// assert_eq!(nearest("Body Mas", ["bill_length", "body_mass"]), Some("body_mass"));
/// assert_eq!(nearest("island", ["bill_length", "body_mass"]), None);
/// ```
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    fitwright_core::text::closest(name, candidates, folded)
}

/// The name of a column that has none.
pub(crate) fn unnamed(position: usize) -> String {
    format!("column_{}", position + 1)
}

/// The error for a column that is not among `names`.
pub(crate) fn no_column(name: &str, names: &[&str]) -> Error {
    const LISTED: usize = 12;
    let hint = if names.iter().enumerate().all(|(position, name)| *name == unnamed(position)) {
        format!(
            "the table has no header, so its {} columns are called `column_1` and so on; give \
             `names`, or set `header` if the first row holds them",
            names.len()
        )
    } else if let Some(near) = nearest(name, names.iter().copied()) {
        format!("did you mean `{near}`?")
    } else {
        let more = if names.len() > LISTED { ", ..." } else { "" };
        format!("the columns are `{}`{more}", names[..names.len().min(LISTED)].join("`, `"))
    };
    Error::new(ErrorKind::Column, format!("there is no column `{name}`; {hint}")).about_column(name)
}

/// The error for a model's column that is not among `names`.
pub(crate) fn lacking(name: &str, names: &[&str]) -> Error {
    no_column(name, names).within("the data lacks a column that the model needs")
}

/// The position among `names` of each wanted column that is there.
///
/// A name that differs only as [`folded`] allows is taken if no other could be meant.
pub(crate) fn find_columns(wanted: &[String], names: &[&str]) -> Vec<Option<usize>> {
    let exact: foldhash::HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
    let loose = std::cell::LazyCell::new(|| {
        let mut loose = foldhash::HashMap::<String, (usize, Vec<usize>)>::default();
        wanted.iter().for_each(|name| loose.entry(folded(name)).or_default().0 += 1);
        names
            .iter()
            .zip(0..)
            .for_each(|(name, at)| loose.entry(folded(name)).or_default().1.push(at));
        loose
    });
    let find = |name: &String| match exact.get(name.as_str()) {
        Some(&position) => Some(position),
        None => match &loose[&folded(name)] {
            (1, alike) if alike.len() == 1 => Some(alike[0]),
            _ => None,
        },
    };
    wanted.iter().map(find).collect()
}
