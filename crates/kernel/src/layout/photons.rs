//! The records of a photon map: a BVH over the spheres within which photons count.

use bytemuck::{Pod, Zeroable};

use super::{WIDTH, record};

record! {
    /// What is read of a photon once it has been picked.
    pub struct Photon, PhotonLanes {
        /// Back the way that it came.
        pub wi: [f32; 3],
        /// Of the surface where it landed, on its side. In a medium it is `wi`.
        pub normal: [f32; 3],
        /// Its mean is 1.
        pub color: [f32; 3],
        /// The roughest tier on its way, plus `DEPTH` for each time that it scattered.
        pub history: u32,
    }
}

impl Photon {
    pub const DEPTH: u32 = 8;
    /// A photon's weight is over its cosine, or over this if that is less.
    pub const LEAST_COSINE: f32 = 0.1;
}

/// One word for each child of a node, or each photon of a leaf.
pub type PhotonRow = [f32; WIDTH];

/// A node is the least x of its children, their greatest x, their least y and so on, and then each `Child`.
pub const PHOTON_NODE_ROWS: u32 = 7;

/// The rows of a leaf.
pub mod photon_leaf {
    /// Three of them.
    pub const POSITION: u32 = 0;
    pub const INVERSE_RADIUS_SQUARED: u32 = 3;
    /// The irradiance across its beam, at its centre. It is 0 in an unused slot.
    pub const WEIGHT: u32 = 4;
    /// Among the photons.
    pub const INDEX: u32 = 5;
    pub const ROWS: u32 = 6;
}

/// How photons and paths share the light that reaches a surface by way of sharper lobes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Caustics {
    /// Paths carry a light's radiance up to this, and photons the rest.
    pub ceiling: f32,
    /// Of the map that the camera sees, and of a coarser one for paths that a rough lobe has scattered; or `NONE`.
    pub roots: [u32; 2],
    /// Likewise, for the photons in media.
    pub volume_roots: [u32; 2],
    /// With which such a path looks into its map.
    pub coarse_pmf: f32,
}
