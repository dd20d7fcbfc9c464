//! Losses and families as settings: a name, and perhaps a number after a colon.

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

/// Makes a type a setting, and serialises it, through its `Display` and `FromStr`.
macro_rules! serialize_as_text {
    ($type:ty) => {
        impl fitwright_core::spec::SettingValue for $type {
            fn kind() -> fitwright_core::spec::Kind {
                fitwright_core::spec::Kind::Text
            }

            /// A loss of the user's own has no spelling that reads back.
            fn to_value(&self) -> fitwright_core::Result<fitwright_core::spec::Value> {
                let text = self.to_string();
                text.parse::<Self>().map(|_| text.into())
            }

            fn from_value(
                value: &fitwright_core::spec::Value,
                _: &fitwright_core::Registry,
            ) -> fitwright_core::Result<Self> {
                value.to_string().parse()
            }
        }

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
