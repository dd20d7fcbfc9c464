//! Serde for models, with their checks.

/// Implements `Serialize` and `Deserialize` so that a value is [validated](crate::Persist::validate)
/// in whatever format it is read, and not only in a model file.
///
/// The type derives both as usual, with the attribute `#[serde(remote = "Self")]`. Write
/// `validated!(Model)`, `validated!(Model<L: Label>)` or `validated!(Model<T: Task>)`.
#[macro_export]
macro_rules! validated {
    ($name:ident $(<$parameter:ident: $bound:ident>)?) => {
        impl$(<$parameter: $crate::$bound>)? ::serde::Serialize for $name$(<$parameter>)? {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de $(, $parameter: $crate::$bound + ::serde::de::DeserializeOwned)?> ::serde::Deserialize<'de> for $name$(<$parameter>)?
        where
            Self: $crate::Persist,
        {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> ::std::result::Result<Self, D::Error> {
                let value = Self::deserialize(deserializer)?;
                $crate::Persist::validate(&value).map(|()| value).map_err(::serde::de::Error::custom)
            }
        }
    };
}
