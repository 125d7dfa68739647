//! The limits on input. Each is well above real use; docs/limits.md lists them.

/// JPEG can hold no more.
pub const PICTURE_SIDE: u32 = 65_535;
pub const SAMPLES: u32 = 1 << 16;
pub const BOUNCES: u32 = 256;
pub const THREADS: usize = 4096;

/// Intersection tests multiply three lengths, and the product must fit an `f32`.
pub const COORDINATE: f64 = 1e12;
/// For colours and intensities, so that their products stay finite.
pub const BRIGHTNESS: f64 = 1e12;
/// In stops.
pub const EXPOSURE: f64 = 64.0;

/// Stored triangles, and vertices of a mesh. Instances do not add to it.
pub const TRIANGLES: usize = 1 << 29;
pub const POLYGON_CORNERS: usize = 65_535;
/// Spheres, rectangles and instances together.
pub const OBJECTS: usize = 1 << 24;

/// Of glTF's nodes, and of pbrt's attribute blocks.
pub const NODE_DEPTH: usize = 4096;
pub const INCLUDE_DEPTH: usize = 64;
pub const INCLUDES: usize = 1 << 16;
/// Of pbrt's textures and materials that are made of others.
pub const DEFINITION_DEPTH: usize = 64;
/// Of one subdivision surface.
pub const SUBDIVIDED_TRIANGLES: usize = 1 << 26;
/// Of one gzipped file.
pub const UNPACKED_BYTES: u64 = 1 << 32;
/// Of a glTF accessor that has no buffer view, whose count no length of a file can vouch for.
pub const UNSTORED_ELEMENTS: usize = 1 << 24;
/// In the keys of the animations that play.
pub const ANIMATED_NUMBERS: usize = 1 << 28;

pub const SWEEP_ROWS: usize = 4096;
pub const SWEEP_RUNS: i64 = 100_000;
pub const STACK_SAMPLES: u64 = 1_000_000;
