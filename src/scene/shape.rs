//! Spheres, rectangles and instances as one kind of thing, for moving them from scene to scene.

use glam::{DAffine3, DMat3};
use louver_scene::scene::{Instance, Rectangle, Scene, Sphere, limits};

use super::builder::point;

#[derive(Clone, Copy)]
pub enum Shape {
    Sphere(Sphere),
    Rectangle(Rectangle),
    Instance(Instance),
}

/// With their ids.
pub fn shapes_of(scene: &Scene) -> impl Iterator<Item = (u32, Shape)> {
    let spheres = scene.spheres.iter().copied().map(Shape::Sphere);
    let rectangles = scene.rectangles.iter().copied().map(Shape::Rectangle);
    scene.ids().zip(spheres.chain(rectangles).chain(scene.instances.iter().copied().map(Shape::Instance)))
}

/// Replaces those of `scene`. Each kind keeps its order.
pub fn set_shapes(scene: &mut Scene, shapes: impl IntoIterator<Item = (u32, Shape)>) {
    let mut ids: [Vec<u32>; 3] = Default::default();
    (scene.spheres, scene.rectangles, scene.instances) = Default::default();
    for (id, shape) in shapes {
        let kind = match shape {
            Shape::Sphere(sphere) => {
                scene.spheres.push(sphere);
                0
            }
            Shape::Rectangle(rectangle) => {
                scene.rectangles.push(rectangle);
                1
            }
            Shape::Instance(instance) => {
                scene.instances.push(instance);
                2
            }
        };
        ids[kind].push(id);
    }
    (scene.ids, scene.subject) = (ids.concat(), Default::default());
}

impl Shape {
    /// The index of its material, unless it has those of a mesh.
    pub fn material(&mut self) -> Option<&mut u32> {
        match self {
            Self::Sphere(Sphere { material, .. }) | Self::Rectangle(Rectangle { material, .. }) => {
                Some(material)
            }
            Self::Instance(instance) => instance.material.as_mut(),
        }
    }

    /// It is one of `scene`.
    pub fn moved(self, transform: DAffine3, scene: &Scene) -> Result<Self, String> {
        let (linear, place) = (transform.matrix3, |at| point(transform.transform_point3(at).into()));
        Ok(match self {
            _ if transform == DAffine3::IDENTITY => self,
            Self::Sphere(sphere) => {
                let scale = linear.determinant().abs().cbrt();
                if !(linear.transpose() * linear / (scale * scale)).abs_diff_eq(DMat3::IDENTITY, 1e-3) {
                    return Err("an exact sphere must be scaled alike in every direction".into());
                }
                Self::Sphere(Sphere {
                    center: place(sphere.center)?,
                    radius: radius(sphere.radius * scale)?,
                    ..sphere
                })
            }
            Self::Rectangle(rectangle) => {
                let [a, b] = rectangle.edges.map(|edge| linear * edge);
                // So that the front of a mirror image stays its front.
                let (corner, a) = match linear.determinant() < 0.0 {
                    true => (rectangle.corner + rectangle.edges[0], -a),
                    false => (rectangle.corner, a),
                };
                Self::Rectangle(Rectangle {
                    corner: place(corner)?,
                    edges: [point(a.into())?, point(b.into())?],
                    ..rectangle
                })
            }
            Self::Instance(instance) if scene.mesh_of(&instance).bounds.is_empty() => self,
            Self::Instance(instance) => {
                let moved = Instance { transform: transform * instance.transform, ..instance };
                Self::Instance(moved.tamed(scene.mesh_of(&instance))?.ok_or("it leaves the mesh no area")?)
            }
        })
    }
}

pub fn radius(radius: f64) -> Result<f64, String> {
    let limit = limits::COORDINATE;
    Some(radius)
        .filter(|&radius| radius > 0.0 && radius <= limit)
        .ok_or_else(|| format!("its radius must be above 0 and at most {limit:e}, not {radius}"))
}
