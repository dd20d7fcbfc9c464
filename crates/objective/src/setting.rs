//! Losses and families as the values of settings.

use fitwright_core::spec::{Kind, SettingValue, Value};
use fitwright_core::{Registry, Result};

use crate::{Family, Loss};

/// Makes a type a setting through its `Display` and `FromStr`.
macro_rules! setting_as_text {
    ($type:ty) => {
        impl SettingValue for $type {
            fn kind() -> Kind {
                Kind::Text
            }

            /// A loss of the user's own has no spelling that reads back.
            fn to_value(&self) -> Result<Value> {
                let text = self.to_string();
                text.parse::<Self>().map(|_| text.into())
            }

            fn from_value(value: &Value, _: &Registry) -> Result<Self> {
                value.to_string().parse()
            }
        }
    };
}

setting_as_text!(Family);
setting_as_text!(Loss);
