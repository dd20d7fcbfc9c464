//! The partitions of all workers as one checked value.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use ndarray::Array2;

use super::survey::{Extras, Survey, number_rows};
use super::{MergeTask, Partitions, Visit, Workers};
use crate::{
    Context, Dataset, Features, Progress, Result, Schema, Signature, Task, Transform, bail, ensure,
};

/// What a [`Dataset`] is to a fit in memory: the rows of all workers, as one of them sees them.
///
/// Every partition that it shows has the same columns, levels and classes. Rows are numbered among
/// those of all workers, weightless ones included. Only some partitions may have weights.
///
/// The methods that say they *exchange* must be called by all workers in the same order, and never
/// from inside a pass or a thread pool.
#[derive(Clone)]
pub struct Partitioned<'a, T: Task> {
    source: Source<'a, T>,
    signature: Signature<T>,
    workers: Workers<'a>,
    /// The rows of each of this worker's partitions.
    own: Vec<Range<usize>>,
    n_rows: usize,
    pub(crate) extras: Extras,
}

/// Partitions, each with the number of its first row.
#[derive(Clone)]
enum Source<'a, T: Task> {
    Memory(Vec<(usize, Dataset<'a, T>)>),
    Stream(Rc<Pass<'a, T>>),
}

type Pass<'a, T> = dyn Fn(&mut Visit<'_, T>) -> Result<()> + 'a;

/// What becomes of a partition, which may be nothing.
type Derived<'d, T> = Result<Option<(usize, Dataset<'d, T>)>>;

impl<'a, T: Task> Source<'a, T> {
    fn for_each(&self, visit: &mut Visit<'_, T>) -> Result<()> {
        match self {
            Self::Memory(all) => all.for_each(visit),
            Self::Stream(pass) => pass(visit),
        }
    }

    /// Changes partitions in memory now, and others each time that they are read.
    fn derive(
        &self,
        change: impl for<'d> Fn(usize, &Dataset<'d, T>) -> Derived<'d, T> + 'a,
    ) -> Result<Self> {
        Ok(match self.clone() {
            Self::Memory(all) => {
                let changed = all.iter().filter_map(|(first, data)| {
                    change(*first, data)
                        .map_err(|e| e.renumbered(|row| Some(first + row)))
                        .transpose()
                });
                Self::Memory(changed.collect::<Result<_>>()?)
            }
            Self::Stream(pass) => Self::Stream(Rc::new(move |visit: &mut Visit<'_, T>| {
                pass(&mut |first, data| {
                    change(first, data)?.map_or(Ok(()), |(first, data)| visit(first, &data))
                })
            })),
        })
    }
}

impl<'a, T: MergeTask> Partitioned<'a, T> {
    /// Reads this worker's partitions once, and exchanges what they hold with the other workers.
    ///
    /// # Errors
    /// If there are no rows, or partitions differ in their columns or in having times or offsets.
    pub fn new(
        partitions: &'a dyn Partitions<T>,
        workers: Workers<'a>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        const CHANGED: &str = "the partitions changed while they were being fitted";
        let Survey { signature, sizes, extras } = Survey::read(partitions, workers, cx)?;
        let (own, n_rows) = number_rows(&sizes, workers)?;
        let firsts = Vec::from_iter(own.iter().map(|rows| rows.start));
        let source = match partitions.in_memory() {
            Some(all) => Source::Memory(firsts.into_iter().zip(all).collect()),
            None => Source::Stream(Rc::new(move |visit: &mut Visit<'_, T>| {
                let mut due = sizes.iter().zip(&firsts);
                partitions.for_each(&mut |position, data| match due.next() {
                    Some((&size, &first)) if size == (position, data.n_rows()) => {
                        visit(first, data)
                    }
                    _ => bail!(Data, "{CHANGED}"),
                })?;
                ensure!(due.next().is_none(), Data, "{CHANGED}");
                Ok(())
            })),
        };
        let all = signature.clone();
        let source = source.derive(move |first, data| {
            let has_classes = data.task().class_names() == all.task.class_names();
            let data = match has_classes && *data.schema() == all.schema {
                true => data.clone(),
                false => data.aligned_to(&all)?,
            };
            ensure!(*data.schema() == all.schema, Data, "{CHANGED}");
            Ok(Some((first, data)))
        })?;
        Ok(Self { source, signature, workers, own, n_rows, extras })
    }
}

impl<'a, T: Task> Partitioned<'a, T> {
    /// What a model fitted on these rows takes and gives.
    pub fn signature(&self) -> Signature<T> {
        self.signature.clone()
    }

    /// The names and levels of the columns.
    pub fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    /// The task, with the classes of all partitions.
    pub fn task(&self) -> &T {
        &self.signature.task
    }

    /// All who hold these rows.
    pub fn workers(&self) -> Workers<'a> {
        self.workers
    }

    /// The number of rows of all workers.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of this worker's rows.
    pub fn n_own_rows(&self) -> usize {
        self.own.iter().map(Range::len).sum()
    }

    /// The rows of each of this worker's partitions, in ascending order.
    pub fn own_rows(&self) -> &[Range<usize>] {
        &self.own
    }

    /// Makes a pass over this worker's partitions, in order, each with the number of its first row.
    pub fn for_each(
        &self,
        cx: &Context<'_>,
        mut visit: impl FnMut(usize, &Dataset<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let (mut done, mut current, total) = (0, 0, self.n_own_rows());
        let outcome = self.source.for_each(&mut |first, data| {
            current = first;
            visit(first, data)?;
            done += data.n_rows();
            match self.source {
                Source::Memory(_) => cx.check(),
                Source::Stream(_) => cx.report(Progress::new("rows read", done, total)),
            }
        });
        // A source that is read anew knows best what its rows are called.
        outcome.map_err(|error| match self.source {
            Source::Memory(_) => error.renumbered(|row| Some(current + row)),
            Source::Stream(_) => error,
        })
    }

    /// This worker's partitions, if they are all in memory. Others may answer differently.
    pub fn in_memory(&self) -> Option<Vec<&Dataset<'a, T>>> {
        match &self.source {
            Source::Memory(all) => Some(all.iter().map(|(_, data)| data).collect()),
            Source::Stream(_) => None,
        }
    }

    /// The same rows after a `change` to each partition, which leaves it with this `schema`.
    /// Partitions in memory are changed once, and others in every pass.
    pub fn map(
        &self,
        schema: Schema,
        change: impl for<'d> Fn(&Dataset<'d, T>) -> Result<Dataset<'d, T>> + 'a,
    ) -> Result<Self> {
        Ok(Self {
            source: self.source.derive(move |first, data| Ok(Some((first, change(data)?))))?,
            signature: Signature { schema, task: self.task().clone() },
            own: self.own.clone(),
            ..*self
        })
    }

    /// Features with these columns and no rows.
    pub fn no_rows(&self) -> Result<Features<'static>> {
        let cells = Array2::<f64>::zeros((0, self.schema().n_columns()));
        Features::from(cells).with_schema(self.schema().clone())
    }

    /// The same rows after a fitted step.
    pub fn transformed(&self, step: &impl Transform) -> Result<Self> {
        let schema = step.apply(&self.no_rows()?)?.schema().clone().without_inputs();
        let step = step.clone();
        self.map(schema, move |data| {
            data.map_features(step.apply(data.features())?.without_inputs(), |x| step.transform(x))
        })
    }

    /// The rows whose number passes a test, numbered anew. Only this worker's own rows are tested.
    /// It exchanges.
    pub fn keep_rows(&self, keeps: impl Fn(usize) -> bool + 'a) -> Result<Self> {
        let size =
            |rows: &Range<usize>| (rows.start, rows.clone().filter(|&row| keeps(row)).count());
        let mut sizes = Vec::from_iter(self.own.iter().map(size));
        sizes.retain(|&(_, n_rows)| n_rows > 0);
        let (own, n_rows) = number_rows(&sizes, self.workers)?;
        let firsts = Vec::from_iter(own.iter().map(|rows| rows.start));
        let source = self.source.derive(move |first, data| {
            let rows = Vec::from_iter((0..data.n_rows()).filter(|row| keeps(first + row)));
            // Rows that all lack weight make no dataset.
            if rows.iter().all(|&row| data.weight(row) == 0.0) {
                return Ok(None);
            }
            let place = sizes.partition_point(|&(start, _)| start < first);
            Ok(Some((firsts[place], data.take_rows(&rows)?)))
        })?;
        Ok(Self { source, signature: self.signature(), own, n_rows, ..*self })
    }

    /// The total weight of each class over all workers. It makes a pass, and exchanges.
    pub fn class_totals(&self, cx: &Context<'_>) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; self.task().class_names().len()];
        self.for_each(cx, |_, data| {
            for (row, &class) in T::as_classes(data.y()).unwrap_or_default().iter().enumerate() {
                totals[class as usize] += data.weight(row);
            }
            Ok(())
        })?;
        self.workers.sum_f64(&mut totals).map(|()| totals)
    }
}

impl<T: Task> fmt::Debug for Partitioned<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows, {} of them on {:?}", self.n_rows, self.n_own_rows(), self.workers)
    }
}

/// Each partition's position is the number of its first row.
impl<T: Task> Partitions<T> for Partitioned<'_, T> {
    fn for_each(&self, visit: &mut Visit<'_, T>) -> Result<()> {
        self.source.for_each(visit)
    }
}
