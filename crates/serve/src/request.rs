//! From the fields of a request to a row of features.

use std::cell::RefCell;

use fitwright_cells::{
    Cell, Level, LevelReader, Markers, ValueReader, fields_of, fields_of_json, fold_into, folded,
    is_usual_marker, shortened,
};
use fitwright_core::ndarray::Array2;
use fitwright_core::{Error, ErrorKind, Features, Levels, Result, Schema, bail};
use foldhash::HashMap;
use serde::Serialize;

/// A record whose fields are named as a model's columns: a struct or map with `Serialize`, or
/// [`Json`].
pub trait Request {
    #[doc(hidden)]
    fn fields(&self, each: &mut dyn FnMut(&str, Cell<'_>)) -> Result<()>;
}

impl<S: Serialize> Request for S {
    fn fields(&self, each: &mut dyn FnMut(&str, Cell<'_>)) -> Result<()> {
        fields_of(self, each).map_err(|error| error.within("the request"))
    }
}

/// The text of one JSON object, which is read where it lies.
#[derive(Debug, Clone, Copy)]
pub struct Json<B>(pub B);

impl<B: AsRef<[u8]>> Request for Json<B> {
    fn fields(&self, each: &mut dyn FnMut(&str, Cell<'_>)) -> Result<()> {
        fields_of_json(self.0.as_ref(), each)
    }
}

/// The code in a [`Row`] of a level that training did not have. It is beyond any list of levels.
const UNSEEN: f64 = (1 << 30) as f64;

/// A request's features. Its memory goes back to the thread, for the next request.
#[derive(Debug, Default)]
pub(crate) struct Row {
    /// A value or code for each of the model's columns, and then whatever is computed from them.
    pub(crate) values: Vec<f64>,
    is_given: Vec<bool>,
    /// The column and the name of each unseen level.
    pub(crate) unseen: Vec<(usize, String)>,
    key: String,
}

type Buffers = (Vec<f64>, Vec<bool>, String);

thread_local!(static SPARE: RefCell<Buffers> = const { RefCell::new((Vec::new(), Vec::new(), String::new())) });

impl Row {
    fn new(n_columns: usize) -> Self {
        let (mut values, mut is_given, key) = SPARE.try_with(RefCell::take).unwrap_or_default();
        values.clear();
        values.resize(n_columns, f64::NAN);
        is_given.clear();
        is_given.resize(n_columns, false);
        Self { values, is_given, unseen: Vec::new(), key }
    }

    /// The row as any model takes it, with each unseen level listed after the known ones.
    pub(crate) fn features(&self, schema: &Schema) -> Result<Features<'static>> {
        let (mut values, mut schema) = (self.values[..schema.n_columns()].to_vec(), schema.clone());
        for (column, name) in &self.unseen {
            let known = schema.levels(*column).map(Levels::names).unwrap_or_default();
            values[*column] = known.len() as f64;
            let levels = Levels::text(known.iter().chain([name]));
            schema = schema.with_levels(*column, levels)?;
        }
        let row = Array2::from_shape_vec((1, values.len()), values).map_err(Error::other)?;
        Features::from(row).with_schema(schema)
    }
}

impl Drop for Row {
    fn drop(&mut self) {
        use std::mem::take;
        let buffers = (take(&mut self.values), take(&mut self.is_given), take(&mut self.key));
        _ = SPARE.try_with(|spare| spare.replace(buffers));
    }
}

#[derive(Debug)]
enum CellReader {
    Values(ValueReader),
    Levels(LevelReader),
    /// A category whose levels are numbers, with the position of each by its bits.
    Numbered(ValueReader, HashMap<u64, usize>),
}

#[derive(Debug)]
struct Field {
    name: String,
    reader: CellReader,
}

/// Reads requests for one model.
#[derive(Debug)]
pub(crate) struct RequestReader {
    fields: Vec<Field>,
    exact: HashMap<String, usize>,
    /// By [folded] name, or `None` where two columns fold alike.
    loose: HashMap<String, Option<usize>>,
}

/// Adding zero makes −0 and 0 one level.
fn bits(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

impl RequestReader {
    /// `markers` are those that a step of the model knows, besides those in its schema.
    pub(crate) fn new(schema: &Schema, markers: &[String]) -> Self {
        let markers = Markers::new(markers, None);
        let field = |column| {
            let input = schema.input(column);
            let values = || ValueReader::new(input).told(&markers, false, false);
            let reader = match schema.levels(column) {
                None => CellReader::Values(values()),
                Some(Levels::Text(known)) => {
                    CellReader::Levels(LevelReader::new(known, input.map(|input| &**input)))
                }
                Some(Levels::Numbers(known)) => CellReader::Numbered(
                    values(),
                    known.iter().copied().map(bits).zip(0..).collect(),
                ),
            };
            Field { name: schema.name(column).into_owned(), reader }
        };
        let fields: Vec<Field> = (0..schema.n_columns()).map(field).collect();
        let mut loose = HashMap::default();
        for (column, field) in fields.iter().enumerate() {
            loose
                .entry(folded(&field.name))
                .and_modify(|only| *only = None)
                .or_insert(Some(column));
        }
        Self {
            exact: fields.iter().map(|field| field.name.clone()).zip(0..).collect(),
            loose,
            fields,
        }
    }

    pub(crate) fn read(&self, request: &dyn Request, may_be_absent: &[bool]) -> Result<Row> {
        let (mut row, mut outcome) = (Row::new(self.fields.len()), Ok(()));
        let (mut next, mut n_given, mut has_others) = (0, 0, false);
        request.fields(&mut |name, cell| {
            // Most requests have their fields in the model's order.
            let is_next = self.fields.get(next).is_some_and(|field| field.name == name);
            match if is_next { Some(next) } else { self.exact.get(name).copied() } {
                Some(column) if outcome.is_ok() => {
                    outcome = self.set(&mut row, column, name, cell);
                    (next, n_given) = (column + 1, n_given + 1);
                }
                _ => has_others = true,
            }
        })?;
        if outcome.is_ok() && n_given < self.fields.len() && has_others {
            // As in a table, a name in another case is taken where the exact one is absent.
            request.fields(&mut |name, cell| {
                fold_into(name, &mut row.key);
                if let Some(&Some(column)) = self.loose.get(&row.key)
                    && !row.is_given[column]
                    && outcome.is_ok()
                {
                    outcome = self.set(&mut row, column, name, cell);
                }
            })?;
        }
        outcome?;
        let is_wanting = |&column: &usize| !row.is_given[column] && !may_be_absent[column];
        if n_given < self.fields.len()
            && let Some(column) = (0..self.fields.len()).find(is_wanting)
        {
            let name = &self.fields[column].name;
            bail!(
                Column(name),
                "the request has no field `{name}`; send null if its value is missing"
            );
        }
        Ok(row)
    }

    #[inline]
    fn set(&self, row: &mut Row, column: usize, name: &str, cell: Cell<'_>) -> Result<()> {
        if std::mem::replace(&mut row.is_given[column], true) {
            bail!(Column(name), "the request has the field `{name}` twice");
        }
        let mut unseen = |level: String| {
            row.unseen.push((column, level));
            UNSEEN
        };
        let value = match (&self.fields[column].reader, cell) {
            (_, Cell::Nested) => Err("is a list or a record, not a single value".to_owned()),
            (CellReader::Values(reader), _) => reader.read(cell),
            (CellReader::Numbered(reader, codes), _) => {
                reader.read(cell).map(|value| match codes.get(&bits(value)) {
                    _ if value.is_nan() => value,
                    Some(&code) => code as f64,
                    None => unseen((value + 0.0).to_string()),
                })
            }
            (CellReader::Levels(reader), _) => {
                let (spelling, is_typed) = (cell.spelled(), !matches!(cell, Cell::Text(_)));
                Ok(match reader.read(&spelling, is_typed) {
                    _ if is_typed && spelling.is_empty() => f64::NAN,
                    Level::Missing => f64::NAN,
                    Level::Known(code) => code.into(),
                    // A file's reader knows these, even for a model with no record of its table.
                    Level::Unseen(level) if is_usual_marker(&level) => f64::NAN,
                    Level::Unseen(level) => unseen(level.into_owned()),
                })
            }
        };
        row.values[column] = value.map_err(|why| {
            // What follows the semicolon is the reading option to set, which a client has not got.
            let why = why.split(';').next().unwrap_or_default();
            let message = format!("field `{name}`: `{}` {why}", shortened(&cell.spelled()));
            Error::new(ErrorKind::Data, message).about_column(name)
        })?;
        Ok(())
    }
}
