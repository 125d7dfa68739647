//! Participating media: fog, smoke and fire.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::{Grid, Instance, Integrator, Material, Mesh, Pbr, Scene, Settings, TextureMap, limits};
use crate::math::Bounds;

/// The coefficients are for each unit of length in the scene, at a density of 1.
#[derive(Clone, Debug, Default)]
pub struct Medium {
    pub scattering: Vec3,
    pub absorption: Vec3,
    /// The radiance of what absorbs: a thick layer that scatters nothing is this bright.
    pub emission: Vec3,
    /// The mean cosine of the phase function, within ±[`Self::MOST_ANISOTROPY`]. Above 0 it scatters forwards.
    pub anisotropy: f32,
    /// Without one, the density is 1 everywhere.
    pub density: Option<Field>,
    /// Multiplies the emission: a grid, and the ramp in which its value is the u.
    pub glow: Option<(Field, TextureMap)>,
    /// Whether it is that of a [`Mesh::volume`]. Then its grids move with the shape, and it adds to the medium around it.
    pub is_volume: bool,
}

/// A grid in its place.
#[derive(Clone, Debug)]
pub struct Field {
    pub grid: Arc<Grid>,
    /// From its voxels.
    pub transform: DAffine3,
}

impl Field {
    /// `transform` is from the coordinates that the voxels were given by. Fails if it is flat or past the limits.
    pub fn new(grid: Grid, transform: DAffine3) -> Result<Self, String> {
        let field = Self {
            transform: transform * DAffine3::from_translation(grid.first.as_dvec3()),
            grid: grid.into(),
        };
        field.check().map(|()| field)
    }

    pub fn check(&self) -> Result<(), String> {
        let (transform, limit) = (self.transform, limits::COORDINATE);
        let extent =
            Bounds { min: DVec3::ZERO, max: self.grid.cells.as_dvec3() * 8.0 }.transformed(&transform);
        let is_tame = transform.is_finite() && Instance { transform, ..Instance::of(0) }.is_invertible();
        if !(is_tame && extent.reach() <= limit) {
            return Err(format!("the grid's transform is flat, or takes it past the limit of ±{limit:e}"));
        }
        Ok(())
    }

    /// A box of `size` voxels that fills `bounds`, with each value in the middle of its voxel.
    pub fn filling(
        bounds: Bounds,
        size: [usize; 3],
        value: &dyn Fn([usize; 3]) -> f32,
    ) -> Result<Self, String> {
        let voxel = bounds.size() / DVec3::from(size.map(|side| side as f64));
        let transform = DAffine3::from_translation(bounds.min + voxel / 2.0) * DAffine3::from_scale(voxel);
        Self::new(Grid::dense(size, value)?, transform)
    }

    pub fn moved(&self, transform: &DAffine3) -> Self {
        Self { grid: self.grid.clone(), transform: *transform * self.transform }
    }
}

impl Medium {
    pub const MOST_ANISOTROPY: f32 = 0.999;

    pub fn moved(&self, transform: &DAffine3) -> Self {
        Self {
            density: self.density.as_ref().map(|field| field.moved(transform)),
            glow: self.glow.as_ref().map(|(field, ramp)| (field.moved(transform), ramp.clone())),
            ..self.clone()
        }
    }

    pub fn emits(&self) -> bool {
        self.emission * self.absorption != Vec3::ZERO
    }
}

impl Mesh {
    /// An unseen box around the density of `medium`, which it holds. It is empty if that is zero everywhere.
    pub fn volume(medium: &Medium) -> Result<Self, String> {
        let field = medium.density.as_ref().ok_or("the medium of a volume needs a density")?;
        let (bounds, mirrors) = (field.grid.bounds, field.transform.matrix3.determinant() < 0.0);
        if bounds.is_empty() {
            return Ok(Self::empty());
        }
        let corner =
            |bits: usize| DVec3::from([0, 1, 2].map(|axis| [bounds.min, bounds.max][bits >> axis & 1][axis]));
        let corners: Vec<_> = (0..8).map(|bits| field.transform.transform_point3(corner(bits))).collect();
        let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let halves =
            |[a, b, c, d]: [u32; 4]| if mirrors { [[a, c, b], [a, d, c]] } else { [[a, b, c], [a, c, d]] };
        let boundary = Pbr::boundary(Some(Medium { is_volume: true, ..medium.clone() }.into()));
        let mesh = Self::checked(&corners, faces.into_iter().flat_map(halves).collect())?;
        Ok(Self { materials: vec![boundary.into()], is_analytic: true, ..mesh })
    }
}

impl Scene {
    /// The world's, and those of its materials.
    pub fn media(&self) -> impl Iterator<Item = &Arc<Medium>> {
        self.medium.iter().chain(self.all_materials().filter_map(|material| material.pbr.interior.as_ref()))
    }

    /// Raises the default of the bounces where light scatters far more often than among surfaces.
    pub fn deepen_paths(&mut self) {
        let is_deep = self.media().any(|medium| medium.scattering != Vec3::ZERO)
            || self.all_materials().any(|material| material.pbr.hair.is_some());
        let Settings { integrator, bounces, .. } = self.settings;
        if is_deep
            && !self.stated.bounces
            && (integrator, bounces) == (Integrator::Path, Settings::default().bounces)
        {
            self.settings.bounces = limits::BOUNCES;
        }
    }

    /// With a material of its own for each instance of a volume, whose grids are then in the scene's coordinates; and
    /// for curves whose material has an inside, which no ray could leave.
    pub fn with_fitted_materials(&self) -> Cow<'_, Self> {
        let mut fitted = Cow::Borrowed(self);
        if !self.media().any(|medium| medium.is_volume) && !self.meshes.iter().any(|mesh| mesh.has_curves()) {
            return fitted;
        }
        for (index, instance) in self.instances.iter().enumerate() {
            let own = instance.material.map(|own| &self.materials[own as usize]);
            let Some(material) = own.or_else(|| self.materials_of(instance.mesh as usize).next()) else {
                continue;
            };
            let pbr = match (&material.pbr, self.mesh_of(instance).has_curves()) {
                (pbr, true) if pbr.solid || pbr.subsurface > 0.0 || pbr.mix.is_some() => {
                    let mut pbr = pbr.clone();
                    pbr.for_each_choice(&mut |own| {
                        (own.solid, own.is_boundary, own.subsurface, own.interior) = Default::default()
                    });
                    pbr
                }
                (pbr @ Pbr { interior: Some(medium), .. }, _) if medium.is_volume => {
                    Pbr { interior: Some(medium.moved(&instance.transform).into()), ..pbr.clone() }
                }
                _ => continue,
            };
            let Self { instances, materials, .. } = fitted.to_mut();
            instances[index].material = Some(materials.len() as u32);
            materials.push(Material { pbr, ..material.clone() });
        }
        fitted
    }
}
