//! Setting a random share of the rows aside.

use super::{Fold, Rows, Splitter};
use crate::spec::{Kind, SettingValue, Value};
use crate::{Random, Registry, Result, Spec, check_memory, ensure};

/// One random split, for [`Dataset::split`](crate::Dataset::split) or as a single fold.
///
/// Classes keep their shares, and each class with two rows or more is on both sides if the sides
/// are large enough. Groups and copies stay whole, so with them the sizes are approximate. If the
/// rows have times, the latest are tested.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Holdout {
    size: Size,
    seed: u64,
    stratified: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Size {
    Test(f64),
    Train(f64),
}

impl SettingValue for Size {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Number, Kind::Map(Box::new(Kind::Number))])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(match *self {
            Self::Test(fraction) => fraction.into(),
            Self::Train(fraction) => Value::Map(vec![("train".to_owned(), fraction.into())]),
        })
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match value {
            Value::Map(pairs) if pairs.len() == 1 && pairs[0].0 == "train" => {
                f64::from_value(&pairs[0].1, registry).map(Self::Train)
            }
            _ => f64::from_value(value, registry).map(Self::Test),
        }
    }
}

impl Holdout {
    /// Tests this fraction of the rows, rounded up.
    pub fn new(test_fraction: f64) -> Self {
        Self { size: Size::Test(test_fraction), seed: 0, stratified: true }
    }

    /// Trains on this fraction of the rows, rounded down.
    pub fn training_on(train_fraction: f64) -> Self {
        Self { size: Size::Train(train_fraction), ..Self::new(0.0) }
    }

    /// Shuffles without regard to class.
    #[must_use]
    pub fn unstratified(self) -> Self {
        Self { stratified: false, ..self }
    }

    /// The split of these rows.
    pub fn fold(&self, rows: &Rows<'_>) -> Result<Fold> {
        self.draw(rows, 0)
    }

    fn draw(&self, rows: &Rows<'_>, stream: u64) -> Result<Fold> {
        let rows = Rows { classes: rows.classes.filter(|_| self.stratified), ..*rows };
        rows.hold_out(self.n_test(rows.count)?, &mut Random::new(self.seed, stream))
    }

    pub(super) fn n_test(&self, n_rows: usize) -> Result<usize> {
        let (Size::Test(fraction) | Size::Train(fraction)) = self.size;
        ensure!(
            fraction > 0.0 && fraction < 1.0,
            Setting("size"),
            "the fraction of a hold-out must lie between 0 and 1, but is {fraction}"
        );
        // 100 × 0.07 is a little over 7 in floating point, and is meant as 7.
        let (product, slack) = (n_rows as f64 * fraction, 4.0 * f64::EPSILON);
        let n_test = match self.size {
            Size::Test(_) => (product * (1.0 - slack)).ceil() as usize,
            Size::Train(_) => n_rows - (product * (1.0 + slack)).floor() as usize,
        };
        ensure!(
            (1..n_rows).contains(&n_test),
            Shape,
            "a hold-out with fraction {fraction} of {n_rows} rows leaves one side empty"
        );
        Ok(n_test)
    }
}

crate::settings! {
    impl Holdout as "holdout", "One split into training and test rows" {
        /// The fraction of the rows to test, or `{ train = F }` for the fraction to train on.
        size => size;
        /// The seed of the shuffle. The default is 0.
        seed: u64 => seed;
        /// Whether the classes keep their shares.
        stratified => stratified;
    }
}

impl Default for Holdout {
    fn default() -> Self {
        Self::new(0.25)
    }
}

impl Splitter for Holdout {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        Ok(vec![self.fold(rows)?])
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// Independent [`Holdout`]s, whose test rows may overlap.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ShuffleSplit {
    n_splits: usize,
    holdout: Holdout,
}

impl ShuffleSplit {
    /// `n_splits` draws of this hold-out.
    pub fn new(n_splits: usize, holdout: Holdout) -> Self {
        Self { n_splits, holdout }
    }
}

crate::settings! {
    impl ShuffleSplit as "shuffle-split", "Independent hold-outs" {
        /// The number of hold-outs.
        n_splits => n_splits;
        /// The fraction of the rows to test, or `{ train = F }` for the fraction to train on.
        size => holdout.size;
        /// The seed of the shuffles.
        seed => holdout.seed;
        /// Whether the classes keep their shares.
        stratified => holdout.stratified;
    }
}

impl Default for ShuffleSplit {
    fn default() -> Self {
        Self::new(10, Holdout::default())
    }
}

impl Splitter for ShuffleSplit {
    fn folds(&self, rows: &Rows<'_>) -> Result<Vec<Fold>> {
        rows.check_repeats("n_splits", self.n_splits)?;
        let n_test = self.holdout.n_test(rows.count)?;
        check_memory::<usize>("a list of splits by test rows", &[self.n_splits, n_test])?;
        (0..self.n_splits as u64).map(|stream| self.holdout.draw(rows, stream)).collect()
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
