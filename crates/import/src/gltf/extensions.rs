//! Which extensions are read, and what becomes of a file that uses others.

use louver_scene::error::{Result, Warnings, quoted};

use super::json::Json;
use super::{draco, hierarchy, meshopt, texture};

const READ: [&str; 22] = [
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    draco::EXTENSION,
    hierarchy::RELATIVE_TO_CENTRE,
];

/// Parts of the names of extensions that change nothing in a picture at full detail.
const UNSEEN: [&str; 9] = [
    "_xmp",
    "_audio",
    "_physics",
    "_implicit_shapes",
    "_hoverability",
    "_selectability",
    "_mesh_features",
    "_structural_metadata",
    "MSFT_lod",
];

/// Parts of the names of extensions without which the shapes are still right.
const COSMETIC: [&str; 6] =
    ["_material", "_texture_", "_light", "_technique", "_animation_", "_interactivity"];

pub fn check(root: Json, warnings: &mut Warnings) -> Result<()> {
    for (list, is_required) in [("extensionsRequired", true), ("extensionsUsed", false)] {
        for item in root.list(list)? {
            let name = item.string()?;
            let is_like = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
            let known = [&READ[..], &meshopt::EXTENSIONS, &texture::SOURCE_EXTENSIONS];
            if known.iter().any(|names| names.contains(&name)) || is_like(&UNSEEN) {
                continue;
            }
            if is_required && !is_like(&COSMETIC) {
                let name = quoted(name);
                return Err(
                    root.error(format_args!("it requires the extension {name}, which is not supported"))
                );
            }
            warnings.add(format_args!(
                "{}: the extension {} is ignored",
                root.path().display(),
                quoted(name)
            ));
        }
    }
    Ok(())
}
