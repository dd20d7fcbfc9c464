//! This process as one of a cluster's workers.

use fitwright::core::partitioned::Workers;
use fitwright::prelude::*;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::threads::Job;

/// A `_dask.member.Member`, which adds up integers with the other workers.
pub(crate) type Member = Py<PyAny>;

/// Runs `work` as this member, or as the only worker if there is none.
pub(crate) fn run_as<R: Send>(
    py: Python<'_>,
    member: Option<&Member>,
    job: &Job,
    pool: &ThreadPool,
    work: impl FnOnce(Workers<'_>, &Context<'_>) -> Result<R> + Send,
) -> PyResult<R> {
    let Some(member) = member else {
        return job.run_in(py, pool, &|_| Ok(()), |cx| work(Workers::ALONE, cx));
    };
    let number = |name: &str| member.getattr(py, name)?.extract::<usize>(py);
    let (index, count) = (number("index")?, number("count")?);
    let exchange = |py: Python<'_>, bytes: &mut [u8]| -> PyResult<()> {
        let words = member.bind(py).call_method1("room_for", (bytes.len(),))?;
        let words = words.cast_into::<PyArray1<u8>>()?;
        words.readwrite().as_slice_mut()?.copy_from_slice(bytes);
        member.call_method1(py, "all_reduce", (&words,))?;
        bytes.copy_from_slice(words.readonly().as_slice()?);
        Ok(())
    };
    let all_reduce =
        |bytes: &mut [u8]| Python::attach(|py| exchange(py, bytes)).map_err(Error::other);
    let check = |py: Python<'_>| member.call_method0(py, "check").map(drop);
    job.run_in(py, pool, &check, |cx| work(Workers::new(index, count, &all_reduce)?, cx))
}
