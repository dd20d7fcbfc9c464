//! Losses and families as text: a name, and perhaps a number after a colon.

use fitwright_core::{Result, bail};

/// The name in lower case with underscores, and the number.
pub(crate) fn split(text: &str) -> Result<(String, Option<f64>)> {
    let (name, number) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b.trim())));
    let name = name.trim().to_lowercase().replace('-', "_");
    match number.map(str::parse).transpose() {
        Ok(number) => Ok((name, number)),
        Err(_) => bail!(Setting, "expected a number after the colon in `{text}`"),
    }
}

/// Serialises a type through its `Display` and `FromStr`.
macro_rules! serialize_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serialize_as_text;
