//! Writes shaders-cuda/layout.cuh from the Rust definitions, and checks that the committed one is current.

use super::kernels::WHITTED;
use super::layout::{self as gpu, Band, Cluster, Counters, Roots, Triangle};
use super::upload::WorldRecord;
use crate::bvh::{self, Child, CompressedNode};
use crate::film::Layer;
use crate::kernel::camera::{self, Lens};
use crate::kernel::launch::{Frame, frame};
use crate::kernel::{bsdf, lights, path, ray, sampler, triangle, whitted};
use crate::math;
use crate::world::layout::{
    self, Binding, Emitter, EmitterSource, Extras, Instance, Light, Material, Member, Pbr, Rectangle, Sky,
    Sphere, Sun, Texture, Values,
};

/// The declaration of a struct, which must list all of its fields in order.
macro_rules! record {
    ($type:ident { $($field:ident),* $(,)? }) => {
        record!($type as stringify!($type), { $($field),* })
    };
    ($type:ident as $name:expr, { $($field:ident),* $(,)? }) => {{
        // Fails to compile if one is missing.
        let $type { $($field),* } = bytemuck::Zeroable::zeroed();
        let fields = [$((stringify!($field), std::any::type_name_of_val(&$field), std::mem::offset_of!($type, $field))),*];
        super::header::declare($name, size_of::<$type>(), &fields)
    }};
}
pub(super) use record;

/// Constants under their own names, at the top level or in a namespace that is named after their module.
macro_rules! constants {
    ($($module:ident)::+ => $($name:ident),*) => {{
        use $($module)::+ as module;
        [$(constant(stringify!($name), module::$name)),*].concat()
    }};
    (namespace $space:ident, $($rest:tt)*) => {
        format!("\nnamespace {0} {{\n{1}}} // namespace {0}\n", stringify!($space), constants!($($rest)*))
    };
}

fn header() -> String {
    [
        "// Generated from the Rust definitions by `make ptx`; see src/device/cuda/header.rs.\n".into(),
        "#pragma once\n\n#include \"memory.cuh\"\n\n".into(),
        constant("MIN_POSITIVE", f32::MIN_POSITIVE),
        constants!(std::f32::consts => PI, TAU, FRAC_1_PI, SQRT_2, LOG2_E),
        constants!(math => NONE, ROUNDING_BOUND, ROUNDER),
        constants!(bvh => MAX_DEPTH, PLANE_BIAS, WIDTH),
        constant("LEAF", Child::leaf(0).0),
        constants!(layout => NORMAL_SCALE, FLAT, COLOR_BITS, VALUE_COUNT, SHARPEST, SMOOTHEST_SHEEN),
        constants!(ray => OFF, ENDLESS),
        constants!(camera => GAUSSIAN_RADIUS),
        constants!(triangle => BACK_FACE_STRETCH),
        constants!(gpu => WARP_SIZE, BLOCK_SIZE, OPEN_TASKS, LAUNCH_CYCLES),
        constant("WHITTED_PARTS_PER_BOUNCE", WHITTED.parts_per_bounce),
        constants!(namespace object, layout::object => SPHERE, RECTANGLE, INSTANCE, MISS),
        constants!(namespace lobe, layout::lobe => HIGHLIGHT, MIRROR, GLASS),
        constants!(namespace texture, layout::texture => CLAMP, MIRROR, V_SHIFT, NEAREST, SRGB, FLOAT, SECOND_UVS,
            LEVELS_16),
        constants!(namespace light, layout::light => POINT, INVERSE_SQUARE, SHADOWS, ON_CAMERA, SHAPED, SMOOTHSTEP,
            FOURTH_POWER),
        constants!(namespace feature, layout::feature => GLOSS, GLASS, COAT, SHEEN, TEXTURED, LAYERS, ANISOTROPIC, SOLID,
            ABSORBS, EMITS, DOUBLE_SIDED, UNLIT, NORMAL_MAP, COAT_NORMAL_MAP, TANGENTS, MASK, CUT_OUT, CULLS_BACK),
        constants!(namespace albedo, layout::albedo => SIDE, GLOSS, SHEEN, ANISOTROPIC, STEPS),
        constants!(namespace emitter, layout::emitter => SPHERE, PARALLELOGRAM, DOUBLE_SIDED, TEXTURED, GROUP, MIRRORED,
            UNSEEN),
        constants!(namespace cluster, layout::cluster => CENTER, HALF_SIZE, AXIS, SLACK, SPREAD, POWER, SOFTENING),
        constants!(namespace frame, frame => GRID, GAUSSIAN, PATH, SHOWS_SKY, CULLS),
        constants!(namespace purpose, sampler::purpose => LENS, SCATTER, LIGHT, CHOICE, REFRACT, RAY_ALPHA,
            SHADOW_ALPHA, GROUND, COUNT),
        constants!(namespace whitted, whitted => LEAST_WEIGHT),
        constants!(namespace bsdf, bsdf::layers => COAT_REFLECTANCE),
        constants!(namespace shade, path::shade => ROULETTE_LEVEL, ROULETTE_DEPTH),
        constants!(namespace tree, lights::tree => RAREST_PICK),
        constants!(namespace ground, path::ground => DEPTH),
        layers(),
        record!(CompressedNode { origin, exponents, first_child, first_item, children, items, planes }),
        record!(Triangle { vertices, slot, material, unused }),
        record!(Sphere { center, radius, radius_squared, offset, material }),
        record!(Rectangle { normal, height, material, axes, shifts }),
        record!(Instance { to_world, to_object, translation, material, root, first_slot, normals, colors, uvs }),
        record!(Extras { second_uvs, tangents, alphas, ids, handedness }),
        record!(Material { color, emission, ambient, diffuse, specular, shininess, reflect, transmit, ior, lobes, texture }),
        record!(Values { color, emission, metallic, roughness, specular, reflectance, transmission, normal, coat,
            coat_roughness, coat_normal, sheen, sheen_roughness, anisotropy }),
        record!(Pbr { values, features, first_binding, binding_count, ior, grazing, normal_scale, coat_normal_scale,
            rotation, absorption, glass_table, alpha, alpha_cutoff, alpha_texture, alpha_channel, shell }),
        record!(Binding { texture, channel, count, value }),
        record!(Texture { first_texel, size, flags, transform, picture }),
        record!(Light { vector, flags, color, extent, axis, shift }),
        record!(Emitter { corner, edges, size, color, clearance, flags, parent }),
        record!(EmitterSource { object, slot, texture, uvs, first_member, members }),
        record!(Member { before, pmf, slot, flags, color, corner, edges, texture, uvs }),
        record!(Cluster { rows, child, parent, child_count }),
        record!(Sun { towards, extent, color, flags, before, chance }),
        record!(Sky { color, texture, to_panorama, cells, glare, up, ground, has_ground }),
        record!(Roots { top, loose_spheres, loose_rectangles, loose_instances, first_loose_instance }),
        WorldRecord::declaration(),
        record!(Lens { position, forward, right, down, middle, orthographic, axes, aperture, focus }),
        record!(Frame { lens, spp, seed, bounces, flags, background, clamp, layers, clip, open_shells }),
        record!(Counters { bounce_rays, shadow_rays, next_task, unused }),
        record!(Band { sums, scratch, counters, corner, first_row, pair_step, size, first_sample, sample_bits,
            tile_bits, tiles_across, tasks, channels, unused }),
    ]
    .concat()
}

/// The bit of each layer, those of the layers with three floats, and the floats of all that are means.
fn layers() -> String {
    let all = Layer::ALL.into_iter();
    let bits: String =
        all.clone().map(|layer| constant(&format!("{layer:?}").to_uppercase(), layer.bit())).collect();
    let vectors =
        constant("VECTORS", all.clone().filter(|layer| layer.width() == 3).map(Layer::bit).sum::<u32>());
    let means = constant("MEAN_FLOATS", all.filter(|layer| layer.is_mean()).map(Layer::width).sum::<usize>());
    format!("\nnamespace layer {{\n{bits}{vectors}{means}}} // namespace layer\n")
}

fn constant<T: std::fmt::Debug>(name: &str, value: T) -> String {
    match std::any::type_name::<T>() {
        "f32" => format!("constexpr float {name} = {value:?}f;\n"),
        _ => format!("constexpr u32 {name} = {value:?}u;\n"),
    }
}

/// Each field has a name, a Rust type and an offset.
pub fn declare(name: &str, size: usize, fields: &[(&str, &str, usize)]) -> String {
    let members: String =
        fields.iter().map(|(field, of, _)| format!("    {} {field};\n", c_type(of))).collect();
    let offsets: String = (fields.iter())
        .map(|(field, _, offset)| format!("static_assert(OFFSET_OF({name}, {field}) == {offset});\n"))
        .collect();
    format!("\nstruct {name} {{\n{members}}};\nstatic_assert(sizeof({name}) == {size});\n{offsets}")
}

fn c_type(rust: &str) -> String {
    if let Some((element, length)) =
        rust.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.rsplit_once("; "))
    {
        return if rust == "[f32; 3]" {
            "Vector".into()
        } else {
            format!("Row<{}, {length}>", c_type(element))
        };
    }
    if let Some((outer, inner)) = rust.strip_suffix('>').and_then(|rest| rest.split_once('<')) {
        return format!("{}<{}>", c_type(outer), c_type(inner));
    }
    match rust.rsplit("::").next().unwrap() {
        "f32" => "float".into(),
        "Float4" => "float4".into(),
        name => name.into(),
    }
}

#[test]
fn the_header_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders-cuda/layout.cuh");
    if std::env::var_os("LOUVER_WRITE_HEADER").is_some() {
        std::fs::write(path, header()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == header(), "{path} is stale; run `make ptx`");
}
