//! Our errors as Python's exceptions, and values that cross as JSON.

use fitwright::prelude::*;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

/// The exception for an error. It has the attributes `setting`, `column` and `row`, unless
/// it was Python that raised it.
pub(crate) fn exception(error: Error) -> PyErr {
    if let Some(raised) = error.downcast_ref::<PyErr>() {
        return Python::attach(|py| raised.clone_ref(py));
    }
    let message = error.to_string();
    let exception = match (error.kind(), error.downcast_ref::<std::io::Error>()) {
        (ErrorKind::TooLarge, _) => PyMemoryError::new_err(message),
        (ErrorKind::Cancelled, _) => PyKeyboardInterrupt::new_err(message),
        (ErrorKind::Io, cause) => {
            std::io::Error::new(cause.map_or(std::io::ErrorKind::Other, |e| e.kind()), message)
                .into()
        }
        _ => PyValueError::new_err(message),
    };
    Python::attach(|py| {
        let value = exception.value(py);
        value.setattr("setting", error.setting())?;
        value.setattr("column", error.column())?;
        value.setattr("row", error.row())
    })
    .err()
    .unwrap_or(exception)
}

pub(crate) fn parse_spec(json: &str) -> PyResult<Spec> {
    serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))
}
