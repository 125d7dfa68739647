//! The exact counts that the counting kernels keep.

use std::iter::Sum;

/// Defines an enum, the list of its values, and for each a JSON key and words for people.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($value:ident = $key:literal $label:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($value),*
        }

        impl $name {
            pub const ALL: [Self; [$($key),*].len()] = [$(Self::$value),*];

            pub fn key(self) -> &'static str {
                [$($key),*][self as usize]
            }

            pub fn label(self) -> &'static str {
                [$($label),*][self as usize]
            }
        }
    };
}

named! {
    RayKind {
        Camera = "camera" "camera",
        Mirror = "mirror" "mirror",
        Refracted = "refracted" "refracted",
        Scattered = "scattered" "scattered",
        Shadow = "shadow" "shadow",
    }
}

named! {
    Shape {
        Sphere = "sphere" "spheres",
        Rectangle = "rectangle" "rectangles",
        Triangle = "triangle" "triangles",
    }
}

named! {
    /// A piece of kernel that runs across lanes.
    Stage {
        CameraRays = "camera_rays" "making camera rays",
        PacketNodes = "packet_nodes" "node visits, packet",
        PacketBoxes = "packet_boxes" "box tests, packet",
        LoneNodes = "lone_nodes" "node visits, lone ray",
        Spheres = "spheres" "sphere tests",
        Rectangles = "rectangles" "rectangle tests",
        PacketTriangles = "packet_triangles" "triangle tests, packet",
        LoneTriangles = "lone_triangles" "triangle tests, lone ray",
        Surfaces = "surfaces" "finding surfaces",
        ShadowRays = "shadow_rays" "aiming at lights",
        Materials = "materials" "textures and lobes",
        Lighting = "lighting" "weighing light",
        Scattering = "scattering" "making bounce rays",
    }
}

/// How often a stage ran, and how full its lanes were.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaneUse {
    pub calls: u64,
    pub lanes: u64,
    pub useful: u64,
}

impl LaneUse {
    pub fn share(self) -> Option<f64> {
        (self.lanes > 0).then(|| self.useful as f64 / self.lanes as f64)
    }

    pub fn add(&mut self, other: Self) {
        *self = Self {
            calls: self.calls + other.calls,
            lanes: self.lanes + other.lanes,
            useful: self.useful + other.useful,
        };
    }
}

#[derive(Clone, Debug, Default)]
pub struct Work {
    /// By depth, then kind. A shadow ray has the depth of the ray whose hit it lights.
    pub rays: Vec<[u64; RayKind::ALL.len()]>,
    pub stages: [LaneUse; Stage::ALL.len()],
    /// The tests that found the best hit so far, by shape.
    pub hits: [u64; Shape::ALL.len()],
    /// Pairs of a batch and a shape outside the trees; and those of them that needed no ray tested.
    pub batch_tests: u64,
    pub batch_culls: u64,
    /// The points that were shaded, by material.
    pub materials: Vec<u64>,
}

impl Work {
    pub fn stage(&self, stage: Stage) -> LaneUse {
        self.stages[stage as usize]
    }

    pub fn all_stages(&self) -> LaneUse {
        let mut all = LaneUse::default();
        self.stages.iter().for_each(|&stage| all.add(stage));
        all
    }

    /// Of one ray against one primitive.
    pub fn tests(&self, shape: Shape) -> u64 {
        match shape {
            Shape::Sphere => self.stage(Stage::Spheres).useful,
            Shape::Rectangle => self.stage(Stage::Rectangles).useful,
            Shape::Triangle => {
                self.stage(Stage::PacketTriangles).useful + self.stage(Stage::LoneTriangles).useful
            }
        }
    }
}

impl<'a> Sum<&'a Work> for Work {
    fn sum<I: Iterator<Item = &'a Work>>(parts: I) -> Self {
        let add = |totals: &mut [u64], counts: &[u64]| {
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count)
        };
        parts.fold(Self::default(), |mut total, part| {
            total.rays.resize(total.rays.len().max(part.rays.len()), Default::default());
            total.materials.resize(total.materials.len().max(part.materials.len()), 0);
            add(total.rays.as_flattened_mut(), part.rays.as_flattened());
            add(&mut total.materials, &part.materials);
            add(&mut total.hits, &part.hits);
            total.stages.iter_mut().zip(part.stages).for_each(|(total, stage)| total.add(stage));
            total.batch_tests += part.batch_tests;
            total.batch_culls += part.batch_culls;
            total
        })
    }
}
