//! The cells of one record: a struct, a map or a JSON object.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;

use fitwright_core::text::strict_json;
use fitwright_core::{Error, ErrorKind, FeatureKind, Result};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Spelled;

/// One cell of new data, with the type that its source gave it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    /// A null.
    Missing,
    /// A number, boolean, date or time. NaN is missing.
    Value(FeatureKind, f64),
    /// A number in single precision.
    Single(f32),
    /// A whole number, which may be too long for an `f64`.
    Integer(i128),
    /// Text, as it came.
    Text(&'a str),
    /// A list or a record.
    Nested,
}

impl<'a> Cell<'a> {
    /// The cell as a CSV file would have it. A missing one is empty.
    pub fn spelled(self) -> Cow<'a, str> {
        match self {
            Self::Value(kind, value) if !value.is_nan() => Spelled(kind, value).to_string().into(),
            Self::Single(value) if !value.is_nan() => value.to_string().into(),
            Self::Integer(value) => value.to_string().into(),
            Self::Text(text) => text.into(),
            Self::Nested => "[…]".into(),
            _ => "".into(),
        }
    }
}

/// Hands each field of a struct or map to `each`, with its name. After its first use on a thread
/// it does not allocate.
pub fn fields_of(record: &impl Serialize, each: &mut dyn FnMut(&str, Cell<'_>)) -> Result<()> {
    thread_local!(static PACKED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    // MessagePack keeps every float's bits and the order of the fields.
    let mut packed = PACKED.take();
    packed.clear();
    let mut packer =
        rmp_serde::Serializer::new(&mut packed).with_struct_map().with_human_readable();
    record.serialize(&mut packer).map_err(|error| Error::wrap(ErrorKind::Data, error))?;
    let read = rmp_serde::Deserializer::from_read_ref(&packed).deserialize_map(Record(each));
    PACKED.set(packed);
    read.map_err(|_| {
        Error::new(ErrorKind::Data, "it is not a struct, or a map with strings as keys")
    })
}

/// Hands each field of a JSON object to `each`, with its name. A bare `NaN` is a null.
pub fn fields_of_json(json: &[u8], each: &mut dyn FnMut(&str, Cell<'_>)) -> Result<()> {
    let json = if json.contains(&b'N') { strict_json(json, None) } else { json.into() };
    let mut reader = serde_json::Deserializer::from_slice(&json);
    let read = reader.deserialize_map(Record(each)).and_then(|()| reader.end());
    read.map_err(|error| Error::wrap(ErrorKind::Format, error).within("invalid JSON"))
}

struct Record<'a>(&'a mut dyn FnMut(&str, Cell<'_>));

/// A key, which JSON can lend unless it has an escape.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Record<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(Key(name)) = fields.next_key()? {
            fields.next_value_seed(Field(|cell: Cell<'_>| self.0(&name, cell)))?;
        }
        Ok(())
    }
}

struct Field<F>(F);

impl<F: FnOnce(Cell<'_>)> Field<F> {
    fn is<E>(self, cell: Cell<'_>) -> Result<(), E> {
        self.0(cell);
        Ok(())
    }
}

impl<'de, F: FnOnce(Cell<'_>)> DeserializeSeed<'de> for Field<F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, F: FnOnce(Cell<'_>)> Visitor<'de> for Field<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.is(Cell::Missing)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.is(Cell::Value(FeatureKind::Boolean, value.into()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.is(Cell::Integer(value.into()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.is(Cell::Integer(value.into()))
    }

    fn visit_f32<E: de::Error>(self, value: f32) -> Result<(), E> {
        self.is(Cell::Single(value))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.is(Cell::Value(FeatureKind::Number, value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.is(Cell::Text(text))
    }

    fn visit_bytes<E: de::Error>(self, _: &[u8]) -> Result<(), E> {
        self.is(Cell::Nested)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        IgnoredAny.visit_seq(items).and_then(|_| self.is(Cell::Nested))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<(), A::Error> {
        IgnoredAny.visit_map(fields).and_then(|_| self.is(Cell::Nested))
    }
}
