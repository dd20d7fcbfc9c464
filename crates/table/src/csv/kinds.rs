//! Deciding what each whole column holds, once the rest of the file has had its say on decimal
//! marks and dates.

use rayon::prelude::*;

use super::Written;
use super::body::Wanted;
use super::encode::{columns_per_task, spellings};
use super::piece::{Piece, Shown};
use super::source::Source;
use crate::ColumnKind;
use crate::cells::{Conventions, Mark, Survey};
use crate::column::Values;
use crate::slots::Slots;

enum Draft {
    /// Numbers that were read with the likely mark.
    Plain(Shown, Slots),
    Surveyed(Survey),
    Settled(Values),
    /// Cells that need codes before they can be surveyed.
    Cut(Written),
    /// Cells that must be cut from the text again.
    Uncut,
}

impl Draft {
    fn of_text(cells: Written, wanted: &Wanted) -> Self {
        match wanted.as_text.is_none() && cells.is_free_text() {
            true => Self::Settled(Values::Written(cells)),
            false => Self::Cut(cells),
        }
    }
}

/// The values of the parsed `columns`, whose numbers were read with `mark`. What they show is added
/// to the `conventions`.
pub(super) fn settle(
    source: &Source,
    columns: Vec<(Piece, Slots)>,
    wanted: &[Wanted],
    mark: Mark,
    conventions: &mut Conventions,
) -> Vec<Values> {
    let draft = |((piece, slots), wanted): ((Piece, Slots), &Wanted)| match piece {
        Piece::Missing if wanted.as_text != Some(true) => Draft::Plain(Shown::NoMark, slots),
        Piece::Numbers(shown) => Draft::Plain(shown, slots),
        Piece::Dates => Draft::Settled(Values::Numeric(ColumnKind::Date, slots)),
        Piece::Spans => Draft::of_text(source.written(slots), wanted),
        Piece::Missing | Piece::Mixed => Draft::Uncut,
    };
    let least = columns_per_task(source.n_rows());
    let mut drafts: Vec<Draft> =
        columns.into_par_iter().zip(wanted).with_min_len(least).map(draft).collect();
    survey_text(&mut drafts, source, wanted, conventions);

    for draft in &drafts {
        match draft {
            Draft::Plain(Shown::Decimal, _) => conventions.evidence.marks[mark as usize] = true,
            Draft::Surveyed(survey) => conventions.evidence.add(survey.evidence()),
            _ => {}
        }
    }
    if conventions.mark(mark == Mark::Comma) != Some(mark) {
        let doubtful = drafts.iter_mut().filter(|d| matches!(d, Draft::Plain(Shown::Doubtful, _)));
        doubtful.for_each(|draft| *draft = Draft::Uncut);
        survey_text(&mut drafts, source, wanted, conventions);
    }

    let values = |(draft, wanted): (Draft, &Wanted)| match draft {
        Draft::Plain(_, slots) => Values::Numeric(ColumnKind::Number, slots),
        Draft::Surveyed(survey) if wanted.as_text.is_some() => survey.numbers(conventions),
        Draft::Surveyed(survey) => survey.infer(conventions),
        Draft::Settled(values) => values,
        Draft::Cut(_) | Draft::Uncut => unreachable!("all text has been surveyed"),
    };
    drafts.into_par_iter().zip(wanted).with_min_len(least).map(values).collect()
}

/// Settles or surveys every column that is cut or uncut.
fn survey_text(
    drafts: &mut [Draft],
    source: &Source,
    wanted: &[Wanted],
    conventions: &Conventions,
) {
    let uncut: Vec<_> =
        drafts.iter_mut().zip(wanted).filter(|(draft, _)| matches!(draft, Draft::Uncut)).collect();
    let fields: Vec<usize> = uncut.iter().map(|(_, wanted)| wanted.field).collect();
    (uncut.into_par_iter().zip(source.cut_again(&fields)))
        .for_each(|((draft, wanted), cells)| *draft = Draft::of_text(cells, wanted));

    let cells =
        drafts.iter().filter_map(|d| if let Draft::Cut(cells) = d { Some(cells) } else { None });
    let texts = spellings(&cells.collect::<Vec<_>>());
    let least = columns_per_task(source.n_rows());
    let cut: Vec<_> =
        drafts.iter_mut().zip(wanted).filter(|(draft, _)| matches!(draft, Draft::Cut(_))).collect();
    cut.into_par_iter().zip(texts).with_min_len(least).for_each(|((draft, wanted), text)| {
        *draft = match wanted.as_text {
            Some(true) => Draft::Settled(Values::Text(Survey::text(&text, conventions))),
            _ => Draft::Surveyed(Survey::new(text, conventions)),
        };
    });
}
