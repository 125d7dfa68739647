//! The records of the path tracer's materials.

use bytemuck::{Pod, Zeroable};

/// What textures can multiply.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Values {
    pub color: [f32; 3],
    pub emission: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub specular: f32,
    /// Of a non-metal at normal incidence, before it is capped at 1 and scaled by `specular`.
    pub f0: [f32; 3],
    pub transmission: f32,
    /// As a texel encodes it, from 0 to 1. So are `coat_normal` and the direction in `anisotropy`.
    pub normal: [f32; 3],
    pub coat: f32,
    pub coat_roughness: f32,
    pub coat_normal: [f32; 3],
    pub sheen: [f32; 3],
    pub sheen_roughness: f32,
    /// A direction, then the strength.
    pub anisotropy: [f32; 3],
    pub iridescence: f32,
    /// From the least to the greatest of `Pbr::film_thicknesses`.
    pub film_thickness: f32,
    /// The shares of the diffuse base that go through it, and beneath it.
    pub translucency: f32,
    pub translucent_color: [f32; 3],
    pub subsurface: f32,
}

/// The floats in [`Values`].
pub const VALUE_COUNT: usize = size_of::<Values>() / 4;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pbr {
    pub values: Values,
    /// Of [`feature`].
    pub features: u32,
    pub first_binding: u32,
    pub binding_count: u32,
    pub ior: f32,
    /// Of a solid: its index at 486 nm less that at 656 nm.
    pub dispersion: f32,
    /// Of a solid, as a path's stack holds it: see [`medium`].
    pub medium: u32,
    /// Of a non-metal at grazing incidence: 1, unless the index is so near 1 that there is no boundary.
    pub f90: f32,
    pub normal_scale: f32,
    pub coat_normal_scale: f32,
    /// The cosine and sine by which the direction of anisotropy is turned.
    pub rotation: [f32; 2],
    pub absorption: [f32; 3],
    /// Of a solid: the albedo table of its index.
    pub glass_table: u32,
    pub alpha: f32,
    pub alpha_cutoff: f32,
    /// Or `NONE`.
    pub alpha_texture: u32,
    pub alpha_channel: u32,
    /// Its bit among the `open_shells`, if its faces point inwards; or else 0.
    pub shell: u32,
    pub film_ior: f32,
    /// In nanometres.
    pub film_thicknesses: [f32; 2],
    /// 1 over the mean free path beneath the surface.
    pub subsurface_extinction: [f32; 3],
    /// Of hair: its roughness around the fibre, and the tilt of its scales in turns.
    pub radial_roughness: f32,
    pub tilt: f32,
    /// What a solid holds, or `NONE`.
    pub volume: u32,
    /// Of a phase function.
    pub mean_cosine: f32,
    /// The bindings that follow the others, and whose textures have mappings.
    pub mapped_count: u32,
    /// One with a mapping, whose first channel is a height over `normal_scale`; or `NONE`.
    pub height_texture: u32,
    /// The first of two materials that a mix chooses between, and the pmf of the second.
    pub choices: u32,
    pub mix_amount: f32,
    /// Multiplies that, unless it is `NONE`.
    pub mix_texture: u32,
    pub mix_channel: u32,
}

/// What a material has besides a diffuse colour. A packet pays only for those among its lanes.
pub mod feature {
    pub const GLOSS: u32 = 1;
    pub const GLASS: u32 = 2;
    pub const COAT: u32 = 4;
    pub const SHEEN: u32 = 8;
    pub const TEXTURED: u32 = 16;
    /// Paths are sorted by these.
    pub const CLASS: u32 = 31;
    pub const LAYERS: u32 = GLOSS | GLASS | COAT | SHEEN | RARE_LOBES;
    pub const ANISOTROPIC: u32 = 1 << 5;
    pub const SOLID: u32 = 1 << 6;
    pub const ABSORBS: u32 = 1 << 7;
    pub const EMITS: u32 = 1 << 8;
    pub const DOUBLE_SIDED: u32 = 1 << 9;
    pub const UNLIT: u32 = 1 << 10;
    pub const NORMAL_MAP: u32 = 1 << 11;
    pub const COAT_NORMAL_MAP: u32 = 1 << 12;
    pub const TANGENTS: u32 = ANISOTROPIC | NORMAL_MAP | COAT_NORMAL_MAP | HAIR;
    pub const MASK: u32 = 1 << 13;
    pub const BLEND: u32 = 1 << 14;
    pub const ALPHA_TEST: u32 = MASK | BLEND;
    pub const CULLS_BACK: u32 = 1 << 15;
    /// It emits, and its alpha is 0.
    pub const UNSEEN: u32 = 1 << 16;
    /// Light from the air may go straight through it.
    pub const SHEET: u32 = 1 << 17;
    pub const DISPERSES: u32 = 1 << 18;
    /// Its index is over that of whatever lies outside it.
    pub const RELATIVE: u32 = 1 << 19;
    /// It is a solid that may touch, overlap or hold another.
    pub const NESTS: u32 = 1 << 20;
    /// It may have a lobe below `tier::ROUGH`, and so cast caustics.
    pub const SHARP: u32 = 1 << 21;
    /// All of its lobes are delta lobes.
    pub const DELTA: u32 = 1 << 22;
    /// The edges of faces are drawn. Only a whole world has this.
    pub const WIREFRAME: u32 = 1 << 23;
    pub const IRIDESCENT: u32 = 1 << 24;
    /// It has diffuse transmission.
    pub const TRANSLUCENT: u32 = 1 << 25;
    pub const SUBSURFACE: u32 = 1 << 26;
    pub const HAIR: u32 = 1 << 27;
    /// It is that of the collisions in a medium.
    pub const PHASE: u32 = 1 << 28;
    pub const RARE_LOBES: u32 = TRANSLUCENT | SUBSURFACE | HAIR | PHASE;
    /// Light from behind counts too.
    pub const TRANSMITS: u32 = GLASS | TRANSLUCENT | HAIR | PHASE;
    /// It is the edge of a medium, and no surface.
    pub const BOUNDARY: u32 = 1 << 29;
    pub const MIX: u32 = 1 << 30;
    /// Some of its textures have mappings.
    pub const MAPPED: u32 = 1 << 31;
}

/// A medium is the index of a solid's material, under the rank of its priority; or `NONE`, for air.
pub mod medium {
    pub const MATERIAL: u32 = (1 << RANK_SHIFT) - 1;
    pub const RANK_SHIFT: u32 = 24;
    pub const TOP_RANK: u32 = 127;
    /// In more media than this, a path forgets the one that counts least.
    pub const DEPTH: usize = 4;
}

/// Lobes are sorted into tiers by their roughness. A path is joined to its light at its roughest lobe: by next-event
/// estimation if that is the last, and otherwise by a photon.
pub mod tier {
    pub const DELTA: u32 = 0;
    /// Reflections and refractions up to this one show detail.
    pub const CLEAR: u32 = 1;
    /// The diffuse lobe's.
    pub const ROUGH: u32 = 4;
    /// The least alphas of the last three.
    pub const ALPHAS: [f32; 3] = [0.012, 0.045, 0.17];
}

/// `count` channels of a texture, from `channel` on, multiply the floats of [`Values`] from `value` on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Binding {
    pub texture: u32,
    pub channel: u32,
    pub count: u32,
    pub value: u32,
}

/// Tables of the share of light that a lobe reflects. Each has `SIDE` rows by roughness, of `SIDE` pairs by
/// the square root of the cosine of `wo`.
pub mod albedo {
    pub const SIDE: u32 = 32;
    /// The parts that go with Schlick's reflectance at normal and at grazing incidence.
    pub const GLOSS: u32 = 0;
    /// In the first of each pair.
    pub const SHEEN: u32 = 1;
    /// Of thin glass, in the first of each pair.
    pub const SHEET: u32 = 2;
    /// Like `GLOSS`: `STEPS` groups by strength, of `STEPS` tables by the cosine of the azimuth of `wo`.
    /// Those of glass come after them, with the albedo from outside and from inside in each pair.
    pub const ANISOTROPIC: u32 = 3;
    pub const STEPS: u32 = 6;
    /// Between two solids, the nearest of this many tables serves. Table i is for an eta whose base-2 logarithm is
    /// the square of `(i + ½) · NESTED_STEP`.
    pub const NESTED: u32 = 12;
    pub const NESTED_STEP: f32 = 0.08;
}

/// A GGX distribution whose alpha is less than this is a delta lobe.
pub const MIN_ALPHA: f32 = 1e-3;
/// Below this roughness, sheen would be a rim too thin to sample.
pub const MIN_SHEEN_ROUGHNESS: f32 = 5.0 / 31.0;
