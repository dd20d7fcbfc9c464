//! Penalised maximum likelihood for linear scores. It makes no public promise.
//!
//! A [`Problem`] holds the rows and their [`Response`]: classes for logistic regression, or a
//! family and link for a generalized linear model. [`Problem::fit`] minimises
//!
//! ```text
//! Σ w·loss(y, x·b + intercept + offset) + strength·(l1_ratio·‖b‖₁ + ½·(1 − l1_ratio)·‖b‖²)
//! ```
//!
//! ```
//! use fitwright_core::{Context, Dataset, Link};
//! use fitwright_likelihood::{Data, Distribution, Observations, Options, Problem, Response, Wording};
//! use fitwright_objective::Family;
//!
//! let data = Dataset::new([[0.0], [0.0], [1.0]], [1.0, 3.0, 6.0])?;
//! let (family, link) = (Family::Poisson, Link::Log);
//! let wording = Wording { model: "the model", score: "scores", penalise_more: "raise alpha" };
//! let problem = Problem::new(
//!     &Data::Whole(&data),
//!     Distribution::Family(family, link),
//!     |rows| Observations::new(rows, Response::of_family(family, link, rows.y())),
//!     true,
//!     wording,
//! )?;
//! let optimum = problem.fit(0.0, 0.0, None, &Options::default(), &Context::new())?;
//! let (slopes, _) = problem.coefficients(&optimum, 0);
//! assert!((slopes[0].exp() - 3.0).abs() < 1e-9);
//! # Ok::<(), fitwright_core::Error>(())
//! ```

mod data;
mod fit;
mod grid;
mod problem;
mod solver;

pub use data::{Data, Observations};
pub use fit::Optimum;
pub use problem::{Distribution, Divergence, Problem, Response};
pub use solver::{Convergence, Options, Solver, Wording};
