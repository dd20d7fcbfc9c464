//! A candidate's parameters as the cells of a table.

use std::fmt::Debug;

use crate::{Result, ensure};

/// The members of a tuple or list as `Debug` prints them, or with one name the whole value.
pub(super) fn cells(params: &impl Debug, names: &[String]) -> Result<Vec<String>> {
    let text = format!("{params:?}");
    let cells = if names.len() == 1 { vec![text.as_str()] } else { members(&text) };
    ensure!(
        cells.len() == names.len(),
        Setting,
        "the search names {} parameters, but the candidate {text} has {}",
        names.len(),
        cells.len()
    );
    let unquote = |cell: &str| {
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell).to_owned()
    };
    Ok(cells.into_iter().map(unquote).collect())
}

/// Splits `(a, b, ..)` or `[a, b, ..]` at the commas outside quotes and inner brackets.
fn members(text: &str) -> Vec<&str> {
    let Some(inner) = text.strip_prefix(['(', '[']).and_then(|t| t.strip_suffix([')', ']'])) else {
        return vec![text];
    };
    let (mut depth, mut quote, mut escaped) = (0, None, false);
    let is_separator = |c: char| {
        match (quote, c) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = (c != open).then_some(open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            (None, _) => return c == ',' && depth == 0,
        }
        false
    };
    inner.split(is_separator).map(str::trim).collect()
}
