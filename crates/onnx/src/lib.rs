//! Export of a fitted model, with its preprocessing, to [ONNX](https://onnx.ai).
//!
//! ```
//! use fitwright_onnx::ToOnnx;
//! use fitwright_preprocess::prelude::*;
//! use fitwright_tree::prelude::*;
//!
//! let data = Dataset::new([[1.0], [f64::NAN], [5.0]], ["ash", "ash", "elm"])?;
//! let model = Imputer::median().then(TreeClassifier::new()).fit(&data)?;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("trees.onnx");
//! model.save_onnx(path)?;
//! # Ok::<(), Error>(())
//! ```
//!
//! The graph computes in double precision throughout, so no threshold is rounded. It has an input
//! for each column, under that column's name: strings for text, and doubles for the rest. Numeric
//! columns without names are one matrix, `features`. A regressor gives `prediction`, and a
//! classifier `label`, `probabilities` and `classes`.
//!
//! The graph is made from the model's [view](fitwright_core::view), so a model or step of your own
//! is exported if it offers one.

mod export;
mod functions;
mod graph;
mod inputs;
mod models;
mod rows;
mod steps;

use std::path::Path;

use fitwright_core::view::ModelRef;
use fitwright_core::{Predict, Result, write_atomically};

/// What a program that exports models needs.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::ToOnnx;
}

/// Export to ONNX. Every model has it.
pub trait ToOnnx: Predict {
    /// The bytes of an ONNX file that predicts as this model does.
    ///
    /// # Errors
    /// [`Unsupported`](fitwright_core::ErrorKind::Unsupported), with its name, for any part that
    /// cannot be exported faithfully, and [`TooLarge`](fitwright_core::ErrorKind::TooLarge)
    /// beyond the format's limit of 2 GiB.
    fn to_onnx(&self) -> Result<Vec<u8>> {
        export::encode(ModelRef::new(self)).map_err(|error| error.within("cannot export to ONNX"))
    }

    /// Writes an ONNX file. An existing file is replaced only once the new one is complete.
    ///
    /// # Errors
    /// Those of [`to_onnx`](Self::to_onnx), or if the file cannot be written.
    fn save_onnx(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_onnx()?;
        write_atomically(path.as_ref(), |file| Ok(file.write_all(&bytes)?))
    }
}

impl<M: Predict> ToOnnx for M {}
