//! The value of a setting, as JSON, TOML, Python and the command line all hold it.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Spec;

/// The value of a setting.
///
/// The command line has only text, so every setting can also be read from [`Text`](Self::Text):
/// `0.5`, `true`, `1,2,3` for a list, and `a:1,b:2` for a map.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// Not set.
    None,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Integer(i128),
    /// Any other number. Infinity serialises as the text `inf`, since JSON lacks it.
    Number(f64),
    /// Text.
    Text(String),
    /// Several values.
    List(Vec<Value>),
    /// Values by name, in order. A [`Spec`] is one.
    Map(Vec<(String, Value)>),
}

impl Value {
    /// The members of a list, the pieces of text between commas, or any other value alone.
    pub fn items(&self) -> Vec<Self> {
        match self {
            Self::None => Vec::new(),
            Self::List(items) => items.clone(),
            Self::Text(text) => text.split(',').map(|item| item.trim().into()).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The only item, or a list of them: the reverse of [`items`](Self::items).
    pub fn one_or_list(mut items: Vec<impl Into<Self>>) -> Self {
        if items.len() == 1 { items.remove(0).into() } else { items.into() }
    }

    /// The number or truth value that this text spells, if any; otherwise the value as it is.
    pub fn typed(&self) -> Self {
        let Self::Text(text) = self else { return self.clone() };
        let text = text.trim().to_lowercase();
        (text.parse().map(Self::Integer).ok())
            .or_else(|| text.parse().map(Self::Number).ok())
            .or_else(|| text.parse().map(Self::Bool).ok())
            .unwrap_or_else(|| self.clone())
    }
}

macro_rules! conversions {
    ($($type:ty => |$value:ident| $converted:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($value: $type) -> Self {
                $converted
            }
        }
    )*};
}

conversions! {
    bool => |value| Self::Bool(value);
    i32 => |value| Self::Integer(value.into());
    u64 => |value| Self::Integer(value.into());
    usize => |value| Self::Integer(value as i128);
    f64 => |value| Self::Number(value);
    &str => |value| Self::Text(value.to_owned());
    String => |value| Self::Text(value);
}

impl<V: Into<Value>> From<Vec<V>> for Value {
    fn from(items: Vec<V>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<V: Into<Value>, const N: usize> From<[V; N]> for Value {
    fn from(items: [V; N]) -> Self {
        Vec::from(items).into()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            // `Debug` keeps the point in 1.0, which tells a fraction from a count.
            Self::Number(value) => write!(f, "{value:?}"),
            Self::Text(text) => f.write_str(text),
            Self::List(items) => {
                write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Map(pairs) => match Spec::try_from(self.clone()) {
                Ok(spec) => spec.fmt(f),
                Err(_) => {
                    let pairs: Vec<_> =
                        pairs.iter().map(|(key, value)| format!("{key}: {value}")).collect();
                    write!(f, "{{{}}}", pairs.join(", "))
                }
            },
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_none(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Integer(value) => match (i64::try_from(*value), u64::try_from(*value)) {
                (Ok(value), _) => value.serialize(serializer),
                (_, Ok(value)) => value.serialize(serializer),
                _ => serializer.collect_str(value),
            },
            Self::Number(value) if value.is_finite() => value.serialize(serializer),
            Self::Number(value) => serializer.collect_str(value),
            Self::Text(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Map(pairs) => {
                serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

/// Written by hand because a derived one would need a map type, which loses the keys' order.
struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value of a setting")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Integer(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| pairs.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Map)
    }
}
