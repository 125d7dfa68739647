//! Centres a scene in a cube of side 1.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::{Clip, Light, Material, Medium, Scene, Source, View, framing, specks};

/// What has moved a scene: its point p is now at `scale` · p + `offset`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Normalization {
    /// Alike in every direction.
    pub scale: f64,
    /// After the scale.
    pub offset: [f64; 3],
}

impl Normalization {
    pub(super) fn affine(self) -> DAffine3 {
        DAffine3::from_translation(self.offset.into()) * DAffine3::from_scale(DVec3::splat(self.scale))
    }

    /// As bright as before on what it lights. Its place is left to the caller.
    pub(super) fn resize_light(self, mut light: Light) -> Light {
        if let Source::Point { inverse_square, range, .. } = &mut light.source {
            *range *= self.scale;
            light.color *= if *inverse_square { (self.scale * self.scale) as f32 } else { 1.0 };
        }
        light
    }

    pub(super) fn move_view(self, view: View) -> View {
        let (place, length) =
            (|point| self.affine().transform_point3(point), |length: f64| length * self.scale);
        View {
            position: view.position.map(place),
            look_at: view.look_at.map(place),
            height: view.height.map(length),
            aperture: length(view.aperture),
            focus: view.focus.map(length),
            clip: view
                .clip
                .map(|clip| Clip { depths: clip.depths.map(length), position: place(clip.position) }),
            ..view
        }
    }
}

impl Scene {
    /// Moves and scales all of it, so that the picture stays the same. With an envelope, the whole animation fits the
    /// cube. Stray specks are left outside. It must not be cut.
    pub fn normalize(&mut self) {
        self.subject = specks::subject(self).into();
        let tight = framing::tight_bounds(self);
        self.subject = Default::default();
        let Some(bounds) = tight.filter(|bounds| bounds.size().max_element() > 0.0) else { return };
        let scale = bounds.size().max_element().recip();
        let step = Normalization { scale, offset: (-bounds.center() * scale + 0.0).into() };
        let affine = step.affine();

        for sphere in &mut self.spheres {
            (sphere.center, sphere.radius) = (affine.transform_point3(sphere.center), sphere.radius * scale);
        }
        for rectangle in &mut self.rectangles {
            rectangle.corner = affine.transform_point3(rectangle.corner);
            rectangle.edges = rectangle.edges.map(|edge| edge * scale);
        }
        let groups = self.groups.iter_mut().map(|group| &mut group.transform);
        for transform in self.instances.iter_mut().map(|instance| &mut instance.transform).chain(groups) {
            *transform = affine * *transform;
        }
        self.envelope.iter_mut().for_each(|bounds| *bounds = bounds.transformed(&affine));
        self.lights
            .iter_mut()
            .for_each(|light| *light = step.resize_light(light.clone().transformed(&affine)));
        self.view = step.move_view(self.view);
        if let Some(motion) = &mut self.camera_motion {
            (motion.position, motion.shifts) =
                (affine.transform_point3(motion.position), motion.shifts.map(|shift| shift * scale));
        }

        let thinned = |coefficient: Vec3| (coefficient / scale as f32).min(Vec3::splat(1e30));
        let thin = |medium: &mut Arc<Medium>| {
            let own = Arc::make_mut(medium);
            (own.scattering, own.absorption) = (thinned(own.scattering), thinned(own.absorption));
        };
        self.medium = self.medium.take().map(|medium| medium.moved(&affine).into());
        self.medium.iter_mut().for_each(thin);
        let has_lengths = |Material { pbr, .. }: &Material| {
            pbr.absorption != Vec3::ZERO || pbr.subsurface > 0.0 || pbr.has_place()
        };
        let meshes = self.meshes.iter_mut().filter(|mesh| mesh.materials.iter().any(has_lengths));
        let of_meshes = meshes.flat_map(|mesh| &mut Arc::make_mut(mesh).materials);
        for material in
            of_meshes.chain(&mut self.materials).chain(self.paints.values_mut().map(Arc::make_mut))
        {
            material.pbr.move_by(&affine);
            material.pbr.for_each_choice(&mut |pbr| {
                (pbr.absorption, pbr.subsurface_radius) =
                    (thinned(pbr.absorption), pbr.subsurface_radius * scale as f32);
                pbr.interior.iter_mut().for_each(thin);
                pbr.heights.iter_mut().for_each(|(_, height)| *height *= scale as f32);
            });
        }
        self.normalization = Some(self.normalization.map_or(step, |before| Normalization {
            scale: before.scale * scale,
            offset: affine.transform_point3(before.offset.into()).into(),
        }));
    }
}
