//! FBX, binary and text, as ufbx reads it. docs/formats.md says what is exact and what is not.

mod animation;
mod materials;
mod meshes;

use std::f64::consts::{FRAC_PI_2, PI};
use std::path::Path;

use glam::{DAffine3, DQuat, DVec3};
use louver_scene::error::{Error, Result, printable};
use louver_scene::scene::rig::{Node, Pose};
use louver_scene::scene::{Cone, Fade, Light, Offer, Scene, Source, View, limits};

use self::meshes::Meshes;
use crate::assets::Assets;
use crate::choices::{Choices, pick};
use crate::rigging::Builder;

fn vector(own: ufbx::Vec3) -> DVec3 {
    DVec3::new(own.x, own.y, own.z)
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

fn memory(file_bytes: usize) -> ufbx::AllocatorOpts {
    let memory_limit = limits::FBX_BYTES.max(limits::FBX_RATIO * file_bytes);
    ufbx::AllocatorOpts { memory_limit, ..Default::default() }
}

fn explain(path: &Path, error: &ufbx::Error) -> Error {
    let cause = printable(format!("{} {}", error.description, error.info()).trim());
    Error::input(path, format_args!("cannot read it as FBX: {cause}"))
}

/// In metres with +Y up. Cameras and lights look along their −Z. No other file is opened.
fn parse(path: &Path, bytes: &[u8]) -> Result<ufbx::SceneRoot> {
    let axes = ufbx::CoordinateAxes::right_handed_y_up();
    let options = ufbx::LoadOpts {
        temp_allocator: memory(bytes.len()),
        result_allocator: memory(bytes.len()),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: limits::NODE_DEPTH as u32,
        target_axes: axes,
        target_camera_axes: axes,
        target_light_axes: axes,
        target_unit_meters: 1.0,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        skip_mesh_parts: true,
        ..Default::default()
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    ufbx::load_memory(bytes, options).map_err(|error| explain(path, &error))
}

pub fn read(path: &Path, choices: &Choices, assets: &mut Assets) -> Result<Scene> {
    let bytes = assets.resolver.open(path).read()?;
    let (file, mut builder) = (parse(path, &bytes)?, Builder::default());
    let is_from_blender =
        matches!(file.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii);

    // ufbx has parents before their children.
    let mut is_shown = Vec::new();
    for node in &file.nodes {
        let ufbx::Transform { translation, rotation: ufbx::Quat { x, y, z, w }, scale } =
            node.local_transform;
        let pose = Pose {
            is_visible: true,
            translation: vector(translation),
            rotation: DQuat::from_xyzw(x, y, z, w),
            scale: vector(scale),
            weights: Vec::new(),
        };
        let parent = node.parent.as_ref().map(|parent| parent.element.typed_id);
        builder.rig.order.push(builder.rig.nodes.len() as u32);
        builder.rig.nodes.push(Node { parent, matrix: None, pose });
        is_shown.push(
            !is_coarser_level(node)
                && parent.is_none_or(|parent| is_shown.get(parent as usize) == Some(&true)),
        );
    }
    let shown = || {
        file.nodes
            .iter()
            .zip(&is_shown)
            .filter(|(node, is_shown)| node.visible && **is_shown)
            .map(|own| &**own.0)
    };

    let cameras: Vec<_> = file.nodes.iter().filter_map(|node| Some((node, node.camera.as_ref()?))).collect();
    let mut offer = Offer::default();
    offer.cameras = cameras.iter().map(|(node, _)| node.element.name.to_string()).collect();
    offer.animations = file.anim_stacks.iter().map(|stack| stack.element.name.to_string()).collect();
    pick(path, "variant", &choices.variant, &[])?;
    let animation = pick(path, "animation", &choices.animation, &offer.animations)?;
    let camera = cameras.get(pick(path, "camera", &choices.camera, &offer.cameras)?.unwrap_or(0));
    builder.rig.camera = camera.map(|(node, camera)| (node.element.typed_id, lens(node, camera)));

    for node in shown().filter(|_| !choices.drops_lights) {
        let own = node.light.as_ref().and_then(|own| light(own, is_from_blender, file.settings.unit_meters));
        builder.rig.lights.extend(own.map(|own| (node.element.typed_id, own)));
    }
    let mut meshes = Meshes::new(path, bytes.len());
    shown().try_for_each(|node| meshes.add(node, &mut builder, assets))?;
    let dropped = [
        ("curves", file.line_curves.len() + file.nurbs_curves.len()),
        ("trimmed surfaces", file.nurbs_trim_surfaces.len()),
        ("geometry caches", file.cache_deformers.len()),
    ];
    let dropped: Vec<_> = dropped.into_iter().filter(|&(_, count)| count > 0).map(|(name, _)| name).collect();
    if !dropped.is_empty() {
        assets.warnings.add(format_args!("{}: these are left out: {}", path.display(), dropped.join(", ")));
    }
    animation::read(path, &file, animation, &meshes.morphs, &mut builder, bytes.len())?;
    let has_blender_lights = is_from_blender && !builder.rig.lights.is_empty();
    Ok(Scene { offer, has_blender_lights, ..builder.finish(path)? })
}

/// Of a group of levels of detail, only the first is shown.
fn is_coarser_level(node: &ufbx::Node) -> bool {
    let group = node.parent.as_ref().filter(|parent| parent.attrib_type == ufbx::ElementType::LodGroup);
    group
        .and_then(|group| group.children.first())
        .is_some_and(|first| first.element.typed_id != node.element.typed_id)
}

fn lens(node: &ufbx::Node, camera: &ufbx::Camera) -> View {
    let orthographic = camera.projection_mode == ufbx::ProjectionMode::Orthographic;
    let height = camera.orthographic_size.y * affine(&node.node_to_world).matrix3.y_axis.length();
    View {
        orthographic,
        fov: Some(camera.field_of_view_deg.y).filter(|&fov| !orthographic && fov > 0.0 && fov < 180.0),
        height: Some(height).filter(|&height| orthographic && height > 0.0 && height <= limits::COORDINATE),
        aspect: Some(camera.aspect_ratio).filter(|aspect| (1.0 / 16.0..=16.0).contains(aspect)),
        ..View::default()
    }
}

/// Blender writes watts. Elsewhere an intensity of 1 makes a white surface white, one unit away if the light fades.
fn light(light: &ufbx::Light, is_from_blender: bool, metres: f64) -> Option<Light> {
    let inverse_square = is_from_blender || light.decay != ufbx::LightDecay::None;
    let point = |cone| Source::Point { position: DVec3::ZERO, inverse_square, range: f64::INFINITY, cone };
    let cone = |inner: f64, outer: f64| {
        let outer = if outer > 0.0 { outer.min(FRAC_PI_2) } else { FRAC_PI_2 / 2.0 };
        Some(Cone { axis: DVec3::NEG_Z, inner: inner.max(0.0).min(outer), outer, fade: Fade::Square })
    };
    let (source, of_a_watt) = match light.type_ {
        ufbx::LightType::Directional => (Source::Directional { towards: DVec3::Z, radius: 0.0 }, 1.0),
        ufbx::LightType::Spot => (
            point(cone(light.inner_angle.to_radians() / 2.0, light.outer_angle.to_radians() / 2.0)),
            0.25 / PI,
        ),
        ufbx::LightType::Area => (point(cone(0.0, FRAC_PI_2)), 1.0 / PI),
        ufbx::LightType::Point | ufbx::LightType::Volume => (point(None), 0.25 / PI),
    };
    let fades = inverse_square && matches!(source, Source::Point { .. });
    let unit = if is_from_blender { of_a_watt } else { PI * if fades { metres * metres } else { 1.0 } };
    let color =
        (vector(light.color) * light.intensity * unit).clamp(DVec3::ZERO, DVec3::splat(limits::BRIGHTNESS));
    (light.cast_light && color.is_finite() && color != DVec3::ZERO).then_some(Light {
        source,
        color: color.as_vec3(),
        shadows: true,
        profile: None,
    })
}
