//! One worker's partitions of a Dask collection.

use std::sync::OnceLock;

use fitwright::core::partitioned::{Partitions, Visit, Workers};
use fitwright::core::{InputColumn, IntoFeatures, Schema, ensure};
use fitwright::prelude::*;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::data::{Data, Targets};
use crate::errors::{exception, to_json};
use crate::input::Input;
use crate::member::{Member, run_as};
use crate::threads::Job;

/// How the columns of every partition are read.
#[pyclass(frozen, name = "Schema", module = "fitwright._fitwright")]
pub(crate) struct TableSchema(pub(crate) Schema);

#[pymethods]
impl TableSchema {
    #[new]
    fn from_json(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(|e| PyValueError::new_err(e.to_string()))
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        Ok((to_json(&self.0)?,))
    }

    /// From a table of each column's distinct cells. Those show how the column is written, but
    /// neither how it is spread nor whether it is free text.
    #[staticmethod]
    fn of_columns(py: Python<'_>, tables: Vec<Input<'_>>, job: Job) -> PyResult<Self> {
        let tables = tables.iter().map(Input::rows).collect::<PyResult<Vec<_>>>()?;
        job.run(py, |_| {
            let read = tables.into_iter().map(|table| Ok(table.into_features()?.schema().clone()));
            let columns = read.collect::<Result<Vec<_>>>()?;
            let mut schema = Schema::named(columns.iter().map(|column| column.name(0)))?;
            let mut inputs = Vec::new();
            for (at, column) in columns.iter().enumerate() {
                schema = match column.levels(0) {
                    Some(levels) => schema.with_levels(at, levels.clone())?,
                    None => schema.with_kind(at, column.kind(0))?,
                };
                let notation = column.input(0).map(|i| i.notation.clone()).unwrap_or_default();
                inputs.push(InputColumn { kind: schema.kind(at), notation, ..Default::default() });
            }
            schema.with_inputs(inputs).map(Self)
        })
    }
}

/// A `_dask.partitions.Layout`: what is true of all partitions together.
#[derive(FromPyObject)]
pub(crate) struct Layout {
    pub(crate) n_rows: usize,
    pub(crate) classes: Option<Py<PyAny>>,
    pub(crate) classes_are_text: bool,
    pub(crate) target: Option<String>,
    schema: Option<Py<TableSchema>>,
    pub(crate) has_missing: bool,
}

impl Layout {
    /// There is none where the partitions hold bare numbers.
    pub(crate) fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref().map(|schema| &schema.get().0)
    }
}

/// A `_dask.partitions.Share`.
#[derive(FromPyObject)]
pub(crate) struct Share {
    pub(crate) layout: Layout,
    positions: Vec<usize>,
    load: Py<PyAny>,
    is_in_memory: bool,
}

impl Share {
    /// Runs `work` on these partitions, read as `schema` says, together with the other workers.
    pub(crate) fn run<T: Targets, R: Send>(
        &self,
        py: Python<'_>,
        schema: Option<&Schema>,
        job: &Job,
        member: Option<&Member>,
        work: impl FnOnce(&dyn Partitions<T>, Workers<'_>, &Context<'_>) -> Result<R> + Send,
    ) -> PyResult<R> {
        let pool = job.own_pool()?;
        if !self.is_in_memory {
            let hashes = vec![OnceLock::new(); self.positions.len()];
            let source = Recomputed { share: self, schema, pool: &pool, hashes };
            return run_as(py, member, job, &pool, |workers, cx| work(&source, workers, cx));
        }
        // A matrix is borrowed. A table is converted at once, so that its copy need not be kept.
        let (mut matrices, mut partitions) = (Vec::new(), Vec::new());
        for (place, &position) in self.positions.iter().enumerate() {
            match self.load(py, place)? {
                Some(data) if data.is_table() => {
                    partitions.push((position, owned(py, &data, position, schema, &pool)?));
                }
                data => matrices.extend(data.map(|data| (position, data))),
            }
        }
        let matrices = matrices.iter().map(|(position, data)| Ok((*position, data.parts()?)));
        let matrices = matrices.collect::<PyResult<Vec<_>>>()?;
        run_as(py, member, job, &pool, |workers, cx| {
            let mut partitions: Vec<(usize, Dataset<'_, T>)> = partitions;
            for (position, parts) in matrices {
                partitions.push((position, parts.dataset(schema).map_err(within(position))?));
            }
            partitions.sort_by_key(|&(position, _)| position);
            work(&partitions, workers, cx)
        })
    }

    fn load<'py>(&self, py: Python<'py>, place: usize) -> PyResult<Option<Data<'py>>> {
        self.load.bind(py).call1((place,))?.extract()
    }
}

fn within(position: usize) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("partition {position}"))
}

fn owned<T: Targets>(
    py: Python<'_>,
    data: &Data<'_>,
    position: usize,
    schema: Option<&Schema>,
    pool: &ThreadPool,
) -> PyResult<Dataset<'static, T>> {
    let parts = data.parts()?;
    let data = py.detach(|| pool.install(|| parts.dataset(schema).map(Dataset::into_owned)));
    data.map_err(within(position)).map_err(exception)
}

/// Partitions that Dask computes again for each pass.
struct Recomputed<'a> {
    share: &'a Share,
    schema: Option<&'a Schema>,
    pool: &'a ThreadPool,
    /// Each partition's hash in the first pass. A shuffle or a sample need not repeat itself.
    hashes: Vec<OnceLock<u64>>,
}

impl<T: Targets> Partitions<T> for Recomputed<'_> {
    fn for_each(&self, visit: &mut Visit<'_, T>) -> Result<()> {
        for (place, &position) in self.share.positions.iter().enumerate() {
            let data = Python::attach(|py| {
                let data = self.share.load(py, place)?;
                data.map(|data| owned::<T>(py, &data, position, self.schema, self.pool)).transpose()
            });
            let Some(data) = data.map_err(Error::other)? else { continue };
            let hash = data.hash();
            ensure!(
                *self.hashes[place].get_or_init(|| hash) == hash,
                Data,
                "partition {position} gave other rows when it was computed again; \
                 persist the collection, or use a distributed client"
            );
            visit(position, &data)?;
        }
        Ok(())
    }
}
