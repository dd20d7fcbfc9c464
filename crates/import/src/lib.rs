//! LightGBM's and XGBoost's saved models, as models that predict, explain, save and export.
//!
//! ```no_run
//! use fitwright_import::prelude::*;
//!
//! let model = Import::new().classes(["stays", "leaves"]).read("churn.txt")?.classifier()?;
//! println!("{}", model.predict_one(&[34.0, 2.0, 79.9])?);
//! model.save("churn.fw")?;
//! # Ok::<(), Error>(())
//! ```

mod booster;
mod lightgbm;
mod ubjson;
mod xgboost;

use std::io::Read;
use std::path::Path;

use fitwright_core::{
    AnyClassifier, AnyRegressor, Classification, ColumnRef, Label, Predict, Registry, Regression,
    Result, bail, check_memory,
};
pub use fitwright_models::ImportedModel;
pub use fitwright_models::steps::ZeroAsMissing;
use serde::de::DeserializeOwned;

/// What a program that imports models needs.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{Import, Imported};
}

/// Teaches a registry to load imported models, with labels of type `L`.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    registry
        .model::<ImportedModel<Regression>>()
        .model::<ImportedModel<Classification<L>>>()
        .transform::<ZeroAsMissing>()
}

/// Reads a LightGBM text model, or an XGBoost model in JSON or UBJSON. The format is told from the
/// content. The settings supply names that such files do not keep.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Import {
    names: Option<Vec<String>>,
    classes: Option<Vec<String>>,
    levels: Vec<(ColumnRef, Vec<String>)>,
}

fn texts(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl Import {
    /// Takes all names from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the columns, in order, in place of the file's names.
    #[must_use]
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(texts(names)), ..self }
    }

    /// Names the classes, in order. By default they are `0`, `1` and so on.
    #[must_use]
    pub fn classes(self, classes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { classes: Some(texts(classes)), ..self }
    }

    /// Names the levels of a column that the model knows by the codes 0, 1 and so on.
    #[must_use]
    pub fn levels(
        mut self,
        column: impl Into<ColumnRef>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.levels.push((column.into(), texts(levels)));
        self
    }

    /// The model in a file.
    ///
    /// # Errors
    /// [`Unsupported`](fitwright_core::ErrorKind::Unsupported), with its name, for anything that
    /// would not predict as it does in its own library, and
    /// [`Format`](fitwright_core::ErrorKind::Format) for a damaged file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Imported> {
        let read = || {
            let (mut file, mut bytes) = (std::fs::File::open(&path)?, Vec::new());
            check_memory::<u8>(
                "a file",
                &[file.metadata()?.len().try_into().unwrap_or(usize::MAX)],
            )?;
            file.read_to_end(&mut bytes)?;
            self.from_bytes(&bytes)
        };
        read().map_err(|error| error.within(path.as_ref().display()))
    }

    /// The model in the bytes of a file, with the errors of [`read`](Self::read).
    pub fn from_bytes(&self, bytes: &[u8]) -> Result<Imported> {
        // A real model takes about three times its file's size while it is read.
        check_memory::<[u8; 4]>("the work on a file", &[bytes.len()])?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let booster = match bytes.trim_ascii_start() {
            [b'{', b'L' | b'l' | b'I' | b'i' | b'U' | b'#', ..] => xgboost::from_ubjson(bytes)?,
            [b'{', ..] => xgboost::from_json(bytes)?,
            [b't', b'r', b'e', b'e', b'\r' | b'\n' | b' ' | b'\t', ..] => {
                lightgbm::from_text(bytes)?
            }
            [0x80, 2..=5, ..] => {
                bail!(Unsupported, "this is a Python pickle; write the model with its `save_model`")
            }
            _ => bail!(
                Format,
                "this is neither a LightGBM text model nor an XGBoost model in JSON or UBJSON; \
                 write it with `save_model`, for XGBoost to a name that ends in `.json` or `.ubj`"
            ),
        };
        booster.into_model(self)
    }
}

/// An imported model, for whichever task its objective is.
#[derive(Debug, Clone)]
pub enum Imported {
    /// A model of numbers.
    Regressor(AnyRegressor),
    /// A model of classes.
    Classifier(AnyClassifier),
}

impl Imported {
    /// The model, which must be a regressor.
    pub fn regressor(self) -> Result<AnyRegressor> {
        match self {
            Self::Regressor(model) => Ok(model),
            Self::Classifier(_) => bail!(Format, "the imported model is a classifier"),
        }
    }

    /// The model, which must be a classifier.
    pub fn classifier(self) -> Result<AnyClassifier> {
        match self {
            Self::Classifier(model) => Ok(model),
            Self::Regressor(_) => bail!(Format, "the imported model is a regressor"),
        }
    }

    /// Writes a fitwright model file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        match self {
            Self::Regressor(model) => model.save(path),
            Self::Classifier(model) => model.save(path),
        }
    }
}
