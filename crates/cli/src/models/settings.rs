//! Applying `--set KEY=VALUE` to a builder.

use fitwright::core::{bail, ensure};
use fitwright::prelude::*;
use fitwright::table::nearest;
use itertools::Itertools;

use super::Model;

/// The keys of an estimator, each with the function that parses a value and sets it.
pub(super) type Keys<E> = Vec<(&'static str, fn(E, &str) -> Result<E>)>;

/// The [`Keys`] for these builder methods, given the type of each one's argument.
macro_rules! keys {
    ($estimator:ty; $($key:ident: $type:ty),* $(,)?) => {{
        let keys: $crate::models::settings::Keys<$estimator> = vec![$((
            stringify!($key),
            |estimator, text| Ok(estimator.$key(<$type as $crate::models::value::Value>::parse(text)?)),
        )),*];
        keys
    }};
}
pub(super) use keys;

/// A model, and what the user has set for it.
#[derive(Debug)]
pub(crate) struct Settings {
    pub(super) model: Model,
    given: Vec<(String, String)>,
    seed: u64,
}

impl Settings {
    pub(crate) fn new(model: Model, given: Vec<(String, String)>, seed: u64) -> Result<Self> {
        let repeated = given.iter().map(|(key, _)| key).duplicates().join("`, `");
        ensure!(repeated.is_empty(), Setting, "`{repeated}` is set more than once");
        Ok(Self { model, given, seed })
    }

    /// The estimator with the command's seed, if it takes one, and then every given setting.
    pub(super) fn apply<T: fitwright::core::Task, E: Fit<T> + 'static>(
        &self,
        mut estimator: E,
        keys: impl IntoIterator<Item = Keys<E>>,
    ) -> Result<AnyEstimator<T>> {
        let keys: Keys<E> = keys.into_iter().flatten().collect();
        let setter = |key: &str| keys.iter().find(|known| known.0 == key).map(|known| known.1);
        if let Some(set) = setter("seed") {
            estimator = set(estimator, &self.seed.to_string())?;
        }
        for (key, value) in &self.given {
            let Some(set) = setter(key) else {
                let names = || keys.iter().map(|known| known.0);
                let hint = nearest(key, names()).map(|name| format!(" (did you mean `{name}`?)"));
                let all =
                    if keys.is_empty() { "none".to_owned() } else { names().sorted().join(", ") };
                bail!(
                    Setting,
                    "{} has no setting `{key}`{}; it has {all}",
                    self.model,
                    hint.unwrap_or_default()
                );
            };
            estimator = set(estimator, value)
                .map_err(|error| error.within(format_args!("{key}={value}")))?;
        }
        Ok(estimator.boxed())
    }
}
