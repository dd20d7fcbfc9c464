//! A reader of [Universal Binary JSON](https://ubjson.org), for serde.
//!
//! Every value takes at least one byte, so no count in a file can ask for more work or memory than
//! the file's own length.

use serde::de::value::{BorrowedStrDeserializer, Error};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor,
};

/// Far above the nesting of any model, and far below what overflows the stack.
const MAX_DEPTH: usize = 32;

pub(crate) fn from_slice<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Result<T, Error> {
    let mut reader = Reader { rest: bytes, depth: 0 };
    let [marker] = reader.bytes()?;
    T::deserialize(Value { reader: &mut reader, marker })
}

struct Reader<'de> {
    rest: &'de [u8],
    depth: usize,
}

impl<'de> Reader<'de> {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (&first, rest) = self.rest.split_first_chunk().ok_or_else(cut_off)?;
        self.rest = rest;
        Ok(first)
    }

    /// Takes the next byte if it is `marker`.
    fn skips(&mut self, marker: u8) -> bool {
        self.rest.strip_prefix(&[marker]).map(|rest| self.rest = rest).is_some()
    }

    fn integer(&mut self, marker: u8) -> Result<i64, Error> {
        match marker {
            b'i' => self.bytes().map(i8::from_be_bytes).map(i64::from),
            b'U' => self.bytes().map(u8::from_be_bytes).map(i64::from),
            b'I' => self.bytes().map(i16::from_be_bytes).map(i64::from),
            b'l' => self.bytes().map(i32::from_be_bytes).map(i64::from),
            b'L' => self.bytes().map(i64::from_be_bytes),
            _ => Err(Error::custom(format_args!("the marker {marker:#04x} is not known here"))),
        }
    }

    /// The length of a text or container, which what is left must be able to hold.
    fn length(&mut self) -> Result<usize, Error> {
        let [marker] = self.bytes()?;
        let length = usize::try_from(self.integer(marker)?).ok();
        length.filter(|&length| length <= self.rest.len()).ok_or_else(cut_off)
    }

    fn text(&mut self) -> Result<&'de str, Error> {
        let length = self.length()?;
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        str::from_utf8(text).map_err(Error::custom)
    }
}

fn cut_off() -> Error {
    Error::custom("it is cut off")
}

/// A value whose marker has been read.
struct Value<'r, 'de> {
    reader: &'r mut Reader<'de>,
    marker: u8,
}

impl<'de> Deserializer<'de> for Value<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let reader = self.reader;
        match self.marker {
            b'Z' => visitor.visit_unit(),
            b'T' | b'F' => visitor.visit_bool(self.marker == b'T'),
            b'd' => visitor.visit_f32(f32::from_be_bytes(reader.bytes()?)),
            b'D' => visitor.visit_f64(f64::from_be_bytes(reader.bytes()?)),
            b'C' => visitor.visit_char(reader.bytes::<1>()?[0].into()),
            b'S' => visitor.visit_borrowed_str(reader.text()?),
            b'[' => visitor.visit_seq(Container::open(reader, b']')?),
            b'{' => visitor.visit_map(Container::open(reader, b'}')?),
            marker => visitor.visit_i64(reader.integer(marker)?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.marker == b'Z' { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// An array or object. Its header may give the type of all its values, and their count.
struct Container<'r, 'de> {
    reader: &'r mut Reader<'de>,
    marker: Option<u8>,
    remaining: Option<usize>,
    /// What closes it if it has no count.
    end: u8,
}

impl<'r, 'de> Container<'r, 'de> {
    fn open(reader: &'r mut Reader<'de>, end: u8) -> Result<Self, Error> {
        let marker = if reader.skips(b'$') { Some(reader.bytes::<1>()?[0]) } else { None };
        let remaining = if reader.skips(b'#') { Some(reader.length()?) } else { None };
        if reader.depth == MAX_DEPTH || matches!(marker, Some(b'Z' | b'T' | b'F')) {
            return Err(Error::custom("it nests too deeply, or repeats a value that has no bytes"));
        }
        reader.depth += 1;
        Ok(Self { reader, marker, remaining, end })
    }

    fn has_next(&mut self) -> bool {
        match &mut self.remaining {
            Some(remaining) => remaining.checked_sub(1).map(|fewer| *remaining = fewer).is_some(),
            None => !self.reader.skips(self.end),
        }
    }

    fn value<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let [marker] = self.marker.map_or_else(|| self.reader.bytes(), |marker| Ok([marker]))?;
        seed.deserialize(Value { reader: self.reader, marker })
    }
}

impl Drop for Container<'_, '_> {
    fn drop(&mut self) {
        self.reader.depth -= 1;
    }
}

impl<'de> SeqAccess<'de> for Container<'_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.has_next().then(|| self.value(seed)).transpose()
    }
}

impl<'de> MapAccess<'de> for Container<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let has_next = self.has_next();
        has_next
            .then(|| seed.deserialize(BorrowedStrDeserializer::new(self.reader.text()?)))
            .transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.value(seed)
    }
}
