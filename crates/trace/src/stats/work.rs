//! The exact counts that the counting kernels keep.

use std::iter::Sum;

pub use louver_kernel::counting::Stage;
use louver_kernel::named;

named! {
    /// What a ray is traced for.
    RayKind {
        Camera = "camera" "camera",
        Mirror = "mirror" "mirror",
        Refracted = "refracted" "refracted",
        Scattered = "scattered" "scattered",
        Shadow = "shadow" "shadow",
    }
}

named! {
    /// What a ray is tested against.
    Shape {
        Sphere = "sphere" "spheres",
        Rectangle = "rectangle" "rectangles",
        Triangle = "triangle" "triangles",
    }
}

impl Shape {
    /// The one whose tests are counted as `stage`.
    pub fn of(stage: Stage) -> Self {
        match stage {
            Stage::Spheres => Self::Sphere,
            Stage::Rectangles => Self::Rectangle,
            _ => Self::Triangle,
        }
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
    /// Pairs of a batch and a shape outside the BVHs; and those of them that needed no ray tested.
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
                self.stage(Stage::PacketTriangles).useful + self.stage(Stage::SingleTriangles).useful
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
