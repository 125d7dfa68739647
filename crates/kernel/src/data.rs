//! A world as kernels see it.

use crate::ON_GPU;
use crate::array::Array;
use crate::layout::*;
use crate::params::{KernelParams, mode};
use crate::shapes::{Rectangle, Sphere};
use crate::simd::{Float, Lanes, Uint, splat_each};

/// The same on every device, but for the triangles and the light tree. Each has one array for the CPU and one for
/// the GPU, and is read through the methods below.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct KernelData<'a> {
    pub spheres: Array<'a, Sphere>,
    pub rectangles: Array<'a, Rectangle>,
    pub instances: Array<'a, Instance>,
    pub extras: Array<'a, Extras>,
    pub cpu_triangles: Array<'a, TriangleBlock>,
    pub gpu_triangles: Array<'a, Triangle>,
    /// The centre and the radius of each.
    pub points: Array<'a, [f32; 4]>,
    /// The normal and the colour of each, packed.
    pub point_attributes: Array<'a, [u32; 2]>,
    /// The material and the number of each cluster of points.
    pub clusters: Array<'a, [u32; 2]>,
    pub curves: Array<'a, CurveBlock>,
    /// The material and the number of each block of curves.
    pub curve_owners: Array<'a, [u32; 2]>,
    /// Packed, for each segment; or empty.
    pub curve_colors: Array<'a, u32>,

    /// One for each instance, or none if none moves.
    pub motions: Array<'a, Motion>,
    /// The rows of the linear part of a transform, and then its translation.
    pub keys: Array<'a, [f32; 12]>,
    /// The vertices of a triangle.
    pub bends: Array<'a, [f32; 9]>,

    pub volumes: Array<'a, Volume>,
    pub grids: Array<'a, Grid>,
    pub majorants: Array<'a, f32>,

    /// Packed, for the corners of each slot; as are the tangents and colours.
    pub normals: Array<'a, [u32; 3]>,
    pub tangents: Array<'a, [u32; 3]>,
    pub colors: Array<'a, [u32; 3]>,
    /// Both sets.
    pub uvs: Array<'a, [[f32; 2]; 3]>,
    /// The three corners' are packed as one colour.
    pub alphas: Array<'a, u32>,
    /// Ids, and the bits of diagonals.
    pub numbers: Array<'a, u32>,

    pub textures: Array<'a, Texture>,
    pub mappings: Array<'a, Mapping>,
    pub pictures: Array<'a, Array<'a, [u8; 4]>>,
    /// The linear value of each sRGB level.
    pub srgb: Array<'a, f32>,

    pub materials: Array<'a, Pbr>,
    pub bindings: Array<'a, Binding>,
    /// The tables of [`albedo`]. Empty for Whitted.
    pub albedos: Array<'a, [f32; 2]>,

    pub emitters: Array<'a, Emitter>,
    pub sources: Array<'a, EmitterSource>,
    pub members: Array<'a, Member>,
    pub cpu_light_tree: Array<'a, LightNode>,
    pub gpu_light_tree: Array<'a, LightChild>,
    pub suns: Array<'a, Sun>,
    /// One for each row of the environment's cells, then one over the rows. Each runs from 0 to 1.
    pub environment_cdfs: Array<'a, f32>,

    pub photon_nodes: Array<'a, PhotonRow>,
    pub photon_leaves: Array<'a, PhotonRow>,
    pub photons: Array<'a, Photon>,

    pub guiding_tree: Array<'a, u32>,
    pub guiding_cells: Array<'a, GuidingCell>,
    pub guiding_lobes: Array<'a, GuidingLobe>,
    pub roulette_cells: Array<'a, RouletteCell>,
    /// Those of the light tree, for each cell.
    pub root_weights: Array<'a, [u32; 2]>,

    pub phong_materials: Array<'a, Phong>,
    pub phong_lights: Array<'a, Light>,
    /// What Whitted's bounce rays see where they miss.
    pub phong_environment: [f32; 3],

    pub environment: Environment,
    pub shadow_catcher: ShadowCatcher,
    /// The point of the scene that is zero here.
    pub origin: [f32; 3],
    /// The union over `materials`.
    pub features: u32,
    /// The first of the `albedo::NESTED` tables; or `NONE`, if no rough solid needs them.
    pub nested_tables: u32,
    /// The one that fills the space outside all solids, or `NONE`.
    pub world_volume: u32,
}

/// What every stage of a render reads.
#[derive(Clone, Copy)]
pub struct Globals<'a, L> {
    pub lanes: L,
    pub data: &'a KernelData<'a>,
    pub params: &'a KernelParams,
}

impl<L> Globals<'_, L> {
    /// Whether rays may run through media.
    #[inline(always)]
    pub fn has_volumes(&self) -> bool {
        !self.data.volumes.is_empty() && self.params.has(mode::PATH)
    }
}

impl KernelData<'_> {
    /// `primitive` is what traversal found: a slot on the CPU, an index of its own on the GPU.
    #[inline(always)]
    pub fn triangle(&self, primitive: u32) -> Triangle {
        if ON_GPU {
            return *self.gpu_triangles.at(primitive);
        }
        let (block, index) =
            (self.cpu_triangles.at(primitive / LEAF_SIZE as u32), primitive as usize % LEAF_SIZE);
        let vertex = |[x, y, z]: &[[f32; LEAF_SIZE]; 3]| [x[index], y[index], z[index]];
        let [a, b, c] = &block.vertices;
        Triangle {
            vertices: [vertex(a), vertex(b), vertex(c)],
            slot: primitive,
            material: block.materials[index],
            unused: 0,
        }
    }

    #[inline(always)]
    pub fn slot(&self, primitive: u32) -> u32 {
        if ON_GPU { self.triangle(primitive).slot } else { primitive }
    }

    /// At least one lane must have hit a triangle.
    #[inline(always)]
    pub fn slots<L: Lanes>(&self, lanes: L, primitives: Uint<L>) -> Uint<L> {
        if ON_GPU { Uint::splat(lanes, self.slot(primitives.lane(0))) } else { primitives }
    }

    #[inline(always)]
    pub fn light_node_count(&self) -> u32 {
        if ON_GPU { self.gpu_light_tree.len() / WIDTH as u32 } else { self.cpu_light_tree.len() }
    }

    /// Of the children of `node` from slot `first` on, one to a lane.
    #[inline(always)]
    pub fn light_bounds<L: Lanes>(&self, lanes: L, node: u32, first: usize) -> LightBoundsLanes<L> {
        if ON_GPU {
            return LightBounds::read(&splat_each(lanes, self.light_child(node, first).bounds.words()));
        }
        let (node, mut words) =
            (self.cpu_light_tree.at(node), [Float::splat(lanes, 0.0); LightBounds::WORDS]);
        for (word, row) in words.iter_mut().zip(&node.bounds) {
            *word = Float::load(lanes, &row[first..]);
        }
        LightBounds::read(&words)
    }

    #[inline(always)]
    pub fn light_child(&self, node: u32, slot: usize) -> LightChild {
        if ON_GPU {
            *self.gpu_light_tree.at(node * WIDTH as u32 + slot as u32)
        } else {
            self.cpu_light_tree.at(node).child(slot % WIDTH)
        }
    }
}
