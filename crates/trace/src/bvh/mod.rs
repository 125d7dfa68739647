//! Eight-wide bounding volume hierarchies, built in parallel and in place with a binned surface area
//! heuristic (Wald 2007). The BVH does not depend on the number of threads.

mod aabb;
mod build;
mod compressed;
mod node;
mod split;

pub use aabb::Aabb;
pub use build::Bvh;
pub use compressed::CompressedBvhs;
pub use louver_kernel::layout::{Child, LEAF_SIZE, MAX_DEPTH, WIDTH};
pub use node::Node;
pub use split::Primitive;
