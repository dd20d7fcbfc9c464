//! Small real datasets that need no download, and seeded generators of synthetic ones.
//!
//! ```
//! use fitwright_datasets::{Moons, penguins};
//!
//! assert_eq!(penguins().classes(), ["Adelie", "Chinstrap", "Gentoo"]);
//! let moons = Moons::new(200).noise(0.2).seed(7).generate()?;
//! assert_eq!(moons.n_columns(), 2);
//! # Ok::<(), fitwright_core::Error>(())
//! ```

mod bundled;
mod generate;
mod sheet;

pub use bundled::{
    cherry_trees, diabetes, hitters, iris, iris_split, penguins, penguins_complete,
    penguins_measured,
};
pub use generate::{Blobs, Friedman, LinearClasses, LinearValues, Moons};
