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

mod boxed;
mod data;
mod error;
mod fit;
mod forward;
mod interval;
mod link;
mod memory;
pub mod metric;
pub mod network;
mod observe;
mod offset;
mod output;
mod parallel;
pub mod partitioned;
mod persist;
mod pipeline;
mod predict;
mod prepare;
mod random;
mod record;
pub mod registry;
mod sample;
pub mod select;
pub mod spec;
pub mod split;
mod stopwatch;
pub mod text;
mod transform;
pub mod trees;
pub mod view;

pub use boxed::{AnyClassifier, AnyEstimator, AnyModel, AnyRegressor, AnyStep, AnyTransform};
#[doc(hidden)]
pub use data::Subset;
pub use data::{
    Buffer, ClassWeight, Classification, ColumnRef, Dataset, Features, Float, IntoFeatures, Label,
    Levels, Matrix, MaxFeatures, Regression, RowCount, Schema, Sequence, Signature, SparseRows,
    Target, Task, check_weights,
};
pub use data::{FeatureKind, InputColumn, Notation, Summary};
pub use error::{Error, ErrorKind, Result};
pub use fit::{Each, Fit, group_alike};
pub use interval::Interval;
pub use link::Link;
#[doc(hidden)]
pub use memory::is_trying_memory;
pub use memory::{ByteSize, check_memory};
pub use observe::{Context, Observer, Progress};
pub use offset::{OffsetModel, OffsetUse, WithOffsets};
pub use output::{check_writable, write_atomically};
pub use parallel::{map_bounded, may_spin, thread_budget};
pub use persist::{FromPart, Load, Part, Persist};
pub use pipeline::{Pipeline, PipelineModel};
pub use predict::{Code, DecisionScores, Predict, PredictProba, Score, Value, most_likely};
pub use prepare::{Learns, Needs, Prepare};
pub use random::Random;
pub use record::{Record, RecordedModel};
pub use registry::Registry;
pub use sample::Sample;
pub use spec::Spec;
#[doc(hidden)]
pub use stopwatch::Stopwatch;
pub use transform::{FitTransform, Step, Transform};
pub use {ndarray, sprs};

/// What a program that fits, evaluates and saves models needs from this crate.
pub mod prelude {
    pub use crate::metric::{maximize, minimize};
    pub use crate::select::{
        Choice, CrossValidation, GridSearch, Halving, Integer, LogUniform, RandomSearch, Uniform,
        compare, cross_predict, cross_predict_proba, cross_validate, learning_curve,
        validation_curve,
    };
    pub use crate::split::{
        ContiguousKFold, DefaultFolds, GroupKFold, Holdout, KFold, LeaveOneOut, PredefinedFolds,
        ShuffleSplit, StratifiedGroupKFold, StratifiedKFold, TimeSeriesSplit,
    };
    pub use crate::{
        AnyClassifier, AnyEstimator, AnyModel, AnyRegressor, ClassWeight, Classification, Context,
        Dataset, DecisionScores, Error, ErrorKind, Features, Fit, FitTransform, Interval, Load,
        MaxFeatures, Predict, PredictProba, Progress, Regression, Result, Score, Spec, Step,
        Transform, WithOffsets, ndarray,
    };
}
