//! The CUDA back end, through the stand-in driver of tests/standin.

mod failures;
mod jobs;
mod parity;
mod paths;
mod reports;
mod schedule;
mod script;
mod standin;
