//! The limits on input. Each is well above real use; docs/limits.md lists them.

use glam::DVec3;

/// In pixels. JPEG can hold no more.
pub const PICTURE_SIDE: u32 = 65_535;
/// For each pixel.
pub const SAMPLES: u32 = 1 << 16;
/// Of a path.
pub const BOUNCES: u32 = 256;
/// Of a solid: 20 over its Abbe number. Dense flint has 0.8.
pub const DISPERSION: f64 = 20.0;
/// Of a pool.
pub const THREADS: usize = 4096;
/// Of a sequence, and views of a model.
pub const FRAMES: u32 = 1_000_000;
/// Of an animation's time, and of any time limit.
pub const SECONDS: f64 = 1e9;

/// Intersection tests multiply three lengths, and the product must fit an `f32`.
pub const COORDINATE: f64 = 1e12;
/// For colours and intensities, so that their products stay finite.
pub const BRIGHTNESS: f64 = 1e12;
/// Of the environment.
pub const STRENGTH: f64 = 1e6;
/// In stops.
pub const EXPOSURE: f64 = 64.0;
/// The standard deviation, in pixels.
pub const BLUR: f64 = 1000.0;

/// The share of a framed picture that is free on each side.
pub const MARGIN: f64 = 0.49;

/// Stored triangles, and vertices of a mesh. Instances do not add to it.
pub const TRIANGLES: usize = bulk(29);
/// Of all instances of point clouds.
pub const POINTS: usize = bulk(28);
/// Of all instances of curves, once splines are cut into straight ones.
pub const SEGMENTS: usize = bulk(26);
/// The voxels along a side of a grid, the cells of 8³ in its box, and the voxels of the cells that are not uniform.
pub const GRID_SIDE: usize = 1 << 16;
pub const GRID_CELLS: usize = bulk(25);
pub const VOXELS: usize = bulk(32);
/// Of the transforms of all instances that move while the shutter is open.
pub const KEYS: usize = bulk(26);
pub const POLYGON_CORNERS: usize = 65_535;
/// Spheres, rectangles and instances together.
pub const OBJECTS: usize = bulk(24);
/// Of all decoded textures.
pub const TEXEL_BYTES: usize = bulk(34);

/// Of glTF's nodes, and of pbrt's attribute blocks.
pub const NODE_DEPTH: usize = 4096;
pub const INCLUDE_DEPTH: usize = 64;
pub const INCLUDES: usize = bulk(16);
/// Of the files that pbrt includes read a second time, or more often.
pub const REREAD_BYTES: usize = bulk(30);
/// Of one pbrt statement, with its defaults.
pub const PARAMETERS: usize = 256;
/// Of pbrt's textures and materials that are made of others.
pub const DEFINITION_DEPTH: usize = 64;
pub const MIXED_MATERIALS: usize = 64;
/// Of one subdivision surface.
pub const SUBDIVIDED_TRIANGLES: usize = bulk(26);
/// Of a USD stage, with those of each instance.
pub const PRIMS: usize = bulk(22);
/// Of brackets in a USD layer, of its prims, and of 3MF's components.
pub const NESTING: usize = 256;
/// Of all that ufbx allocates for one FBX file: this many bytes, or `FBX_RATIO` times its size.
pub const FBX_BYTES: usize = bulk(30);
pub const FBX_RATIO: usize = 256;
/// A gzipped file or an archive may unpack to this many bytes, or to `UNPACKED_RATIO` times its own size.
pub const UNPACKED_BYTES: usize = bulk(27);
pub const UNPACKED_RATIO: usize = 64;
/// Of all the buffer views that meshopt compresses.
pub const DECOMPRESSED_BYTES: usize = bulk(34);
/// Of a glTF accessor that has no buffer view, whose count no length of a file can vouch for.
pub const UNSTORED_ELEMENTS: usize = bulk(24);
/// In the keys of the animations that play, and likewise in the morph weights of all nodes.
pub const ANIMATED_NUMBERS: usize = bulk(28);
/// A skin's joints count once for each node that it bends.
pub const JOINTS: usize = bulk(24);
pub const JOINTS_OF_VERTEX: usize = 64;

/// Of one sweep.
pub const SWEEP_ROWS: usize = 4096;
/// Of each of its rows.
pub const SWEEP_RUNS: i64 = 100_000;
/// Of one profile.
pub const STACK_SAMPLES: u64 = 1_000_000;

/// A power of two, for what a small file can ask a great deal of. The fuzzer gets a thousandth, so that running
/// out of time or memory there means that a limit is missing.
const fn bulk(exponent: u32) -> usize {
    1 << if cfg!(fuzzing) { exponent - 10 } else { exponent }
}

/// Fails if a scene has more than `limit` of `what`.
pub fn check(count: usize, limit: usize, what: &str) -> Result<(), String> {
    if count > limit { Err(format!("the scene is past the limit of {limit} {what}")) } else { Ok(()) }
}

pub fn check_objects(count: usize) -> Result<(), String> {
    check(count, OBJECTS, "shapes and instances")
}

pub fn check_triangles(count: usize) -> Result<(), String> {
    check(count, TRIANGLES, "triangles or vertices")
}

pub fn check_points(count: usize) -> Result<(), String> {
    check(count, POINTS, "points")
}

pub fn check_segments(count: usize) -> Result<(), String> {
    check(count, SEGMENTS, "segments of curves")
}

/// Whether `point` is finite and within [`COORDINATE`].
pub fn holds(point: DVec3) -> bool {
    point.abs().cmple(DVec3::splat(COORDINATE)).all()
}
