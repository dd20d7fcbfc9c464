//! Deciding what each whole column holds, once the rest of the file has had its say on decimal
//! marks and dates.

use fitwright_cells::{Mark, Side};
use fitwright_core::FeatureKind::Number;
use rayon::prelude::*;

use super::Written;
use super::body::Wanted;
use super::encode::{columns_per_task, spellings};
use super::piece::{Piece, Shown};
use super::source::Source;
use crate::cells::{Evidence, Reading, Survey, without_markers};
use crate::column::Values;
use crate::slots::Slots;
use crate::{Column, ColumnKind, Text};

enum Draft {
    /// Numbers that were read with the likely mark.
    Plain(Shown, Slots),
    Surveyed(Survey, Text),
    /// Values, and the cells as they are written if they are text.
    Settled(Values, Option<Text>),
    /// Cells that need codes before they can be surveyed.
    Cut(Written),
    /// Cells that must be cut from the text again.
    Uncut,
}

impl Draft {
    fn of_text(cells: Written, wanted: &Wanted) -> Self {
        let cells = Written { conventions: wanted.conventions.clone(), ..cells };
        match wanted.as_text.is_none() && !wanted.conventions.coerces && cells.is_free_text() {
            true => Self::Settled(Values::Written(cells), None),
            false => Self::Cut(cells),
        }
    }
}

/// The parsed `columns`, whose numbers were read with `mark`, under their `names` in the file. What
/// they show is added to the `file`'s evidence.
pub(super) fn settle(
    source: &Source,
    columns: Vec<(Piece, Slots)>,
    wanted: &[Wanted],
    names: &[String],
    mark: Mark,
    file: &mut Evidence,
) -> Vec<Column> {
    let draft = |((piece, slots), wanted): ((Piece, Slots), &Wanted)| match piece {
        Piece::Missing if wanted.as_text != Some(true) => Draft::Plain(Shown::NoMark, slots),
        Piece::Numbers(shown) => Draft::Plain(shown, slots),
        Piece::Dates => Draft::Settled(Values::Numeric(ColumnKind::Date, slots), None),
        Piece::Spans => Draft::of_text(source.written(slots), wanted),
        Piece::Missing | Piece::Mixed => Draft::Uncut,
    };
    let least = columns_per_task(source.n_rows());
    let mut drafts: Vec<Draft> =
        columns.into_par_iter().zip(wanted).with_min_len(least).map(draft).collect();
    survey_text(&mut drafts, source, wanted);

    for (draft, wanted) in drafts.iter().zip(wanted) {
        match draft {
            Draft::Plain(Shown::Decimal, _) => file.show(Number, mark as Side),
            Draft::Surveyed(survey, _) => file.add(survey.evidence(&wanted.conventions)),
            _ => {}
        }
    }
    let file = *file;
    for (draft, wanted) in drafts.iter_mut().zip(wanted) {
        if matches!(draft, Draft::Plain(Shown::Doubtful, _))
            && wanted.conventions.usual(Number, file, mark == Mark::Comma) != Some(mark as Side)
        {
            *draft = Draft::Uncut;
        }
    }
    survey_text(&mut drafts, source, wanted);

    let column = |(draft, wanted): (Draft, &Wanted)| {
        let (name, plain) = (&names[wanted.field], Reading { file, ..Reading::default() });
        let (values, reading, written) = match draft {
            Draft::Plain(shown, slots) => {
                let (side, is_shown) =
                    ((shown != Shown::NoMark).then_some(mark as Side), shown == Shown::Decimal);
                (
                    Values::Numeric(ColumnKind::Number, slots),
                    Reading { side, is_shown, ..plain },
                    None,
                )
            }
            Draft::Surveyed(survey, cells) => {
                let (values, reading) = survey.infer(name, &wanted.conventions, file);
                let written = (!matches!(values, Values::Numeric(..))).then_some(cells);
                (values, reading, written)
            }
            Draft::Settled(values, written) => (values, plain, written),
            Draft::Cut(_) | Draft::Uncut => unreachable!("all text has been surveyed"),
        };
        let mut column = Column::new(name, values).written_as(written);
        (column.reading, column.conventions) = (reading, wanted.conventions.clone());
        column
    };
    drafts.into_par_iter().zip(wanted).with_min_len(least).map(column).collect()
}

/// Settles or surveys every column that is cut or uncut.
fn survey_text(drafts: &mut [Draft], source: &Source, wanted: &[Wanted]) {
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
            Some(true) => Draft::Settled(
                Values::Text(without_markers(&text, &wanted.conventions.markers)),
                Some(text),
            ),
            _ => Draft::Surveyed(Survey::new(text.clone(), &wanted.conventions), text),
        };
    });
}
