//! Groups emitters under a tree, whose nodes bound the light that each child can send to a point (Conty and
//! Kulla 2018). It departs from the paper in having eight children, and linear bounds in place of cones.

use bytemuck::Zeroable;
use glam::{DAffine3, DMat3, DVec3, Vec3A};
use louver_kernel::layout::{Emitter, LightBounds, LightNode, emitter, light};
use louver_kernel::math::{NONE, ROUNDING_BOUND};

use crate::bvh::{Aabb, Bvh, Child, Primitive, WIDTH};

/// Also tells each emitter its parent.
pub fn build(emitters: &mut [Emitter], mut leaves: Vec<Cluster>, total: f64) -> Vec<LightNode> {
    if emitters.is_empty() {
        return Vec::new();
    }
    leaves.iter_mut().for_each(|leaf| leaf.power = ((f64::from(leaf.power) / total) as f32).max(1e-20));
    let mut primitives: Vec<_> =
        leaves.iter().zip(0..).map(|(leaf, id)| Primitive::new(leaf.bounds, id)).collect();
    let tree = Bvh::build(&mut primitives, 1);

    let mut nodes = vec![LightNode { parent: NONE, ..Zeroable::zeroed() }; tree.nodes.len()];
    let mut summaries = vec![None; nodes.len()];
    // Children come after their parents.
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let node = node.relocated(0, |leaf| tree.leaves[leaf as usize][0]);
        let mut clusters = Vec::new();
        for (slot, child) in
            node.children.into_iter().enumerate().filter(|&(_, child)| child != Child::UNUSED)
        {
            let (at, parent) = (child.index() as usize, (index * WIDTH + slot) as u32);
            let cluster = if child.is_leaf() { Some(leaves[at]) } else { summaries[at] };
            let cluster = cluster.expect("a child is summed up before its parent");
            *(if child.is_leaf() { &mut emitters[at].parent } else { &mut nodes[at].parent }) = parent;
            nodes[index]
                .bounds
                .iter_mut()
                .zip(cluster.record().words())
                .for_each(|(row, value)| row[slot] = value);
            clusters.push(cluster);
        }
        (nodes[index].children, nodes[index].child_count) = (node.children, clusters.len() as u32);
        summaries[index] = Some(Cluster::around(&clusters));
    }
    nodes
}

#[derive(Clone, Copy)]
pub struct Cluster {
    pub bounds: Aabb,
    /// The sum of the peak intensities.
    pub power: f32,
    /// Every emitter's normal is within `spread` of `axis`.
    axis: Vec3A,
    spread: f32,
    slack: f32,
    /// The mean of the emitters' places, by power, and their mean squared distance from it.
    mean: Vec3A,
    variance: f32,
    /// `axis` and `spread` are those of a spot's cone, which has no normal.
    is_point: bool,
}

impl Cluster {
    pub fn of(emitter: &Emitter, power: f32) -> Self {
        let (corner, [a, b]) = (Vec3A::from(emitter.corner), emitter.edges.map(Vec3A::from));
        let is = |flag: u32| emitter.flags & flag != 0;
        let bounds = match () {
            () if is(light::POINT) => Aabb::around([corner]),
            () if is(emitter::SPHERE) => Aabb::around([corner - emitter.size, corner + emitter.size]),
            () if is(emitter::PARALLELOGRAM) => {
                Aabb::around([corner, corner + a, corner + b, corner + a + b])
            }
            () => Aabb::around([corner, corner + a, corner + b]),
        };
        let mean = (bounds.min + bounds.max) / 2.0;
        let (axis, spread) = match () {
            () if is(light::POINT) => (a, b.x),
            () if is(emitter::SPHERE | emitter::DOUBLE_SIDED) => (Vec3A::ZERO, 1.0),
            () => (a.as_dvec3().cross(b.as_dvec3()).normalize().as_vec3a(), 0.0),
        };
        let (slack, variance) = (axis.dot(mean - corner), bounds.size().length_squared() / 12.0);
        Self { bounds, power, axis, spread, slack, mean, variance, is_point: is(light::POINT) }
    }

    pub fn around(parts: &[Self]) -> Self {
        let bounds = parts.iter().fold(Aabb::EMPTY, |all, part| all.union(part.bounds));
        let power: f32 = parts.iter().map(|part| part.power).sum();
        let mean: Vec3A = parts.iter().map(|part| part.mean * (part.power / power)).sum();
        let variances = parts
            .iter()
            .map(|part| (part.variance + part.mean.distance_squared(mean)) * (part.power / power));
        let normals = Aabb::around(parts.iter().map(|part| part.axis));
        let axis = (normals.min + normals.max) / 2.0;
        let spread = parts.iter().map(|part| part.axis.distance(axis) + part.spread).fold(0.0, f32::max);
        let faces_everywhere = spread >= 1.0 || parts.iter().any(|part| part.is_point);
        let (axis, spread) = if faces_everywhere { (Vec3A::ZERO, 1.0) } else { (axis, spread) };
        let half_size = bounds.size() / 2.0;
        let slack = axis.abs().dot(half_size) + spread * half_size.length();
        Self { bounds, power, axis, spread, slack, mean, variance: variances.sum(), is_point: false }
    }

    /// Of surfaces, for an instance of them whose power is `gain` times as great.
    pub fn placed(&self, transform: DAffine3, gain: f32, is_double_sided: bool) -> Self {
        let (linear, place) =
            (transform.matrix3, |point: Vec3A| transform.transform_point3(point.as_dvec3()).as_vec3a());
        let bounds = Aabb::around(self.bounds.widen().corners().map(|corner| place(corner.as_vec3a())));
        // A bound on the most that a matrix stretches, which is exact for a rotation with an even scale.
        let stretch = |matrix: DMat3| ((matrix.transpose() * matrix).abs() * DVec3::ONE).max_element().sqrt();
        let (to_normals, own) = (linear.inverse().transpose(), self.axis.as_dvec3());
        let (turned, unevenness) = (to_normals * own, stretch(linear) * stretch(to_normals));
        let axis = (turned.normalize_or_zero() * own.length()).as_vec3a();
        let spread = self.spread * (2.0 * unevenness - 1.0) as f32;
        let (axis, spread) =
            if spread < 1.0 && !is_double_sided { (axis, spread) } else { (Vec3A::ZERO, 1.0) };
        let half_size = bounds.size() / 2.0;
        Self {
            bounds,
            power: self.power * gain,
            axis,
            spread,
            slack: axis.abs().dot(half_size) + spread * half_size.length(),
            mean: place(self.mean),
            variance: self.variance * stretch(linear).powi(2) as f32,
            is_point: false,
        }
    }

    fn record(&self) -> LightBounds {
        let (center, half_size) = ((self.bounds.min + self.bounds.max) / 2.0, self.bounds.size() / 2.0);
        let rounding = center.abs().max_element() * ROUNDING_BOUND;
        LightBounds {
            center: center.into(),
            half_size: half_size.into(),
            axis: self.axis.into(),
            slack: self.slack,
            spread: self.spread,
            power: self.power,
            softening: self.variance + self.mean.distance_squared(center) + rounding * rounding,
        }
    }
}
