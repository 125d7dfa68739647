//! Writes shaders-cuda/layout.cuh from the Rust definitions, and checks that the committed one is current.

use super::kernels::WHITTED;
use super::layout::{self as gpu, Band, Counters, Roots, Triangle};
use super::upload::WorldRecord;
use crate::bvh::{self, CompressedNode};
use crate::kernel::camera::{self, Lens};
use crate::kernel::launch::{Frame, frame};
use crate::kernel::ray;
use crate::math;
use crate::world::layout::{self, Instance, Light, Material, Rectangle, Sphere, Texture};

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
        constants!(math => NONE, ROUNDING_BOUND),
        constants!(bvh => MAX_DEPTH, PLANE_BIAS),
        constants!(layout => NORMAL_SCALE, FLAT, COLOR_BITS),
        constants!(ray => ENDLESS),
        constants!(camera => GAUSSIAN_RADIUS),
        constants!(gpu => WARP_SIZE, BLOCK_SIZE, LAUNCH_CYCLES),
        constant("WHITTED_CHANNELS", WHITTED.channels),
        constant("WHITTED_PARTS_PER_BOUNCE", WHITTED.parts_per_bounce),
        constants!(namespace object, layout::object => SPHERE, RECTANGLE, INSTANCE, MISS),
        constants!(namespace lobe, layout::lobe => HIGHLIGHT, MIRROR, GLASS),
        constants!(namespace texture, layout::texture => CLAMP, MIRROR, V_SHIFT, NEAREST, SRGB, FLOAT),
        constants!(namespace light, layout::light => POINT, INVERSE_SQUARE, SHADOWS, ON_CAMERA, SHAPED, SMOOTHSTEP),
        constants!(namespace frame, frame => GRID, GAUSSIAN),
        record!(CompressedNode { origin, exponents, first_child, first_item, children, items, planes }),
        record!(Triangle { vertices, slot, material, unused }),
        record!(Sphere { center, radius, radius_squared, offset, material }),
        record!(Rectangle { normal, height, material, axes, shifts }),
        record!(Instance { to_world, to_object, translation, material, root, first_slot, normals, colors, uvs }),
        record!(Material { color, emission, ambient, diffuse, specular, shininess, reflect, transmit, ior, lobes, texture }),
        record!(Texture { first_texel, size, flags, transform }),
        record!(Light { vector, flags, color, extent, axis, shift }),
        record!(Roots { top, loose_spheres, loose_rectangles, loose_instances, first_loose_instance }),
        WorldRecord::declaration(),
        record!(Lens { position, forward, right, down, middle, orthographic, axes, aperture, focus }),
        record!(Frame { lens, spp, seed, bounces, flags, background, clamp, layers }),
        record!(Counters { bounce_rays, shadow_rays, next_task, unused }),
        record!(Band { sums, scratch, counters, corner, size, first_sample, sample_bits, tile_bits, tiles_across, tasks }),
    ]
    .concat()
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
