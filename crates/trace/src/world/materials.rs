//! Flattens the path tracer's materials.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::mem::offset_of;
use std::sync::OnceLock;

use glam::{DVec3, Vec3};
use louver_kernel::layout::{self, Binding, MIN_ALPHA, Values, feature, medium, tier};
use louver_kernel::math::{NONE, flag};
use louver_scene::scene::{AlphaMode, Pbr, Scene, Slot};

use super::textures::TextureList;
use super::volumes::Volumes;
use super::{albedo, nesting, once};

/// Smoother hair has lobes too narrow for a float.
const LEAST_HAIR_ROUGHNESS: f32 = 0.02;

pub struct Materials {
    pub records: Vec<layout::Pbr>,
    pub bindings: Vec<Binding>,
    /// The union over the records.
    pub features: u32,
    /// Whether they differ in [`class_of`].
    pub mixed: bool,
    /// As in `KernelData`.
    pub nested_tables: u32,
    pub world_volume: u32,
    pub volumes: Volumes,
    glass_indices: Vec<f32>,
    albedos: OnceLock<Vec<[f32; 2]>>,
}

impl Materials {
    pub fn new(scene: &Scene, origin: DVec3, textures: &mut TextureList) -> Self {
        // After the scene's own come the choices of mixes, and then the materials of collisions.
        let mut all: Vec<_> = scene.all_materials().map(|material| Cow::Borrowed(&material.pbr)).collect();
        let (mut records, mut bindings) = (Vec::new(), Vec::new());
        while let Some(material) = all.get(records.len()) {
            records.push(layout::Pbr {
                choices: all.len() as u32,
                ..flatten(material, textures, &mut bindings)
            });
            all.extend(choices_of(material).into_iter().flatten().map(Cow::Owned));
        }
        let mut volumes = Volumes::default();
        let mut add = |medium| volumes.add(medium, all.len() as u32, origin, textures);
        let world_volume = scene.medium.as_ref().map_or(NONE, &mut add);
        for (record, material) in
            records.iter_mut().zip(&all).filter(|(record, _)| record.features & feature::SOLID != 0)
        {
            record.volume = material.interior.as_ref().map_or(NONE, &mut add);
        }
        let white = flatten(&Pbr { specular: 0.0, ..Pbr::default() }, textures, &mut bindings);
        let phase = |&mean_cosine: &f32| layout::Pbr { features: feature::PHASE, mean_cosine, ..white };
        records.extend(volumes.mean_cosines.iter().map(phase));
        let all = || all.iter().map(Cow::as_ref);
        nesting::mark(scene, &mut records);
        let wireframe = flag(scene.has_wireframe, feature::WIREFRAME);
        let features = records.iter().fold(wireframe, |features, record| features | record.features);
        let mixed = records.iter().any(|record| class_of(record.features) != class_of(records[0].features));

        let (mut glass_indices, first_table) = (Vec::new(), albedo::first_glass_table(features));
        let is_rough_and_nests = |record: &layout::Pbr| {
            record.features & feature::NESTS != 0 && is_blurred(record.values.roughness)
        };
        let mut nested_tables = NONE;
        if records.iter().any(is_rough_and_nests) {
            let steps =
                (0..layout::albedo::NESTED).map(|step| (step as f32 + 0.5) * layout::albedo::NESTED_STEP);
            (nested_tables, glass_indices) = (first_table, steps.map(|root| (root * root).exp2()).collect());
        }
        let priorities: BTreeSet<_> =
            all().filter(|material| material.solid).map(|material| material.priority).collect();
        let priorities = Vec::from_iter(priorities);
        for ((record, material), index) in records.iter_mut().zip(all()).zip(0..) {
            if record.features & feature::SOLID != 0 {
                let ior = tabulated(record.ior);
                let table = glass_indices.iter().position(|&known| known == ior).unwrap_or_else(|| {
                    glass_indices.push(ior);
                    glass_indices.len() - 1
                });
                let rank = priorities.partition_point(|&lower| lower < material.priority) as u32;
                record.glass_table = first_table + table as u32;
                record.medium = rank.min(medium::TOP_RANK) << medium::RANK_SHIFT | index & medium::MATERIAL;
            }
        }
        Self {
            records,
            bindings,
            features,
            mixed,
            nested_tables,
            world_volume,
            volumes,
            glass_indices,
            albedos: OnceLock::new(),
        }
    }

    pub fn albedos_if_made(&self) -> Option<&[[f32; 2]]> {
        self.albedos.get().map(Vec::as_slice)
    }

    /// The tables of `layout::albedo`. They are made on first use, on the current rayon pool, since Whitted needs none.
    pub fn albedos(&self) -> &[[f32; 2]] {
        once::<Vec<_>>(&self.albedos, || albedo::tables(self.features, &self.glass_indices))
    }
}

/// Below 32. Paths are sorted by it. The rare lobes share one with the rarest stack of the others.
#[inline(always)]
pub fn class_of(features: u32) -> u32 {
    if features & (feature::PHASE | feature::HAIR) != 0 { feature::CLASS } else { features & feature::CLASS }
}

/// Each with what a mix keeps for itself.
fn choices_of(material: &Pbr) -> Option<[Pbr; 2]> {
    let Pbr { emission, double_sided, shines_unseen, .. } = *material;
    let dressed = |choice: &Pbr| {
        let mut own = Pbr {
            emission,
            double_sided,
            shines_unseen,
            interior: material.interior.clone(),
            ..choice.clone()
        };
        own.textures.extend(material.texture(Slot::Emission).map(|map| (Slot::Emission, map.clone())));
        own
    };
    Some(material.mix.as_ref()?.choices.each_ref().map(dressed))
}

/// Indices that are too close for their albedos to differ share a table, which bounds the tables' number.
fn tabulated(ior: f32) -> f32 {
    const STEPS: f32 = 256.0;
    // At exactly 1, refraction has no half vector.
    let root = (ior.ln().abs().sqrt() * STEPS).round().max(8.0) / STEPS;
    (root * root).copysign(ior - 1.0).exp()
}

fn is_blurred(roughness: f32) -> bool {
    roughness * roughness >= MIN_ALPHA
}

/// All but `NESTS`.
pub fn features_of(material: &Pbr) -> u32 {
    let mapped = |slot| material.texture(slot).is_some();
    let common = flag(material.textures.iter().any(|(slot, _)| *slot != Slot::Alpha), feature::TEXTURED)
        | flag(material.double_sided, feature::DOUBLE_SIDED)
        // A camera may be inside a solid.
        | flag(material.culls_back && !(material.solid && material.transmission > 0.0), feature::CULLS_BACK)
        | match material.alpha_mode {
            AlphaMode::Opaque => 0,
            AlphaMode::Mask(_) => feature::MASK,
            AlphaMode::Blend => feature::BLEND,
        };
    let common = common
        | flag(
            material.heights.is_some() || material.textures.iter().any(|(_, map)| map.mapping.is_some()),
            feature::MAPPED,
        );
    if material.unlit {
        return common | feature::UNLIT;
    }
    let common = common
        | flag(material.emission != Vec3::ZERO, feature::EMITS)
        | flag(material.emission != Vec3::ZERO && material.shines_unseen, feature::UNSEEN);
    if let Some(mix) = &material.mix {
        let [first, second] = mix.choices.each_ref().map(features_of);
        // What is asked before the choice is made.
        let either = feature::TEXTURED
            | feature::TANGENTS
            | feature::GLASS
            | feature::SHEET
            | feature::SHARP
            | feature::SUBSURFACE;
        return common
            | feature::MIX
            | (first | second) & either
            | flag(mix.map.is_some(), feature::TEXTURED);
    }
    if material.hair.is_some() {
        return common | feature::HAIR;
    }
    let glass = material.transmission > 0.0;
    let (solid, coat) = (glass && material.solid, material.clearcoat > 0.0);
    let is_all_glass = solid && material.transmission == 1.0 && !mapped(Slot::Transmission);
    let is_filmed = material.iridescence > 0.0;
    let gloss = material.metallic > 0.0 || is_filmed || (material.specular > 0.0 && !is_all_glass);
    let textured_to_zero = |slot, roughness: f32| if mapped(slot) { 0.0 } else { roughness };
    let least = textured_to_zero(Slot::Roughness, material.roughness);
    let least_of_coat = textured_to_zero(Slot::ClearcoatRoughness, material.clearcoat_roughness);
    let least_of_glass = match solid {
        true => least * f32::from((material.ior - 1.0).abs() >= 1e-3),
        false => least * ((material.ior - 1.0) * 2.0).clamp(0.0, 1.0).sqrt(),
    };
    let is_sharp = |roughness: f32| roughness * roughness < tier::ALPHAS[2] * 1.001;
    let is_metal = material.metallic == 1.0 && !mapped(Slot::Metallic);
    let is_clear = material.transmission == 1.0 && !mapped(Slot::Transmission);
    let has_rough_lobe = !(is_metal || is_clear)
        || is_blurred(material.roughness)
        || (coat && is_blurred(material.clearcoat_roughness))
        || material.anisotropy > 0.0
        || material.sheen_color != Vec3::ZERO;
    common
        | flag((gloss && is_sharp(least)) || (glass && is_sharp(least_of_glass) && !material.is_boundary) || (coat && is_sharp(least_of_coat)), feature::SHARP)
        | flag(!has_rough_lobe, feature::DELTA)
        | flag(glass && !is_blurred(least_of_glass) && !(solid && (material.ior - 1.0).abs() >= 1e-3), feature::SHEET)
        | flag(solid && material.dispersion > 0.0, feature::DISPERSES)
        // Below that of air, it can only be meant for a bubble.
        | flag(solid && (material.has_relative_ior || material.ior < 0.999), feature::RELATIVE)
        | flag(gloss, feature::GLOSS)
        | flag(glass, feature::GLASS)
        | flag(coat, feature::COAT)
        | flag(material.sheen_color != Vec3::ZERO, feature::SHEEN)
        | flag(gloss && material.anisotropy > 0.0, feature::ANISOTROPIC)
        | flag(solid, feature::SOLID)
        | flag(solid && material.absorption != Vec3::ZERO, feature::ABSORBS)
        | flag(material.is_boundary, feature::BOUNDARY)
        | flag(is_filmed, feature::IRIDESCENT)
        | flag(material.diffuse_transmission > 0.0, feature::TRANSLUCENT)
        | flag(material.subsurface > 0.0, feature::SUBSURFACE)
        | flag(mapped(Slot::Normal), feature::NORMAL_MAP)
        | flag(coat && mapped(Slot::ClearcoatNormal), feature::COAT_NORMAL_MAP)
}

fn flatten(material: &Pbr, textures: &mut TextureList, bindings: &mut Vec<Binding>) -> layout::Pbr {
    let (features, first_binding) = (features_of(material), bindings.len());
    let mut add = |is_mapped: bool| {
        let maps = material.textures.iter().filter(|(_, map)| map.mapping.is_some() == is_mapped);
        let first = bindings.len();
        bindings.extend(maps.filter_map(|(slot, map)| {
            let (offset, count) = place_of(*slot)?;
            let channel = if count == 1 { map.channel.into() } else { 0 };
            Some(Binding { texture: textures.add(map), channel, count, value: offset as u32 / 4 })
        }));
        // Neighbours with the same texture share a look-up.
        bindings[first..].sort_by_key(|binding| binding.texture);
        (bindings.len() - first) as u32
    };
    let (binding_count, mapped_count) = (add(false), add(true));

    // A lobe that the material lacks must weigh nothing in a packet that pays for it.
    let only_with = |feature: u32, value: f32| if features & feature != 0 { value } else { 0.0 };
    let f0 = ((material.ior - 1.0) / (material.ior + 1.0)).powi(2);
    let across = if material.texture(Slot::Anisotropy).is_some() { 1.0 } else { 0.5 };
    let alpha_map = material.texture(Slot::Alpha).filter(|_| features & feature::ALPHA_TEST != 0);
    let (sine, cosine) = material.anisotropy_rotation.sin_cos();
    let (hair, amount_map) =
        (material.hair.unwrap_or_default(), material.mix.as_ref().and_then(|mix| mix.map.as_ref()));
    // Light of a colour that has none would never get back out.
    let shortest_path = (material.subsurface_radius.max_element() * 1e-3).max(1e-12);
    layout::Pbr {
        values: Values {
            color: material.base_color.into(),
            emission: material.emission.to_array().map(|value| only_with(feature::EMITS, value)),
            metallic: only_with(feature::GLOSS, material.metallic),
            roughness: material.roughness.max(only_with(feature::HAIR, LEAST_HAIR_ROUGHNESS)),
            specular: only_with(feature::GLOSS | feature::SOLID, material.specular),
            f0: (material.specular_color * f0).into(),
            transmission: only_with(feature::GLASS, material.transmission),
            normal: [1.0; 3],
            coat: only_with(feature::COAT, material.clearcoat),
            coat_roughness: material.clearcoat_roughness,
            coat_normal: [1.0; 3],
            sheen: material.sheen_color.to_array().map(|value| only_with(feature::SHEEN, value)),
            sheen_roughness: material.sheen_roughness,
            anisotropy: [1.0, across, only_with(feature::ANISOTROPIC, material.anisotropy)],
            iridescence: only_with(feature::IRIDESCENT, material.iridescence),
            film_thickness: 1.0,
            translucency: only_with(feature::TRANSLUCENT, material.diffuse_transmission),
            translucent_color: material.diffuse_transmission_color.into(),
            subsurface: only_with(feature::SUBSURFACE, material.subsurface),
        },
        features,
        first_binding: first_binding as u32,
        binding_count,
        ior: material.ior,
        dispersion: only_with(feature::DISPERSES, (material.ior - 1.0) * material.dispersion / 20.0),
        medium: NONE,
        f90: (f0 * 50.0).min(1.0),
        normal_scale: material.heights.as_ref().map_or(material.normal_scale, |&(_, height)| height),
        coat_normal_scale: material.clearcoat_normal_scale,
        rotation: [cosine, sine],
        absorption: material.absorption.to_array().map(|value| only_with(feature::ABSORBS, value)),
        glass_table: 0,
        alpha: material.alpha,
        alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff } else { 0.0 },
        alpha_texture: alpha_map.map_or(NONE, |map| textures.add(map)),
        alpha_channel: alpha_map.map_or(0, |map| map.channel.into()),
        shell: 0,
        film_ior: material.iridescence_ior,
        film_thicknesses: material.iridescence_thickness,
        subsurface_extinction: material.subsurface_radius.max(Vec3::splat(shortest_path)).recip().into(),
        radial_roughness: hair.radial_roughness.max(LEAST_HAIR_ROUGHNESS),
        tilt: hair.tilt / 360.0,
        volume: NONE,
        mean_cosine: 0.0,
        mapped_count,
        height_texture: material.heights.as_ref().map_or(NONE, |(map, _)| textures.add(map)),
        choices: NONE,
        mix_amount: material.mix.as_ref().map_or(0.0, |mix| mix.amount),
        mix_texture: amount_map.map_or(NONE, |map| textures.add(map)),
        mix_channel: amount_map.map_or(0, |map| map.channel.into()),
    }
}

/// The offset in [`Values`] of what a texture multiplies, and its number of floats.
fn place_of(slot: Slot) -> Option<(usize, u32)> {
    Some(match slot {
        Slot::Alpha => return None,
        Slot::BaseColor => (offset_of!(Values, color), 3),
        Slot::Metallic => (offset_of!(Values, metallic), 1),
        Slot::Roughness => (offset_of!(Values, roughness), 1),
        Slot::Specular => (offset_of!(Values, specular), 1),
        Slot::SpecularColor => (offset_of!(Values, f0), 3),
        Slot::Anisotropy => (offset_of!(Values, anisotropy), 3),
        Slot::Transmission => (offset_of!(Values, transmission), 1),
        Slot::Clearcoat => (offset_of!(Values, coat), 1),
        Slot::ClearcoatRoughness => (offset_of!(Values, coat_roughness), 1),
        Slot::SheenColor => (offset_of!(Values, sheen), 3),
        Slot::SheenRoughness => (offset_of!(Values, sheen_roughness), 1),
        Slot::Emission => (offset_of!(Values, emission), 3),
        Slot::Normal => (offset_of!(Values, normal), 3),
        Slot::ClearcoatNormal => (offset_of!(Values, coat_normal), 3),
        Slot::DiffuseTransmission => (offset_of!(Values, translucency), 1),
        Slot::DiffuseTransmissionColor => (offset_of!(Values, translucent_color), 3),
        Slot::Subsurface => (offset_of!(Values, subsurface), 1),
        Slot::Iridescence => (offset_of!(Values, iridescence), 1),
        Slot::IridescenceThickness => (offset_of!(Values, film_thickness), 1),
    })
}
