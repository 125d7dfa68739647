//! Flattens the keys of the instances that move or bend while the shutter is open.

use bytemuck::Zeroable;
use glam::DVec3;
use louver_kernel::layout::Motion;
use louver_kernel::math::NONE;
use louver_scene::error::{Error, ErrorKind, Result};
use louver_scene::scene::limits;

use super::arrangement::Arrangement;
use super::meshes::{MeshPlace, Triangles};
use super::objects::rows;

/// As in `KernelData`.
#[derive(Default)]
pub struct Motions {
    pub records: Vec<Motion>,
    pub keys: Vec<[f32; 12]>,
    pub bends: Vec<[f32; 9]>,
}

impl Motions {
    pub fn new(
        shapes: &Arrangement,
        triangles: &Triangles,
        places: &[MeshPlace],
        origin: DVec3,
    ) -> Result<Self> {
        let mut all = Self::default();
        if !shapes.moves() {
            return Ok(all);
        }
        let poses = |blas: usize| &shapes.blases[blas].parts[0].mesh.poses;
        let bends = places.iter().enumerate().map(|(blas, place)| poses(blas).len() * place.slots.len());
        limits::check(
            shapes.placed.iter().map(|placed| placed.keys.len()).sum(),
            limits::KEYS,
            "keys of motion",
        )
        .and_then(|()| limits::check_triangles(bends.sum()))
        .map_err(|cause| Error::new(ErrorKind::Input, cause))?;

        let mut of_blases = Vec::new();
        for (index, (blas, place)) in shapes.blases.iter().zip(places).enumerate() {
            let (first_bend, slots) = (all.bends.len() as u32, place.slots.len() as u32);
            for positions in poses(index) {
                all.bends.extend(place.slots.clone().map(|slot| match triangles.material_at(slot) {
                    NONE => [0.0; 9],
                    _ => bytemuck::cast(
                        blas.triangle(triangles.origins[slot as usize].index()).posed(positions),
                    ),
                }));
            }
            let bend_steps = poses(index).len().saturating_sub(1) as u32;
            of_blases.push(Motion { first_bend, bend_steps, slots, ..Zeroable::zeroed() });
        }
        for placed in &shapes.placed {
            let (first_key, steps) = (all.keys.len() as u32, placed.keys.len().saturating_sub(1) as u32);
            all.records.push(Motion { first_key, steps, ..of_blases[placed.blas] });
            all.keys.extend(placed.keys.iter().map(|key| {
                let ([x, y, z], translation) =
                    (rows(key.matrix3), (key.translation - origin).as_vec3().into());
                bytemuck::cast::<_, [f32; 12]>([x, y, z, translation])
            }));
        }
        Ok(all)
    }
}
