//! What fitwright's linear, logistic and generalized linear models share: their arithmetic, and the
//! cross-validation of their penalties. It makes no public promise.
//!
//! Everything here gives the same bits at any thread count: work is divided by the shape of the
//! data alone, and partial sums are joined in a fixed order. Vector code is chosen at run time.
//!
//! Callers check their users' input. A size that does not agree is a bug here, and panics.
//!
//! ```
//! use fitwright_core::Features;
//! use fitwright_numeric::{Moments, Subset};
//!
//! let x = Features::from(ndarray::array![[1.0, 5.0], [3.0, 5.0]]);
//! let moments = Moments::of(&Subset::new(&x));
//! assert_eq!((moments.means(), moments.products[(0, 0)]), (vec![2.0, 5.0], 2.0));
//! ```
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `lapack` | Factorises with the system's OpenBLAS in place of faer |

mod factor;
mod inference;
mod moments;
pub mod penalty_path;
mod product;
mod quadratic;
mod sum;

pub use factor::{Cholesky, symmetric_eigen};
pub use fitwright_core::Subset;
use fitwright_kernel::vector;
pub use fitwright_models::linear::linear_scores;
pub use inference::{Coefficient, CoefficientTable, Reference, chi_squared_test, f_test};
pub use moments::{Moments, gram, sparse_gram};
pub use product::{product, write_product};
pub use quadratic::{Penalty, Quadratic, Support};
pub use sum::{reduce_ranges, sum};
pub use vector::{add_scaled, dot, dot_each, sparse_dot};
