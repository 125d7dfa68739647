//! The records that kernels read: plain `repr(C)` data with `u32` indices. Those of shapes are in `shapes`.

mod curves;
mod guiding;
mod lights;
mod mesh;
mod pbr;
mod phong;
mod photons;
mod record;
mod textures;
mod volumes;

use bytemuck::{Pod, Zeroable};

pub use self::curves::*;
pub use self::guiding::*;
pub use self::lights::*;
pub use self::mesh::*;
pub use self::pbr::*;
pub use self::phong::*;
pub use self::photons::*;
pub(crate) use self::record::record;
pub use self::record::{Field, Record};
pub use self::textures::*;
pub use self::volumes::*;

/// The children of a node, in a BVH or in the light tree.
pub const WIDTH: usize = 8;
/// The most levels that either has.
pub const MAX_DEPTH: usize = 43;

/// The index of a node or of a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Child(pub u32);

impl Child {
    const LEAF: u32 = 1 << 31;
    pub const UNUSED: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn leaf(index: u32) -> Self {
        Self(index | Self::LEAF)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & Self::LEAF != 0
    }

    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0 & !Self::LEAF
    }
}
