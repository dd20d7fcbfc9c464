//! Scoring one request at a time, as a service does.
//!
//! ```
//! # use fitwright_linear::prelude::*;
//! use fitwright_serve::{Json, Prediction, Scorer};
//!
//! # let table = fitwright_table::ReadOptions::new().read_from(&b"size,price\n1,10\n2,20\n3,30\n"[..])?;
//! let scorer = Scorer::new(&Ols::new().fit(&table.regression("price")?)?);
//! let prediction = scorer.predict(&Json(br#"{"id": "a7", "size": 4}"#))?;
//! assert!(matches!(prediction, Prediction::Number(price) if (price - 40.0).abs() < 1e-9));
//! # Ok::<(), Error>(())
//! ```

mod load;
mod plan;
mod request;
mod scorer;

pub use load::registry;
pub use request::{Json, Request};
pub use scorer::{Prediction, Scored, Scorer};

/// What a service needs from this crate.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{Prediction, Scorer};
}
