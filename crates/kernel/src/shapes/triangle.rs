//! The watertight test of Woop, Benthin and Wald (2013).
//!
//! The same code tests a packet against one triangle and one ray against the triangles of a leaf.
//! It departs from the paper twice. An edge function that rounds to zero counts as inside, in place of a
//! second try in `f64`: the sign of an unfused difference of products is right or zero, so there is still
//! no gap. And the distance comes from the triangle's plane, whose error the surface code can bound tightly.

use crate::layout::{LEAF_SIZE, TriangleBlock};
use crate::ray::Ray;
use crate::simd::{Float, Lanes, Mask, Vector};

/// The back of a triangle counts as this much further away, so that a front which coincides with it wins.
pub const BACK_FACE_STRETCH: f32 = 1.0 + 1.0 / (1 << 16) as f32;

/// Rays with their axes turned so that the last is the one along which they move fastest.
#[derive(Clone, Copy)]
pub struct ShearedRay<L: Lanes> {
    pub axes: [usize; 3],
    pub origin: Vector<L>,
    pub direction: Vector<L>,
    /// −dx/dz, −dy/dz and 1/dz.
    pub shear: Vector<L>,
}

/// Where the lines of rays pass a triangle.
pub struct Passing<L: Lanes> {
    pub inside: Mask<L>,
    /// The weights of the second and third vertices before division, then the sum of all three.
    pub weights: [Float<L>; 3],
}

/// Where rays cross a triangle.
pub struct Crossing<L: Lanes> {
    pub found: Mask<L>,
    /// Along the ray.
    pub t: Float<L>,
    weights: [Float<L>; 3],
}

impl<L: Lanes> Crossing<L> {
    #[inline(always)]
    pub fn barycentrics(&self) -> [Float<L>; 2] {
        [self.weights[0] / self.weights[2], self.weights[1] / self.weights[2]]
    }
}

impl<L: Lanes> ShearedRay<L> {
    /// `main_axis` must be the largest component of every direction that counts.
    #[inline(always)]
    pub fn new(ray: &Ray<L>, main_axis: usize) -> Self {
        let axes = [[1, 2, 0], [2, 0, 1], [0, 1, 2]][main_axis];
        Self::turned(axes, turn(ray.origin, axes), turn(ray.direction, axes))
    }

    #[inline(always)]
    pub fn turned(axes: [usize; 3], origin: Vector<L>, direction: Vector<L>) -> Self {
        let slowness = direction.z.recip();
        let shear = Vector::new(-direction.x * slowness, -direction.y * slowness, slowness);
        Self { axes, origin, direction, shear }
    }

    /// Every lane against triangle `index` of `block`.
    #[inline(always)]
    pub fn intersect_one(&self, block: &TriangleBlock, index: usize) -> Option<Crossing<L>> {
        let lanes = self.origin.lanes();
        self.intersect(self.vertices(
            block,
            #[inline(always)]
            |row| Float::splat(lanes, row[index % LEAF_SIZE]),
        ))
    }

    /// Lane `i` against triangle `first + i` of `block`.
    #[inline(always)]
    pub fn intersect_each(&self, block: &TriangleBlock, first: usize) -> Option<Crossing<L>> {
        let lanes = self.origin.lanes();
        self.intersect(self.vertices(
            block,
            #[inline(always)]
            |row| Float::load(lanes, &row[first..]),
        ))
    }

    #[inline(always)]
    fn vertices(
        &self,
        block: &TriangleBlock,
        load: impl Fn(&[f32; LEAF_SIZE]) -> Float<L>,
    ) -> [Vector<L>; 3] {
        let ([a, b, c], [x, y, z]) = (&block.vertices, self.axes);
        [
            Vector::new(load(&a[x]), load(&a[y]), load(&a[z])),
            Vector::new(load(&b[x]), load(&b[y]), load(&b[z])),
            Vector::new(load(&c[x]), load(&c[y]), load(&c[z])),
        ]
    }

    /// The vertex as seen along the ray, and its depth on the main axis.
    #[inline(always)]
    fn project(&self, vertex: Vector<L>) -> Vector<L> {
        let Vector { x, y, z } = vertex - self.origin;
        Vector::new(self.shear.x.mul_add(z, x), self.shear.y.mul_add(z, y), z)
    }

    #[inline(always)]
    pub fn intersect(&self, vertices: [Vector<L>; 3]) -> Option<Crossing<L>> {
        let Passing { inside, weights } = self.pass(vertices);
        if !inside.any() {
            return None;
        }
        let t = self.distance(vertices);
        Some(Crossing { found: inside & t.gt(0.0), t, weights })
    }

    #[inline(always)]
    pub fn pass(&self, [v0, v1, v2]: [Vector<L>; 3]) -> Passing<L> {
        let (a, b, c) = (self.project(v0), self.project(v1), self.project(v2));
        // Never fuse these: two triangles must get exactly opposite values for the edge that they share.
        let (w0, w1, w2) = (c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x);
        let sum = w0 + w1 + w2;
        let inside = (w0.min(w1).min(w2).ge(0.0) | w0.max(w1).max(w2).le(0.0)) & sum.abs().gt(0.0);
        Passing { inside, weights: [w1, w2, sum] }
    }

    /// For the lanes that pass inside. It is not above 0 where the triangle is behind.
    #[inline(always)]
    pub fn distance(&self, [v0, v1, v2]: [Vector<L>; 3]) -> Float<L> {
        let normal = (v1 - v0).cross(v2 - v0);
        let side = normal.dot(self.direction);
        let to_plane = normal.dot(v0 - self.origin) / side;
        // Seen edge-on, the plane gives noise or NaN; the depths of the vertices still bracket the hit.
        let Vector { x: t0, y: t1, z: t2 } =
            (Vector::new(v0.z, v1.z, v2.z) - Vector::grey(self.origin.z)) * self.shear.z;
        let nearest = t0.min(t1).min(t2);
        let distance = to_plane.gt(nearest).select(to_plane, nearest).min(t0.max(t1).max(t2));
        distance * side.gt(0.0).select(BACK_FACE_STRETCH, 1.0)
    }
}

#[inline(always)]
fn turn<L: Lanes>(vector: Vector<L>, axes: [usize; 3]) -> Vector<L> {
    let components = [vector.x, vector.y, vector.z];
    Vector::new(components[axes[0]], components[axes[1]], components[axes[2]])
}

/// The lanes that move fastest along x, and those that do along y.
#[inline(always)]
pub fn main_axes<L: Lanes>(direction: Vector<L>) -> [Mask<L>; 2] {
    let speed = direction.abs();
    let x_is_main = speed.x.ge(speed.y.max(speed.z));
    [x_is_main, speed.y.ge(speed.z) & !x_is_main]
}

/// With each lane's own main axis last.
#[inline(always)]
pub fn turn_each<L: Lanes>(vector: Vector<L>, [x_is_main, y_is_main]: [Mask<L>; 2]) -> Vector<L> {
    let Vector { x, y, z } = vector;
    Vector::new(y, z, x).where_else(x_is_main, Vector::new(z, x, y).where_else(y_is_main, vector))
}
