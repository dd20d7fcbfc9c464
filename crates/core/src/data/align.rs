//! Matching new data to the columns and levels that a model was fitted on.

use std::borrow::Cow;

use foldhash::HashMap;
use rayon::prelude::*;

use super::dense::{lines_per_task, with_columns};
use super::{Features, Levels, Matrix, Schema};
use crate::{Result, bail, ensure};

impl Schema {
    /// Arranges `x` as this schema describes, copying it only if something has to move.
    ///
    /// Columns are matched by name where both sides have names, and others are left out;
    /// otherwise they are matched by position. Levels are matched by name. Levels that this
    /// schema lacks are listed after its own, so a code beyond its levels means "unseen". A bare
    /// matrix, with neither names nor levels, holds codes where the levels are text.
    ///
    /// # Errors
    /// If a column is missing, or is a number on one side and a category on the other.
    pub fn align<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        if x.schema() == self {
            return Ok(x.clone());
        }
        let x = self.match_columns(x)?;
        if let Some((column, _)) = x.schema().categories().find(|(c, _)| self.levels(*c).is_none())
        {
            let (name, column) = (self.name(column), self.describe(column));
            bail!(
                Column(name),
                "{column} held numbers when the model was fitted, but is a category here"
            );
        }
        let is_bare = x.schema().names().is_none() && x.schema().categories().len() == 0;
        let recode = |&(column, known): &(usize, &Levels)| {
            let (levels, codes) = match (known, x.schema().levels(column)) {
                (_, Some(given)) if given == known => return Ok(None),
                (_, Some(given)) => match_levels(known, given, x.column(column)?),
                (Levels::Numbers(known), None) => match_numbers(known, x.column(column)?),
                (Levels::Text(_), None) if is_bare => return Ok(None),
                (Levels::Text(_), None) => bail!(
                    Column(self.name(column)),
                    "{} was a category when the model was fitted, but has no levels here",
                    self.describe(column)
                ),
            };
            Ok(Some((column, levels, codes)))
        };
        let categories: Vec<_> = self.categories().collect();
        let columns = categories.par_iter().with_min_len(lines_per_task(x.n_rows()));
        let (mut schema, mut recoded) = (self.clone(), Vec::new());
        for outcome in columns.map(recode).collect::<Vec<Result<_>>>() {
            if let Some((column, levels, codes)) = outcome? {
                schema = schema.with_levels(column, levels)?;
                recoded.push((column, codes));
            }
        }
        let x = replace_columns(x, &recoded)?;
        // Only the codes of a bare matrix come straight from the caller.
        if is_bare && recoded.len() < categories.len() {
            x.with_schema(schema)
        } else {
            Ok(x.relabelled(schema))
        }
    }

    /// [`align`](Self::align) for one bare row. It allocates only where levels are numbers.
    #[inline]
    pub fn align_row<'a>(&self, row: &'a [f64]) -> Result<Cow<'a, [f64]>> {
        self.check_width(row.len())?;
        let mut row = Cow::Borrowed(row);
        for (column, levels) in self.categories() {
            let value = row[column];
            match levels {
                _ if value.is_nan() => {}
                Levels::Numbers(known) => {
                    // Levels are most often 0, 1, 2 and so on, and nearly always in order.
                    if f64::from(value as u32) != value || known.get(value as usize) != Some(&value)
                    {
                        let code = (known.binary_search_by(|level| level.total_cmp(&value)).ok())
                            .or_else(|| known.iter().position(|&level| level == value));
                        row.to_mut()[column] = code.unwrap_or(known.len()) as f64;
                    }
                }
                Levels::Text(known) => ensure!(
                    f64::from(value as u32) == value && value < known.len() as f64,
                    Data,
                    "{} has {} levels, but holds the code {value}",
                    self.describe(column),
                    known.len()
                ),
            }
        }
        Ok(row)
    }

    fn match_columns<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        match (self.names(), x.schema().names()) {
            (Some(wanted), Some(given)) if wanted != given => {
                let positions: HashMap<&String, usize> = given.iter().zip(0..).collect();
                let find = |name| match positions.get(name) {
                    Some(&position) => Ok(position),
                    None => {
                        bail!(Column(name), "the model needs column `{name}`, which the data lacks")
                    }
                };
                x.take_columns(&wanted.iter().map(find).collect::<Result<Vec<_>>>()?)
            }
            _ => self.check_width(x.n_columns()).map(|()| x.clone()),
        }
    }

    /// Refuses rows of another number of columns. A `compute` or `apply` that indexes by column
    /// starts with it.
    #[inline]
    pub fn check_width(&self, given: usize) -> Result<()> {
        let n = self.n_columns();
        ensure!(given == n, Shape, "the model was fitted on {n} columns, but the data has {given}");
        Ok(())
    }
}

/// Rewrites codes of `given` as codes of `known`, extended by the levels that it lacks.
fn match_levels(known: &Levels, given: &Levels, mut codes: Vec<f64>) -> (Levels, Vec<f64>) {
    let (known_names, given_names) = (known.names(), given.names());
    let positions: HashMap<&String, usize> = known_names.iter().zip(0..).collect();
    let mut names = known_names.to_vec();
    let mut recode = Vec::with_capacity(given.len());
    for name in given_names.iter() {
        recode.push(positions.get(name).copied().unwrap_or_else(|| {
            names.push(name.clone());
            names.len() - 1
        }));
    }
    for code in codes.iter_mut().filter(|code| !code.is_nan()) {
        *code = recode[*code as usize] as f64;
    }
    (if names.len() == known.len() { known.clone() } else { Levels::text(names) }, codes)
}

/// Rewrites numbers as positions in `known`, extended in ascending order by those that it lacks.
fn match_numbers(known: &[f64], mut values: Vec<f64>) -> (Levels, Vec<f64>) {
    // Adding zero makes −0 and 0 one level.
    let key = |value: f64| (value + 0.0).to_bits();
    let mut positions: HashMap<u64, usize> = known.iter().map(|&v| key(v)).zip(0..).collect();
    let mut levels = known.to_vec();
    for value in values.iter_mut().filter(|value| !value.is_nan()) {
        let code = positions.entry(key(*value)).or_insert_with(|| {
            levels.push(*value + 0.0);
            levels.len() - 1
        });
        *value = *code as f64;
    }
    if levels.len() > known.len() {
        levels[known.len()..].sort_unstable_by(f64::total_cmp);
        let mut ranks: Vec<f64> = (0..levels.len()).map(|code| code as f64).collect();
        for (rank, &level) in levels.iter().enumerate().skip(known.len()) {
            ranks[positions[&key(level)]] = rank as f64;
        }
        for code in values.iter_mut().filter(|code| !code.is_nan()) {
            *code = ranks[*code as usize];
        }
    }
    (Levels::Numbers(levels.into()), values)
}

fn replace_columns<'a>(x: Features<'a>, columns: &[(usize, Vec<f64>)]) -> Result<Features<'a>> {
    if columns.is_empty() {
        return Ok(x);
    }
    // Single precision counts exactly only this far.
    let fits_f32 =
        || columns.iter().flat_map(|(_, codes)| codes).all(|&c| c.max(0.0) <= 16_777_216.0);
    Ok(match x.matrix() {
        Matrix::F32(x) if fits_f32() => with_columns::<_, f32>(x, columns).into(),
        Matrix::F32(x) => with_columns::<_, f64>(x, columns).into(),
        Matrix::F64(x) => with_columns::<_, f64>(x, columns).into(),
        Matrix::Sparse(_) => bail!(Unsupported, "sparse features cannot hold category columns"),
    })
}
