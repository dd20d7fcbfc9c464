//! Class labels, and the names that they are saved under.

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;

use serde::de::DeserializeOwned;
use serde::de::value::{Error, U32Deserializer};

/// A class label: any ordered, hashable type, such as a string, an integer or an enum.
pub trait Label: Ord + Hash + Clone + Debug + Send + Sync + 'static {
    /// The name that reports and model files use: the text of any type of string, the digits of
    /// an integer, or the name of a variant. For any other type it is what `Debug` prints.
    fn name(&self) -> String {
        if let Some(text) = (self as &dyn Any).downcast_ref::<String>() {
            return text.clone();
        }
        let printed = format!("{self:?}");
        unquoted(&printed).unwrap_or(printed)
    }
}

impl<L: Ord + Hash + Clone + Debug + Send + Sync + 'static> Label for L {}

/// The text of a string or character literal. Which characters `Debug` escapes differs between
/// versions of Rust, so a name must not keep the escapes.
fn unquoted(literal: &str) -> Option<String> {
    let quote = literal.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let (mut rest, mut text) = (literal[1..].strip_suffix(quote)?.chars(), String::new());
    while let Some(next) = rest.next() {
        text.push(match next {
            '\\' => match rest.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' => '\0',
                'u' => {
                    let digits: String = rest.by_ref().skip(1).take_while(|&c| c != '}').collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                escaped @ ('\\' | '"' | '\'') => escaped,
                _ => return None,
            },
            _ if next == quote => return None,
            _ => next,
        });
    }
    Some(text)
}

/// The label with this name.
pub(super) fn named<L: Label + DeserializeOwned>(name: &str) -> Option<L> {
    const MOST_VARIANTS: u32 = 4096;
    // Serde may know an enum's variants by other names, but always by their positions.
    let variant = |position| L::deserialize(U32Deserializer::<Error>::new(position)).ok();
    let mut candidates =
        serde_plain::from_str(name).ok().into_iter().chain((0..MOST_VARIANTS).map_while(variant));
    candidates.find(|label: &L| label.name() == name)
}
