//! A value that one call at a time takes away, and may hand to another thread.
//!
//! Unlike a wait for a lock, a wait for this hears Ctrl-C, and does not outlast a fork.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;

use crate::error::Error;
use crate::threads::FORKS;

/// The value, or else [`FORKS`] as it was when that was taken.
type Place<T> = Mutex<Result<Box<T>, u32>>;

pub struct Shelf<T>(Arc<Place<T>>);

/// It goes back when it is dropped.
pub struct Loan<T> {
    value: Option<Box<T>>,
    place: Arc<Place<T>>,
}

fn lock<T>(place: &Place<T>) -> MutexGuard<'_, Result<Box<T>, u32>> {
    place.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Shelf<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(Ok(value.into()))))
    }

    pub fn take(&self, py: Python) -> PyResult<Loan<T>> {
        loop {
            let (mut place, forks) = (lock(&self.0), FORKS.load(Relaxed));
            match *place {
                Ok(_) => {
                    return Ok(Loan {
                        value: std::mem::replace(&mut *place, Err(forks)).ok(),
                        place: self.0.clone(),
                    });
                }
                Err(then) if then != forks => {
                    return Err(Error::new_err(
                        "another thread was working on it when this process was forked",
                    ));
                }
                Err(_) => drop(place),
            }
            py.detach(|| std::thread::sleep(Duration::from_micros(200)));
            py.check_signals()?;
        }
    }
}

impl<T> Deref for Loan<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("it is there until the drop")
    }
}

impl<T> DerefMut for Loan<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("it is there until the drop")
    }
}

impl<T> Drop for Loan<T> {
    fn drop(&mut self) {
        if let Some(value) = self.value.take() {
            *lock(&self.place) = Ok(value);
        }
    }
}
