//! Rust values to and from the values of settings.

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserializer, Serialize, forward_to_deserialize_any};

use super::{Kind, Spec, Value, same_name};
use crate::{ColumnRef, Error, ErrorKind, Link, Registry, Result, bail};

/// A type that a setting can have. An enum of plain variants gets it from [`NamedVariants`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a setting",
    note = "for an enum of plain variants, derive serde's traits and write `impl NamedVariants for {Self} {{}}`"
)]
pub trait SettingValue: Sized {
    /// What it takes.
    fn kind() -> Kind;

    /// The value as data. One that holds a closure is an error.
    fn to_value(&self) -> Result<Value>;

    /// Reads what [`to_value`](Self::to_value) gives, and the same as a user would type it.
    fn from_value(value: &Value, registry: &Registry) -> Result<Self>;
}

macro_rules! scalars {
    ($($type:ty: $kind:ident, $expected:literal, { $($pattern:pat => $read:expr),+ };)*) => {$(
        impl SettingValue for $type {
            fn kind() -> Kind {
                Kind::$kind
            }

            fn to_value(&self) -> Result<Value> {
                Ok((*self).into())
            }

            fn from_value(value: &Value, _: &Registry) -> Result<Self> {
                let read = match value.typed() {
                    $($pattern => $read,)+
                    _ => None,
                };
                read.ok_or_else(|| Error::new(ErrorKind::Setting, concat!("expected ", $expected)))
            }
        }
    )*};
}

scalars! {
    bool: Bool, "true or false", { Value::Bool(value) => Some(value) };
    usize: Integer, "a whole number from 0 up", { Value::Integer(value) => value.try_into().ok() };
    u64: Integer, "a whole number from 0 up", { Value::Integer(value) => value.try_into().ok() };
    f64: Number, "a number", { Value::Number(value) => Some(value), Value::Integer(value) => Some(value as f64) };
}

/// Names of classes and levels may be numbers or truth values.
impl SettingValue for String {
    fn kind() -> Kind {
        Kind::Text
    }

    fn to_value(&self) -> Result<Value> {
        Ok(self.as_str().into())
    }

    fn from_value(value: &Value, _: &Registry) -> Result<Self> {
        match value {
            Value::None | Value::List(_) | Value::Map(_) => bail!(Setting, "expected text"),
            _ => Ok(value.to_string()),
        }
    }
}

impl SettingValue for Value {
    fn kind() -> Kind {
        Kind::Any
    }

    fn to_value(&self) -> Result<Value> {
        Ok(self.clone())
    }

    fn from_value(value: &Value, _: &Registry) -> Result<Self> {
        Ok(value.clone())
    }
}

/// An estimator's spec, left unbuilt.
impl SettingValue for Spec {
    fn kind() -> Kind {
        Kind::Estimator
    }

    fn to_value(&self) -> Result<Value> {
        Ok(self.clone().into())
    }

    fn from_value(value: &Value, _: &Registry) -> Result<Self> {
        value.clone().try_into()
    }
}

impl SettingValue for ColumnRef {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Text, Kind::Integer])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(match self {
            Self::Position(position) => (*position).into(),
            Self::Name(name) => name.as_str().into(),
        })
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match value {
            Value::Text(name) => Ok(name.as_str().into()),
            _ => usize::from_value(value, registry).map(Self::Position),
        }
    }
}

/// The text `none` unsets a setting, unless the setting can take that text as its value.
impl<V: SettingValue> SettingValue for Option<V> {
    fn kind() -> Kind {
        Kind::Optional(Box::new(V::kind()))
    }

    fn to_value(&self) -> Result<Value> {
        self.as_ref().map_or(Ok(Value::None), V::to_value)
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match (value, V::from_value(value, registry)) {
            (Value::None, _) => Ok(None),
            (Value::Text(text), Err(_)) if text.eq_ignore_ascii_case("none") => Ok(None),
            (_, read) => read.map(Some),
        }
    }
}

impl<V: SettingValue> SettingValue for Vec<V> {
    fn kind() -> Kind {
        match V::kind() {
            pair @ Kind::Map(_) => pair,
            item => Kind::List(Box::new(item)),
        }
    }

    fn to_value(&self) -> Result<Value> {
        self.iter().map(V::to_value).collect::<Result<_>>().map(Value::List)
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        let items = match (value, V::kind()) {
            (Value::Map(pairs), Kind::Map(_)) => pairs
                .iter()
                .map(|(key, value)| [key.as_str().into(), value.clone()].into())
                .collect(),
            _ => value.items(),
        };
        items.iter().map(|item| V::from_value(item, registry)).collect()
    }
}

/// A key and its value: a list of two, or `KEY:VALUE`. A `Vec` of them is also read from a map.
impl<K: SettingValue, V: SettingValue> SettingValue for (K, V) {
    fn kind() -> Kind {
        Kind::Map(Box::new(V::kind()))
    }

    fn to_value(&self) -> Result<Value> {
        Ok([self.0.to_value()?, self.1.to_value()?].into())
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        let both =
            |key, value| Ok((K::from_value(key, registry)?, V::from_value(value, registry)?));
        match value {
            Value::List(pair) if pair.len() == 2 => both(&pair[0], &pair[1]),
            Value::Text(text) if text.contains(':') => {
                let (key, value) = text.rsplit_once(':').unwrap_or_default();
                both(&key.trim().into(), &value.trim().into())
            }
            _ => bail!(Setting, "expected NAME:VALUE"),
        }
    }
}

impl<const N: usize> SettingValue for [f64; N] {
    fn kind() -> Kind {
        Vec::<f64>::kind()
    }

    fn to_value(&self) -> Result<Value> {
        Ok((*self).into())
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        Vec::from_value(value, registry)?
            .try_into()
            .or_else(|_| bail!(Setting, "expected {N} numbers"))
    }
}

/// Makes an enum of plain variants a [`SettingValue`], under the names that serde gives them.
pub trait NamedVariants: Serialize + DeserializeOwned {}

impl NamedVariants for Link {}

impl<E: NamedVariants> SettingValue for E {
    fn kind() -> Kind {
        Kind::Names(variant_names::<E>())
    }

    fn to_value(&self) -> Result<Value> {
        serde_plain::to_string(self)
            .map(Value::Text)
            .map_err(|e| Error::wrap(ErrorKind::Setting, e))
    }

    fn from_value(value: &Value, _: &Registry) -> Result<Self> {
        let (names, given) = (variant_names::<E>(), value.to_string());
        match names.iter().find(|name| same_name(name, &given)) {
            Some(name) => {
                serde_plain::from_str(name).map_err(|e| Error::wrap(ErrorKind::Setting, e))
            }
            None => bail!(Setting, "expected one of `{}`", names.join("`, `")),
        }
    }
}

/// A derived `Deserialize` hands its deserializer the names of the variants; this one keeps them.
fn variant_names<E: DeserializeOwned>() -> &'static [&'static str] {
    struct Listener<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Listener<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("only the names are wanted"))
        }

        fn deserialize_enum<V: Visitor<'de>>(
            self,
            _: &str,
            names: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = names;
            self.deserialize_any(visitor)
        }

        forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
        }
    }

    let mut names: &[&str] = &[];
    E::deserialize(Listener(&mut names)).ok();
    names
}
