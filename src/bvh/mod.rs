//! Eight-wide bounding volume hierarchies, built in parallel and in place with a binned surface area
//! heuristic (Wald 2007). The tree does not depend on the number of threads.

mod build;
mod compressed;
mod node;
mod split;

pub use build::{LEAF_SIZE, MAX_DEPTH, Tree};
#[cfg(test)]
pub use compressed::PLANE_BIAS;
pub use compressed::{CompressedNode, CompressedTrees};
pub use node::{Child, Node, WIDTH};
pub use split::Primitive;
