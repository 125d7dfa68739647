//! The format-neutral description of a scene, and the pictures, films and errors that all of louver shares.

pub mod error;
pub mod files;
pub mod film;
pub mod math;
pub mod parallel;
pub mod picture;
pub mod scene;
pub mod storage;
