//! Where kernels report their work. With [`NoCounter`], every call here compiles to nothing.

use crate::simd::{Lanes, Mask, Uint};

/// Defines an enum, the list of its values, and for each a JSON key and words for people.
#[macro_export]
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($value:ident = $key:literal $label:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = $label] $value),*
        }

        impl $name {
            /// In the order of their discriminants.
            pub const ALL: [Self; [$($key),*].len()] = [$(Self::$value),*];

            /// Its name in JSON.
            pub fn key(self) -> &'static str {
                [$($key),*][self as usize]
            }

            /// Its name in tables.
            pub fn label(self) -> &'static str {
                [$($label),*][self as usize]
            }
        }
    };
}

named! {
    /// A piece of kernel that runs across lanes.
    Stage {
        CameraRays = "camera_rays" "making camera rays",
        PacketNodes = "packet_nodes" "node visits, packet",
        PacketBoxes = "packet_boxes" "box tests, packet",
        SingleNodes = "lone_nodes" "node visits, single ray",
        Spheres = "spheres" "sphere tests",
        Rectangles = "rectangles" "rectangle tests",
        PacketTriangles = "packet_triangles" "triangle tests, packet",
        SingleTriangles = "lone_triangles" "triangle tests, single ray",
        Surfaces = "surfaces" "finding surfaces",
        ShadowRays = "shadow_rays" "sampling lights",
        Materials = "materials" "textures and lobes",
        Lighting = "lighting" "weighing light",
        Scattering = "scattering" "making bounce rays",
    }
}

/// A part of a lane type, so that kernels are written once and compiled with and without counting.
pub trait Counter: Copy + Default + Send + Sync + 'static {
    const COUNTS: bool;

    /// `stage` ran on `width` lanes from ray `at` on, for those whose bits are set in `useful`.
    fn step(stage: Stage, width: usize, at: usize, useful: u32);

    fn shaded(material: u32);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct NoCounter;

impl Counter for NoCounter {
    const COUNTS: bool = false;

    #[inline(always)]
    fn step(_: Stage, _: usize, _: usize, _: u32) {}

    #[inline(always)]
    fn shaded(_: u32) {}
}

/// A stage ran on the packet at `at`, with a ray in each lane.
#[inline(always)]
pub fn step<L: Lanes>(stage: Stage, at: usize, useful: Mask<L>) {
    if L::COUNTING {
        L::Counter::step(stage, L::WIDTH, at, useful.bits());
    }
}

#[inline(always)]
pub fn materials<L: Lanes>(materials: Uint<L>, hit: Mask<L>) {
    if L::COUNTING {
        let materials = materials.to_array();
        hit.indices().for_each(|lane| L::Counter::shaded(materials[lane]));
    }
}
