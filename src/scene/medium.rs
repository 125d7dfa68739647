//! The media of a scene that is built in memory.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;
use louver_scene::math::Bounds;
use louver_scene::scene::{self as description, Field, limits};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::builder::point;
use crate::{Error, ErrorKind, Result, Sources};

/// Fog, smoke or fire, under the names of a TOML scene. The coefficients are for each unit of length, at a density of 1.
///
/// ```
/// use louver::{Grid, Medium, Scene};
///
/// let mut smoke = Medium::new([8.0; 3], [1.0; 3]);
/// smoke.density = Some(Grid::from_values([2, 1, 1], &[0.2, 1.0], [[0.0; 3], [2.0, 1.0, 1.0]])?);
/// assert_eq!(Scene::from_volume(&smoke)?.census().instances, 1);
/// # Ok::<(), louver::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Medium {
    /// Linear red, green and blue.
    pub scattering: [f32; 3],
    /// Likewise.
    pub absorption: [f32; 3],
    /// The radiance of what absorbs: a thick layer that scatters nothing is this bright.
    pub emission: [f32; 3],
    /// The mean cosine of the phase function, within ±0.999. Above 0 it scatters forwards.
    pub anisotropy: f32,
    /// Without one, the density is 1 everywhere.
    pub density: Option<Grid>,
}

/// Densities in space. Its clones share their voxels.
#[derive(Clone, Debug)]
pub struct Grid {
    field: Field,
    /// What checkpoints know it by, through `Debug`.
    _hash: u64,
}

impl Grid {
    /// A box of `size` voxels between two corners, with z running fastest. Negative values count as 0.
    pub fn from_values(size: [usize; 3], values: &[f32], corners: [[f64; 3]; 2]) -> Result<Self> {
        let field = || {
            if size.into_iter().try_fold(1, usize::checked_mul) != Some(values.len()) || values.is_empty() {
                return Err(format!("a grid of {size:?} voxels cannot have {} values", values.len()));
            }
            if let Some(index) = values.iter().position(|value| !value.is_finite()) {
                return Err(format!("value {index} of the grid is not finite"));
            }
            let bounds = Bounds { min: point(corners[0])?, max: point(corners[1])? };
            Field::filling(bounds, size, &|[x, y, z]| values[(x * size[1] + y) * size[2] + z])
        };
        let field = field().map_err(|cause| Error::new(ErrorKind::Input, cause))?;
        Ok(Self { field, _hash: xxh3_64_with_seed(bytemuck::cast_slice(values), 0) })
    }

    /// Reads an OpenVDB or NanoVDB file. Without a `name`, the grid is `density`, or else the first that holds numbers.
    pub fn load(path: impl AsRef<Path>, name: Option<&str>) -> Result<Self> {
        let field = louver_import::read_density(path.as_ref(), name)?;
        let seed = Sources::of_file(path.as_ref()).digest()?;
        Ok(Self { field, _hash: xxh3_64_with_seed(name.unwrap_or_default().as_bytes(), seed) })
    }
}

impl Medium {
    /// Uniform.
    pub fn new(scattering: [f32; 3], absorption: [f32; 3]) -> Self {
        Self { scattering, absorption, ..Self::default() }
    }

    pub(super) fn lower(&self) -> std::result::Result<Arc<description::Medium>, String> {
        let (brightest, most) = (limits::BRIGHTNESS as f32, description::Medium::MOST_ANISOTROPY);
        let color =
            |name: &str, color: [f32; 3]| match color.iter().all(|value| (0.0..=brightest).contains(value)) {
                true => Ok(Vec3::from(color)),
                false => Err(format!("the medium's `{name}` must be from 0 to {brightest:e}, not {color:?}")),
            };
        if !(-most..=most).contains(&self.anisotropy) {
            return Err(format!("the medium's `anisotropy` must be within ±{most}, not {}", self.anisotropy));
        }
        if self.emission != [0.0; 3] && self.absorption == [0.0; 3] {
            return Err("only what absorbs can emit: give the medium an `absorption`".into());
        }
        Ok(Arc::new(description::Medium {
            scattering: color("scattering", self.scattering)?,
            absorption: color("absorption", self.absorption)?,
            emission: color("emission", self.emission)?,
            anisotropy: self.anisotropy,
            density: self.density.as_ref().map(|grid| grid.field.clone()),
            ..Default::default()
        }))
    }
}
