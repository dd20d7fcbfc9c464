//! The traits and data types that every fitwright crate shares.
//!
//! - An estimator is a value of settings that implements [`Fit`]. Fitting it on a [`Dataset`]
//!   returns an immutable model, which implements [`Predict`] and [`Score`].
//! - A preprocessing [`Step`] is fitted to a [`Transform`]. [`Step::then`] joins steps and an
//!   estimator into a [`Pipeline`], which is an estimator again.
//! - [`split`] makes folds, [`metric`] says what a metric is, and [`select`] cross-validates,
//!   searches and compares.
//! - A model offers a [`view`] of its structure, which explanations and exports read.
//! - [`spec`] has settings as data, and a [`Registry`] builds anything from them.
//! - [`Predict::save`] writes a model file, and [`Load`] reads it.
//!
//! This crate knows no particular estimator, metric or linear-algebra library.
//!
//! ```
//! use fitwright_core::prelude::*;
//!
//! let x = [[39.1, 18.7], [39.5, 17.4], [46.1, 13.2], [50.0, 16.3]];
//! let data = Dataset::new(&x, ["Adelie", "Adelie", "Gentoo", "Gentoo"])?;
//! let (train, test) = data.split(Holdout::new(0.5))?;
//! assert_eq!(train.targets(), ["Adelie", "Gentoo"]);
//! assert_eq!(test.targets(), ["Adelie", "Gentoo"]);
//! # Ok::<(), Error>(())
//! ```
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `fit` (default) | Datasets, metrics, fitting, splitting, searching and writing files. A program that only loads models does without it |

// Loading models and predicting. Where one of these has code for fitting too, it gates that itself.
mod boxed;
mod data;
mod error;
mod interval;
mod link;
mod memory;
pub mod metric;
pub mod network;
mod observe;
mod offset;
mod output;
mod parallel;
mod persist;
mod pipeline;
mod predict;
mod record;
pub mod registry;
pub mod select;
pub mod spec;
pub mod text;
mod transform;
pub mod trees;
pub mod view;

// Fitting.
#[cfg(feature = "fit")]
mod fit;
#[cfg(feature = "fit")]
mod forward;
#[cfg(feature = "fit")]
pub mod partitioned;
#[cfg(feature = "fit")]
mod prepare;
#[cfg(feature = "fit")]
mod random;
#[cfg(feature = "fit")]
mod sample;
#[cfg(feature = "fit")]
pub mod split;
#[cfg(feature = "fit")]
mod step;
#[cfg(feature = "fit")]
mod stopwatch;

pub use boxed::{AnyClassifier, AnyModel, AnyRegressor, AnyTransform};
#[doc(hidden)]
pub use data::Subset;
pub use data::{
    Buffer, Classification, ColumnRef, Features, Float, IntoFeatures, Label, Levels, Matrix,
    Regression, Schema, Sequence, Signature, SparseRows, Task,
};
pub use data::{FeatureKind, InputColumn, Notation, Summary};
pub use error::{Error, ErrorKind, Result};
pub use interval::Interval;
pub use link::Link;
#[doc(hidden)]
pub use memory::is_trying_memory;
pub use memory::{ByteSize, check_memory};
pub use observe::{Context, Observer, Progress};
pub use offset::{OffsetModel, OffsetUse};
pub use output::{check_writable, write_atomically};
pub use parallel::{in_pool, map_bounded, may_spin, thread_budget};
pub use persist::{FromPart, Load, Part, Persist};
pub use pipeline::PipelineModel;
pub use predict::{Code, DecisionScores, Predict, PredictProba, Value, most_likely};
pub use record::{Record, RecordedModel};
pub use registry::Registry;
pub use spec::Spec;
pub use transform::Transform;
pub use {ndarray, sprs};

#[cfg(feature = "fit")]
pub use self::{
    boxed::{AnyEstimator, AnyStep},
    data::{ClassWeight, Dataset, MaxFeatures, RowCount, Target, check_weights},
    fit::{Each, Fit, group_alike},
    metric::measure::Score,
    offset::WithOffsets,
    pipeline::Pipeline,
    prepare::{Learns, Needs, Prepare},
    random::Random,
    sample::Sample,
    step::{FitTransform, Step},
};
#[cfg(feature = "fit")]
#[doc(hidden)]
pub use stopwatch::Stopwatch;

/// What a program that fits, evaluates and saves models needs from this crate.
pub mod prelude {
    pub use crate::{
        AnyClassifier, AnyModel, AnyRegressor, Classification, Context, DecisionScores, Error,
        ErrorKind, Features, Interval, Load, Predict, PredictProba, Progress, Regression, Result,
        Spec, Transform, ndarray,
    };

    #[cfg(feature = "fit")]
    pub use crate::{
        AnyEstimator, ClassWeight, Dataset, Fit, FitTransform, MaxFeatures, Score, Step,
        WithOffsets,
        metric::{maximize, minimize},
        select::{
            Choice, CrossValidation, GridSearch, Halving, Integer, LogUniform, RandomSearch,
            Uniform, compare, cross_predict, cross_predict_proba, cross_validate, learning_curve,
            validation_curve,
        },
        split::{
            ContiguousKFold, DefaultFolds, GroupKFold, Holdout, KFold, LeaveOneOut,
            PredefinedFolds, ShuffleSplit, StratifiedGroupKFold, StratifiedKFold, TimeSeriesSplit,
        },
    };
}
