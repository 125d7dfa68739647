//! Learns where light comes from and what a ray is worth, from training paths that make no picture.
//!
//! They are traced on the CPU for either device. docs/guiding.md describes the method.

mod cells;
mod field;
mod fit;
mod light;
mod record;
mod training;
mod tree;

pub use self::field::GuidingField;
pub use self::training::Training;
