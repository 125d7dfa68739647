//! The triangles of one or more meshes, numbered through, as they go into one BLAS.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Mat3, Vec2, Vec3, Vec4};
use louver_kernel::math::NONE;
use louver_kernel::simd::prefetch;
use louver_scene::scene::{Attribute, Mesh, limits};

use super::cache::{Key, address};

pub struct Blas<'a> {
    pub parts: Vec<Part<'a>>,
    /// The number of each part's first triangle.
    pub starts: Vec<u32>,
}

pub struct Part<'a> {
    pub mesh: &'a Mesh,
    /// Of `layout::feature`: what its materials ask of its attributes, and whether any emits.
    pub needs: u32,
    pub id: u32,
    first_material: u32,
    /// Replaces the mesh's own materials and colours.
    material: Option<u32>,
    transform: Option<Transform>,
}

struct Transform {
    points: DAffine3,
    tangents: Mat3,
    normals: Mat3,
    mirrors: bool,
}

/// With its corners turned so that the first faces the longest edge.
pub struct Triangle<'a> {
    pub part: &'a Part<'a>,
    pub vertices: [Vec3; 3],
    index: usize,
    /// The mesh's corner at each of these.
    order: [usize; 3],
}

/// Which triangle of its mesh a slot holds, and how its corners were turned.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Origin(u32);

const _: () = assert!(limits::TRIANGLES <= 1 << 29);

impl Origin {
    pub fn index(self) -> u32 {
        self.0 >> 3
    }

    /// The weights of the mesh's second and third corners, given those of the slot's.
    #[inline]
    pub fn barycentrics(self, [u, v]: [f32; 2]) -> [f32; 2] {
        // By the slot's first corner and its winding: where those two corners are in the slot.
        const PLACES: [[u8; 2]; 8] = [[1, 2], [0, 1], [2, 0], [0, 0], [2, 1], [0, 2], [1, 0], [0, 0]];
        let ([second, third], weights) = (PLACES[self.0 as usize & 7], [1.0 - u - v, u, v, 0.0]);
        [weights[usize::from(second & 3)], weights[usize::from(third & 3)]]
    }
}

impl<'a> Blas<'a> {
    pub fn new(parts: Vec<Part<'a>>) -> Self {
        let counts = parts.iter().map(|part| part.mesh.triangles.len() as u32);
        let starts =
            counts.scan(0u32, |next, count| Some(std::mem::replace(next, next.saturating_add(count))));
        Self { starts: starts.collect(), parts }
    }

    pub fn triangle_count(&self) -> usize {
        self.parts.iter().map(|part| part.mesh.triangles.len()).sum()
    }

    /// What its BVH depends on.
    pub fn shape(&self) -> Key {
        let words = |part: &Part| {
            let points = part.transform.as_ref().map_or(DAffine3::IDENTITY, |transform| transform.points);
            points.to_cols_array().map(f64::to_bits).into_iter().chain([address(part.mesh)])
        };
        self.parts.iter().flat_map(words).collect()
    }

    /// What its stored triangles depend on.
    pub fn contents(&self) -> Key {
        let words = |part: &Part| [part.needs, part.id, part.first_material, part.material.unwrap_or(NONE)];
        self.shape().into_iter().chain(self.parts.iter().flat_map(words).map(u64::from)).collect()
    }

    /// The part that has triangle `number`, and its index there.
    #[inline]
    pub fn locate(&self, number: u32) -> (&Part<'a>, usize) {
        let part = self.starts.partition_point(|&start| start <= number) - 1;
        (&self.parts[part], (number - self.starts[part]) as usize)
    }

    /// Asks for the vertices of these triangles, so that the waits for memory overlap. `NONE` is skipped.
    pub fn fetch_ahead(&self, numbers: &[u32]) {
        for &number in numbers.iter().filter(|&&number| number != NONE) {
            let (Part { mesh, .. }, index) = self.locate(number);
            for vertex in mesh.triangles[index] {
                prefetch(mesh.positions.as_ptr().wrapping_add(vertex as usize).cast());
            }
        }
    }

    #[inline(always)]
    pub fn triangle(&self, number: u32) -> Triangle<'_> {
        let (part, index) = self.locate(number);
        let vertices @ [a, b, c] = part.vertices(index);
        let facing = [b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)];
        let first =
            select_unpredictable(facing[2] > facing[0].max(facing[1]), 2, usize::from(facing[1] > facing[0]));
        // A mirror image is wound the other way, so that its front stays the front.
        let step = if part.transform.as_ref().is_some_and(|transform| transform.mirrors) { 2 } else { 1 };
        let order = [first, (first + step) % 3, (first + 2 * step) % 3];
        Triangle { part, vertices: order.map(|corner| vertices[corner]), index, order }
    }
}

impl<'a> Part<'a> {
    pub fn new(mesh: &'a Mesh, first_material: u32, needs: u32) -> Self {
        Self { mesh, needs, id: 0, first_material, material: None, transform: None }
    }

    pub fn baked(self, points: DAffine3, material: Option<u32>, id: u32) -> Self {
        // Scaled to about 1, since only the directions count.
        let linear = points.matrix3 / points.matrix3.determinant().abs().cbrt();
        let transform = Transform {
            points,
            tangents: linear.as_mat3(),
            normals: linear.inverse().transpose().as_mat3(),
            mirrors: linear.determinant() < 0.0,
        };
        Self { transform: (points != DAffine3::IDENTITY).then_some(transform), material, id, ..self }
    }

    #[inline(always)]
    pub fn vertices(&self, index: usize) -> [Vec3; 3] {
        let vertices = self.mesh.vertices(index);
        let Some(transform) = &self.transform else { return vertices };
        let ([a, b, c], moved) =
            (vertices, |vertex: Vec3| transform.points.transform_point3(vertex.as_dvec3()).as_vec3());
        [moved(a), moved(b), moved(c)]
    }

    pub fn colors(&self) -> Option<&'a Attribute<Vec3>> {
        self.mesh.colors.as_ref().filter(|_| self.material.is_none())
    }

    pub fn alphas(&self) -> Option<&'a Attribute<f32>> {
        self.mesh.alphas.as_ref().filter(|_| self.material.is_none())
    }
}

impl Triangle<'_> {
    pub fn origin(&self) -> Origin {
        let is_reversed = (self.order[0] + 1) % 3 != self.order[1];
        Origin((self.index as u32) << 3 | u32::from(is_reversed) << 2 | self.order[0] as u32)
    }

    /// Its vertices, if its mesh had these `positions`. Its part must not be baked.
    pub fn posed(&self, positions: &[Vec3]) -> [Vec3; 3] {
        self.order.map(|corner| positions[self.part.mesh.triangles[self.index][corner] as usize])
    }

    pub fn material(&self) -> u32 {
        let own = self.part.mesh.triangle_materials.get(self.index).unwrap_or(&0);
        self.part.material.unwrap_or(self.part.first_material + own)
    }

    /// As in a mesh.
    pub fn diagonals(&self) -> u32 {
        let own = u32::from(self.part.mesh.diagonals.get(self.index).copied().unwrap_or(0));
        (0..3).map(|corner| (own >> self.order[corner] & 1) << corner).sum()
    }

    pub fn values<T: Copy>(&self, attribute: Option<&Attribute<T>>) -> [Option<T>; 3] {
        let values =
            attribute.map_or([None; 3], |attribute| self.part.mesh.corner_values(attribute, self.index));
        self.order.map(|corner| values[corner])
    }

    pub fn uvs(&self, attribute: Option<&Attribute<Vec2>>) -> [Vec2; 3] {
        self.values(attribute).map(|uv| uv.filter(|uv| uv.is_finite()).unwrap_or_default())
    }

    pub fn normals(&self) -> [Option<Vec3>; 3] {
        let normals = self.values(self.part.mesh.normals.as_ref());
        let Some(transform) = &self.part.transform else { return normals };
        normals.map(|normal| Some(transform.normals * normal?))
    }

    /// The mesh's, or else the direction in which u rises over this triangle. Zero if it does not.
    pub fn tangents(&self) -> [Vec4; 3] {
        if let [Some(a), Some(b), Some(c)] = self.values(self.part.mesh.tangents.as_ref()) {
            let Some(transform) = &self.part.transform else { return [a, b, c] };
            let sign = if transform.mirrors { -1.0 } else { 1.0 };
            return [a, b, c]
                .map(|tangent| (transform.tangents * tangent.truncate()).extend(tangent.w * sign));
        }
        let ([p0, p1, p2], [t0, t1, t2]) = (self.vertices, self.uvs(self.part.mesh.uvs.as_ref()));
        let area = (t1 - t0).perp_dot(t2 - t0);
        let tangent = ((p1 - p0) * (t2 - t0).y - (p2 - p0) * (t1 - t0).y) * area.signum();
        [if area == 0.0 { Vec4::ZERO } else { tangent.extend(area.signum()) }; 3]
    }
}
