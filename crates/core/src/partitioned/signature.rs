//! The columns, levels and classes of all partitions together.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::Workers;
use crate::{
    Classification, Label, Levels, Regression, Result, Schema, Signature, Task, bail, ensure,
};

/// A task that partitions may each know only part of, and that can be sent between workers.
pub trait MergeTask: Task + DeserializeOwned {
    /// The task of the rows of both.
    fn merge(self, other: &Self) -> Result<Self>;
}

impl MergeTask for Regression {
    fn merge(self, _: &Self) -> Result<Self> {
        Ok(self)
    }
}

/// Classes keep their order if both list the same, and are otherwise sorted.
impl<L: Label + DeserializeOwned> MergeTask for Classification<L> {
    fn merge(self, other: &Self) -> Result<Self> {
        if self == *other {
            return Ok(self);
        }
        let mut classes = [self.classes(), other.classes()].concat();
        classes.sort();
        classes.dedup();
        Self::new(classes)
    }
}

/// Collects the [`Signature`] that all partitions would have as one dataset.
///
/// Where partitions list different levels for a column, it gets all of them in ascending order.
#[derive(Debug)]
pub(super) struct SignatureUnion<T> {
    so_far: Option<Signature<T>>,
    /// The levels of the columns in which partitions have differed.
    differing: BTreeMap<usize, LevelUnion>,
}

#[derive(Debug)]
enum LevelUnion {
    Text(Vec<String>),
    Numbers(Vec<f64>),
}

impl<T> Default for SignatureUnion<T> {
    fn default() -> Self {
        Self { so_far: None, differing: BTreeMap::new() }
    }
}

impl<T: MergeTask> SignatureUnion<T> {
    /// Takes in one partition.
    ///
    /// # Errors
    /// If it has other columns than the first, or a column of another kind.
    pub(super) fn add(&mut self, other: Signature<T>) -> Result<()> {
        let Some(Signature { schema, task }) = &mut self.so_far else {
            self.so_far = Some(other);
            return Ok(());
        };
        ensure!(
            (schema.n_columns(), schema.names())
                == (other.schema.n_columns(), other.schema.names()),
            Column,
            "all partitions must have the same columns, in the same order"
        );
        for column in 0..schema.n_columns() {
            let (first, levels) = (schema.levels(column), other.schema.levels(column));
            if first == levels {
                continue;
            }
            let union =
                first.map(|first| self.differing.entry(column).or_insert_with(|| first.into()));
            if !union.zip(levels).is_some_and(|(union, levels)| union.add(levels)) {
                let (name, column) = (schema.name(column), schema.describe(column));
                bail!(Column(name), "{column} is not of the same kind in all partitions");
            }
        }
        *task = task.clone().merge(&other.task)?;
        Ok(())
    }

    /// The signature of the partitions of all workers.
    ///
    /// # Errors
    /// As [`add`](Self::add), and if there are none.
    pub(super) fn finish(self, workers: Workers<'_>) -> Result<Signature<T>> {
        let mut all = Self::default();
        let gathered = workers.gather(self.signature()?)?;
        gathered.into_iter().flatten().try_for_each(|signature| all.add(signature))?;
        let Some(signature) = all.signature()? else { bail!(Shape, "the data has 0 rows") };
        Ok(signature)
    }

    fn signature(self) -> Result<Option<Signature<T>>> {
        let Some(Signature { schema, task }) = self.so_far else { return Ok(None) };
        // What one partition records of its table is not true of them all.
        let set = |schema: Schema, (column, union): (usize, LevelUnion)| {
            schema.with_levels(column, union.into())
        };
        let schema = self.differing.into_iter().try_fold(schema.without_inputs(), set)?;
        Ok(Some(Signature { schema, task }))
    }
}

impl LevelUnion {
    /// Adds levels, unless they are of the other kind. A stable sort merges two runs in one pass.
    fn add(&mut self, levels: &Levels) -> bool {
        match (self, levels) {
            (Self::Text(all), Levels::Text(more)) => {
                all.extend_from_slice(more);
                all.sort();
                all.dedup();
            }
            (Self::Numbers(all), Levels::Numbers(more)) => {
                all.extend_from_slice(more);
                all.sort_by(f64::total_cmp);
                all.dedup();
            }
            _ => return false,
        }
        true
    }
}

impl From<&Levels> for LevelUnion {
    fn from(levels: &Levels) -> Self {
        match levels {
            Levels::Text(names) => Self::Text(names.to_vec()),
            Levels::Numbers(numbers) => Self::Numbers(numbers.to_vec()),
        }
    }
}

impl From<LevelUnion> for Levels {
    fn from(union: LevelUnion) -> Self {
        match union {
            LevelUnion::Text(names) => Self::Text(names.into()),
            LevelUnion::Numbers(numbers) => Self::Numbers(numbers.into()),
        }
    }
}
