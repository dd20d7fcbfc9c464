//! What fitwright's learners minimise.
//!
//! A model computes a *score* for each row, and a [`Link`] turns that into a prediction. This crate
//! gives the loss of a score, and its first two [`Derivatives`]:
//!
//! | Item | Is | Serves |
//! |---|---|---|
//! | [`Family`] | A distribution of the target, with its variance and deviance | Generalized linear models, deviance metrics |
//! | [`Loss`] | A family's deviance, a robust loss, or your own | Boosting for numbers |
//! | [`log_loss`] | The loss of two or more classes | Logistic regression, boosting for classes |
//!
//! ```
//! use fitwright_objective::{Link, Loss};
//!
//! let loss: Loss = "poisson".parse()?;
//! assert_eq!(loss.link(), Link::Log);
//! // A score of 0 predicts 1 event, where there were 3.
//! assert_eq!(loss.at(3.0, 0.0).gradient, -2.0);
//! # Ok::<(), fitwright_core::Error>(())
//! ```
//!
//! The functions on slices are `#[inline(always)]` and free of branches in their loops, so they
//! become vector code inside the caller's `fitwright_kernel::vectorized`.
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `fit` (default) | The losses, deviances and derivatives. Without it there is only the [`Family`] that a saved model names |

mod family;
mod spelling;

#[cfg(feature = "fit")]
mod derivatives;
#[cfg(feature = "fit")]
mod deviance;
#[cfg(feature = "fit")]
pub mod log_loss;
#[cfg(feature = "fit")]
mod loss;
#[cfg(feature = "fit")]
mod setting;

#[cfg(feature = "fit")]
pub use derivatives::{Derivatives, DerivativesMut};
pub use family::Family;
pub use fitwright_core::Link;
#[cfg(feature = "fit")]
pub use loss::{CustomLoss, Loss, Minimizer};
