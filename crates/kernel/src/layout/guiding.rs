//! The records of path guiding: a k-d tree over places and normals, and what its cells have learned.

use super::record;

/// In the mixture of each cell.
pub const GUIDING_LOBES: usize = 4;

/// The tree is complete: the children of entry `i` are `2i` and `2i + 1`, and the root is 1. An entry of the last
/// level is a cell's index. Any other is the float that parts its children, with these in its lowest bits.
pub mod guiding_split {
    pub const Y: u32 = 1;
    pub const Z: u32 = 2;
    /// It parts normals, and not positions.
    pub const NORMAL: u32 = 4;
}

record! {
    /// What has been learned of the surfaces in one leaf of the tree.
    pub struct GuidingCell, GuidingCellLanes {
        pub center: [f32; 3],
        /// The pmf of following the cosine, and those of the lobes.
        pub cosine_pmf: f32,
        pub pmfs: [f32; GUIDING_LOBES],
    }
}

record! {
    /// What decides how much work a path deserves in a cell.
    pub struct RouletteCell, RouletteCellLanes {
        /// The radiance that a scattered ray is worth with 1, 2, 3 and more bounces left.
        pub worths: [f32; 4],
        /// What a white surface reflects where it is in shadow.
        pub radiance: f32,
        /// The root of the share of light that arrives, by `ShadowKind`.
        pub visibilities: [f32; 3],
    }
}

record! {
    /// A bivariate Student's t distribution of directions, over their slopes against an axis.
    pub struct GuidingLobe, GuidingLobeLanes {
        /// Two rows that measure slopes in units of the lobe's widths, and then its unit axis.
        pub rows: [[f32; 3]; 3],
        /// 1 over the distance at which its rays meet, from all over the cell.
        pub parallax: f32,
        /// Its pdf along the axis, times its pmf.
        pub peak: f32,
        pub unused: f32,
    }
}
