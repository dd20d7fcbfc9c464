//! Putting matrices side by side.

use fitwright_core::{Features, Matrix, Result, Schema, ensure};

use super::{RowReader, dense_rows, is_f32, sparse_rows};

/// The columns of all `parts` under the names of `output`. The result is sparse if some part is,
/// unless another has categories, which only a dense matrix can hold.
pub(crate) fn side_by_side(
    parts: &[Features<'_>],
    n_rows: usize,
    output: &Schema,
) -> Result<Features<'static>> {
    let (mut schema, mut starts, mut width) = (output.clone(), Vec::new(), 0);
    for part in parts {
        let made = part.n_rows();
        ensure!(made == n_rows, Shape, "a step turned {n_rows} rows into {made}");
        schema = carry_levels(schema, part.schema(), width)?;
        starts.push(width);
        width += part.n_columns();
    }
    let joined = if parts.iter().any(Features::is_sparse) && schema.categories().len() == 0 {
        let room = |row: usize| {
            let rooms = parts.iter().map(|part| match part.matrix() {
                Matrix::Sparse(part) => part.row(row).0.len(),
                _ => part.n_columns(),
            });
            rooms.sum()
        };
        let readers =
            || parts.iter().map(|p| (!p.is_sparse()).then(|| RowReader::new(p))).collect();
        sparse_rows((n_rows, width), room, readers, |readers: &mut Vec<_>, row, out| {
            for ((part, reader), start) in parts.iter().zip(readers).zip(&starts) {
                if let Some(reader) = reader {
                    reader
                        .read(row)
                        .iter()
                        .zip(*start..)
                        .for_each(|(&value, at)| out.push(at, value));
                } else if let Matrix::Sparse(part) = part.matrix() {
                    let (columns, values) = part.row(row);
                    columns
                        .iter()
                        .zip(values)
                        .for_each(|(&at, &v)| out.push(start + at as usize, v));
                }
            }
            Ok(())
        })?
    } else {
        let readers = || parts.iter().map(RowReader::new).collect::<Vec<_>>();
        dense_rows((n_rows, width), parts.iter().all(is_f32), readers, |readers, row, out| {
            for (reader, &start) in readers.iter_mut().zip(&starts) {
                let elements = reader.read(row);
                out[start..start + elements.len()].copy_from_slice(elements);
            }
            Ok(())
        })?
    };
    joined.with_schema(schema)
}

/// `output` with the levels and kinds of `source`, whose columns it holds from position `start` on.
///
/// The levels come from the rows at hand rather than from the fit, since new data may add some.
pub(crate) fn carry_levels(output: Schema, source: &Schema, start: usize) -> Result<Schema> {
    let mut categories = source.categories();
    let mut output = categories.try_fold(output, |output, (column, levels)| {
        match output.levels(start + column) {
            Some(known) if known == levels => Ok(output),
            _ => output.with_levels(start + column, levels.clone()),
        }
    })?;
    for column in 0..source.n_columns() {
        if source.kind(column) != output.kind(start + column) {
            output = output.with_kind(start + column, source.kind(column))?;
        }
    }
    Ok(output)
}
