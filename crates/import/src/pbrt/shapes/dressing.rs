//! The material that a shape gets from all its attributes.

use louver_scene::error::Result;
use louver_scene::scene::{AlphaMode, Material, Pbr, Slot};

use super::Builder;
use crate::pbrt::description::Shape;
use crate::pbrt::lights;
use crate::pbrt::materials::Materials;
use crate::pbrt::paint::Paint;
use crate::pbrt::statement::Statement;

/// Shapes with equal looks can share a material: the serials of the statements that make it up.
pub type Look = [Option<usize>; 4];

pub fn look(shape: &Shape, materials: &Materials) -> Look {
    let (attributes, description) = (&shape.attributes, materials.painter.description);
    let named = |statement: &Statement| {
        let is_named = statement.place.text() == "NamedMaterial";
        description
            .materials
            .find(&statement.kind, statement)
            .filter(|_| is_named)
            .map_or(statement.serial, |found| found.serial)
    };
    let has_power = attributes.emitter.as_ref().is_some_and(|light| light.get("power").is_some());
    [
        attributes.material.as_deref().map(named),
        attributes.emitter.as_ref().map(|statement| statement.serial),
        attributes.interface.as_ref().map(|interface| interface.statement.serial),
        (has_power || shape.statement.get("alpha").or(shape.statement.get("displacement")).is_some())
            .then_some(shape.statement.serial),
    ]
}

/// Whether it, or anything that it is a mix of, follows a surface's coordinates.
pub fn needs_uvs(pbr: &Pbr) -> bool {
    let is_mixed = pbr.mix.as_ref().is_some_and(|mix| mix.map.is_some() || mix.choices.iter().any(needs_uvs));
    is_mixed || !pbr.textures.is_empty() || pbr.anisotropy > 0.0
}

impl Builder<'_, '_, '_> {
    /// The material of `shape`, with its emission, its alpha and its medium.
    pub(super) fn dress(&mut self, shape: &Shape, area: impl FnOnce() -> f64) -> Result<Material> {
        let Material { name, mut pbr, .. } = self.materials.get(shape.attributes.material.as_deref())?;
        let painter = &mut self.materials.painter;
        if let Some(light) = &shape.attributes.emitter {
            lights::emit(painter, light, self.gain, area, &mut pbr)?;
        }
        if let Some(interface) = shape.attributes.interface.as_ref().filter(|_| shape.curves.is_none()) {
            self.media.fill(painter, interface, &mut pbr)?;
        }
        let mut alpha = painter.number(&shape.statement, "alpha", 1.0)?.times(&Paint::of(&pbr, Slot::Alpha));
        if alpha.texture().is_some_and(|map| map.mapping.is_some()) {
            painter.context.warn(
                &shape.statement.place,
                "an alpha follows only a shape's own coordinates; its mean is used",
            );
            alpha = alpha.mean().into();
        }
        alpha.apply(&mut pbr, Slot::Alpha, 1.0);
        painter.count_baked(&shape.statement, pbr.textures.iter().map(|(_, map)| map))?;
        pbr.shines_unseen = pbr.alpha == 0.0 && pbr.texture(Slot::Alpha).is_none();
        let is_opaque = pbr.alpha == 1.0 && pbr.texture(Slot::Alpha).is_none();
        pbr.alpha_mode = if is_opaque { AlphaMode::Opaque } else { AlphaMode::Blend };
        Ok(Material::from(pbr).named(name))
    }
}
