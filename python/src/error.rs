//! The library's errors as Python's exceptions.

use std::fmt::Display;

use louver::ErrorKind;
use pyo3::prelude::*;

pyo3::import_exception!(louver._errors, Error);
pyo3::import_exception!(louver._errors, ArgumentError);

/// With the cause, but not yet the name of the argument.
pub type Checked<T> = Result<T, String>;

pub fn raise(error: louver::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Usage => ArgumentError::new_err(error.to_string()),
        _ => Error::new_err(error.to_string()),
    }
}

pub fn bad(argument: &str, cause: impl Display) -> PyErr {
    ArgumentError::new_err(format!("{argument}: {cause}"))
}

pub trait Blame<T> {
    /// Names the `argument` that is at fault.
    fn blame(self, argument: &str) -> PyResult<T>;
}

impl<T, E: Display> Blame<T> for Result<T, E> {
    fn blame(self, argument: &str) -> PyResult<T> {
        self.map_err(|cause| bad(argument, cause))
    }
}
