//! Where the points of a scene's surfaces go from one pose to another.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::{Instance, Mesh, Scene};

/// Of the shapes that move, by id.
#[derive(Default)]
pub struct Motion(HashMap<u32, Move>);

enum Move {
    Rigid(DAffine3),
    Bent(Box<Bend>),
}

struct Bend {
    /// Before and after, each with its placement.
    meshes: [(Arc<Mesh>, DAffine3); 2],
    /// Of the triangles that a cut has added.
    sources: Vec<u32>,
}

/// With their ids, as they were before any cut.
fn instances(scene: &Scene) -> impl Iterator<Item = (u32, (&Instance, &Arc<Mesh>))> {
    let whole = scene.cut.as_ref().map_or(scene, |cut| &cut.whole);
    let ids = whole.ids().skip(whole.spheres.len() + whole.rectangles.len());
    ids.zip(whole.instances.iter().map(|instance| (instance, &whole.meshes[instance.mesh as usize])))
}

impl Motion {
    /// A shape that `next` lacks stays still.
    pub fn between(scene: &Scene, next: &Scene) -> Self {
        let after: HashMap<_, _> = instances(next).collect();
        let of_shape = |(id, (instance, mesh)): (u32, (&Instance, &Arc<Mesh>))| {
            let &(moved, bent) = after.get(&id)?;
            let is_alike =
                Arc::ptr_eq(mesh, bent) || (mesh.origin, &mesh.positions) == (bent.origin, &bent.positions);
            if is_alike || mesh.positions.len() != bent.positions.len() {
                let step = || Move::Rigid(moved.transform * instance.transform.inverse());
                return (moved.transform != instance.transform).then(|| (id, step()));
            }
            let meshes = [(mesh.clone(), instance.placement(mesh)), (bent.clone(), moved.placement(bent))];
            let sources =
                scene.cut.as_ref().and_then(|cut| cut.sources.get(&id)).cloned().unwrap_or_default();
            Some((id, Move::Bent(Bend { meshes, sources }.into())))
        };
        Self(instances(scene).filter_map(of_shape).collect())
    }

    /// For a `point` on that shape, and on that triangle of its mesh.
    pub fn carry(&self, id: u32, triangle: Option<u32>, point: DVec3) -> DVec3 {
        match (self.0.get(&id), triangle) {
            (Some(Move::Rigid(step)), _) => step.transform_point3(point),
            (Some(Move::Bent(bend)), Some(triangle)) => bend.carry(triangle as usize, point),
            _ => point,
        }
    }
}

impl Bend {
    fn carry(&self, triangle: usize, point: DVec3) -> DVec3 {
        let triangles = &self.meshes[0].0.triangles;
        let source =
            triangle.checked_sub(triangles.len()).map_or(triangle, |added| self.sources[added] as usize);
        let [before, after] = self.meshes.each_ref().map(|(mesh, placement)| {
            triangles[source].map(|vertex| placement.transform_point3(mesh.positions[vertex as usize].into()))
        });
        let normal = (before[1] - before[0]).cross(before[2] - before[0]);
        let step = |corner: usize| {
            let area = (before[(corner + 1) % 3] - point).cross(before[(corner + 2) % 3] - point);
            (after[corner] - before[corner])
                * (area.dot(normal) / normal.length_squared().max(f64::MIN_POSITIVE))
        };
        point + step(0) + step(1) + step(2)
    }
}
