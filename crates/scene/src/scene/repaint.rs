//! Replaces a scene's materials with plain ones.

use std::sync::Arc;

use glam::Vec3;

use super::{Material, Pbr, Scene, Slot};

impl Scene {
    /// Gives every surface one colour. Lamps still shine, and the alpha still cuts leaves out. It must not be cut.
    pub fn repaint(&mut self, color: Vec3) {
        let paints = self.paints.values_mut().map(Arc::make_mut);
        paints.chain(&mut self.materials).for_each(|material| *material = repainted(material, color));
        for mesh in self.meshes.iter_mut().map(Arc::make_mut) {
            mesh.colors = None;
            mesh.materials.iter_mut().for_each(|material| *material = repainted(material, color));
        }
        self.paint = Some(color);
    }

    /// Gives `color` to the surfaces whose file gives them neither a material nor colours. Says whether there are any.
    pub fn paint_bare_parts(&mut self, color: Vec3) -> bool {
        let is_bare = |material: &Material| material.is_placeholder;
        let meshes =
            self.meshes.iter_mut().filter(|mesh| mesh.colors.is_none() && mesh.materials.iter().any(is_bare));
        let materials = meshes.flat_map(|mesh| &mut Arc::make_mut(mesh).materials);
        materials.filter(|own| is_bare(own)).map(|own| *own = Material::satin(color, None)).count() > 0
    }
}

fn repainted(material @ Material { name, pbr: old, .. }: &Material, color: Vec3) -> Material {
    if old.is_boundary {
        return material.clone();
    }
    let plain = Material::satin(color, None);
    // An emission with a texture is more likely a decal than a lamp.
    let emission = if old.texture(Slot::Emission).is_some() { Vec3::ZERO } else { old.emission };
    let pbr = Pbr {
        alpha: old.alpha,
        alpha_mode: old.alpha_mode,
        textures: old.textures.iter().filter(|(slot, _)| *slot == Slot::Alpha).cloned().collect(),
        emission,
        double_sided: old.double_sided,
        culls_back: old.culls_back && !old.solid,
        shines_unseen: old.shines_unseen,
        ..plain.pbr
    };
    Material {
        name: name.clone(),
        pbr,
        phong: super::Phong { emission, ..plain.phong },
        is_placeholder: false,
    }
}
