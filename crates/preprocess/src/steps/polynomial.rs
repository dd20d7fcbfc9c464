//! The polynomial step. Its settings are saved in its model, and so are defined beside that.

use fitwright_core::{Learns, Matrix, Needs, Result, Schema, SparseRows, check_memory};

use super::training::TrainingRows;
use super::{names, step};
use crate::{Polynomial, PolynomialModel};

impl Default for Polynomial {
    fn default() -> Self {
        Self::new(2)
    }
}

fitwright_core::settings! {
    impl Polynomial as "polynomial", "Replaces the columns by their products up to a degree" {
        /// The most factors in a product.
        degree => degree;
        /// Whether the factors of a product must be different columns: `a*b`, but not `a^2`.
        interactions_only: bool => interactions_only;
    }
}

impl Polynomial {
    /// Products of up to `degree` factors.
    pub fn new(degree: usize) -> Self {
        Self { degree, interactions_only: false }
    }

    /// The number of elements that sparse rows expand to.
    fn stored(&self, x: &SparseRows<'_>) -> usize {
        x.offsets().windows(2).map(|row| self.count(row[1] - row[0])).sum::<f64>() as usize
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<PolynomialModel> {
        let x = rows.x;
        let schema = x.schema().clone();
        schema.check_numeric("Polynomial")?;
        let width = self.width(x.n_columns())?;
        match x.matrix() {
            Matrix::Sparse(x) => {
                check_memory::<(f64, u32)>("a list of polynomial terms", &[self.stored(x)])?
            }
            _ => check_memory::<f64>("a matrix of polynomial terms", &[x.n_rows(), width])?,
        }
        let mut model = PolynomialModel { settings: *self, schema, output: Schema::new(width) };
        if names::are_wanted(&model.schema, width) {
            // The terms, their names, and the copies that keep the names distinct.
            check_memory::<[u8; 256]>("a list of polynomial names", &[width])?;
            let factor = |&(column, power): &(usize, usize)| match power {
                1 => model.schema.name(column).into_owned(),
                _ => format!("{}^{power}", model.schema.name(column)),
            };
            let terms = model.terms().into_iter();
            model.output = names::distinct(
                terms.map(|term| term.iter().map(factor).collect::<Vec<_>>().join("*")),
            )?;
        }
        Ok(model)
    }
}

step!(Polynomial => PolynomialModel, |_, next| Needs { encoding: true, wide: false, ..next }, |_| Learns::Nothing);
