//! Picks one of the photons around a point, by its share of their light (Jensen 1996).
//!
//! Each photon has a radius of its own, and spreads its power over that by Epanechnikov's kernel. The one that is
//! picked stands for them all, as a light sample that needs no shadow ray.

use super::LightSample;
use crate::data::KernelData;
use crate::in_lanes;
use crate::layout::{
    Child, Field, MAX_DEPTH, PHOTON_NODE_ROWS, Photon, PhotonRow, WIDTH, photon_leaf, record,
};
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather};

record! {
    pub struct PickedPhoton, PickedPhotonLanes {
        pub photon: Photon,
        pub position: [f32; 3],
        /// Of all photons at the point; 0 if there are none.
        pub weight: f32,
    }
}

/// A point that gathers photons.
pub struct Receiver<L: Lanes> {
    pub position: Vector<L>,
    pub geometric_normal: Vector<L>,
    /// The rounding of `position`, along the normal.
    pub error: Float<L>,
    /// The lanes that are lit from behind too.
    pub transmits: Mask<L>,
    /// Those that are collisions in a medium.
    pub is_volume: Mask<L>,
    /// The most times that a photon may have scattered.
    pub depth_left: Uint<L>,
}

/// Also returns the roughest tier on each photon's way.
#[inline(always)]
pub fn sample<L: Lanes>(
    data: &KernelData,
    receiver: &Receiver<L>,
    roots: Uint<L>,
    [u, v]: [Float<L>; 2],
    active: Mask<L>,
) -> (LightSample<L>, Uint<L>) {
    let (lanes, Vector { x, y, z }) = (u.lanes(), receiver.position);
    let (roots, xs, ys, zs) = (roots.to_array(), x.to_array(), y.to_array(), z.to_array());
    let (us, vs) = (u.to_array(), v.to_array());
    let PickedPhotonLanes { photon, position, weight } = PickedPhoton::read(&gather(
        lanes,
        active.bits(),
        #[inline(always)]
        |lane| {
            pick(lanes.oct(), data, roots[lane], [xs[lane], ys[lane], zs[lane]], [us[lane], vs[lane]]).words()
        },
    ));
    // A point behind the surface where a photon landed may be on the other side of a wall.
    let offset = receiver.position - position;
    let is_in_front =
        offset.dot(offset).sqrt().mul_add(0.25, offset.dot(photon.normal)).ge(receiver.error * -2.0);
    let (own_cosine, cosine) = (photon.normal.dot(photon.wi), receiver.geometric_normal.dot(photon.wi));
    let counts = (is_in_front | receiver.is_volume)
        & (receiver.transmits | cosine.gt(0.0))
        & photon.history.signed_lt((receiver.depth_left + 1) * Photon::DEPTH);
    // Counting light across the beam leaves no dark seam in corners. But a photon that grazed one wall stands for a
    // wide beam, and would be a firefly on the next.
    let slant = own_cosine.max(Photon::LEAST_COSINE) / own_cosine.max(cosine.abs() * 0.3).max(1e-3);
    let sample = LightSample {
        wi: photon.wi,
        weight: (photon.color * (weight * slant)).only(active & counts),
        pdf: u.like(0.0),
        casts_shadows: Mask::splat(lanes, false),
    };
    (sample, photon.history & (Photon::DEPTH - 1))
}

/// Each slot of the leaves has a reservoir of its own (Chao 1982), so any width of lanes gives the same bits.
struct Reservoirs {
    totals: PhotonRow,
    /// What is left of the number that makes each choice.
    us: PhotonRow,
    leaves: [u32; WIDTH],
}

/// `lanes` may be at most `WIDTH` wide.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn pick<L: Lanes>(
    lanes: L,
    data: &KernelData,
    root: u32,
    point: [f32; 3],
    [u, v]: [f32; 2],
) -> PickedPhoton {
    in_lanes!(lanes, {
        let point = Vector::splat(lanes, point);
        let mut reservoirs = Reservoirs { totals: [0.0; WIDTH], us: [u; WIDTH], leaves: [0; WIDTH] };
        // Each entry is a node, over a bit for each child that is still to be visited.
        let (mut stack, mut height) = ([0; MAX_DEPTH + 2], 0);
        let mut pending = visit(data, root, point);
        loop {
            if pending & 0xff == 0 {
                if height == 0 {
                    return reservoirs.pick(data, v);
                }
                height -= 1;
                pending = stack[height];
            }
            let children = data.photon_nodes.at((pending >> 8) * PHOTON_NODE_ROWS + PHOTON_NODE_ROWS - 1);
            let child = Child(children[pending.trailing_zeros() as usize % WIDTH].to_bits());
            pending &= pending - 1;
            if child.is_leaf() {
                reservoirs.offer(data, child.index(), point);
            } else {
                stack[height] = pending;
                height += usize::from(pending & 0xff != 0);
                pending = visit(data, child.0, point);
            }
        }
    })
}

/// `node`, over a bit for each of its children that holds `point`.
#[inline(always)]
fn visit<L: Lanes>(data: &KernelData, node: u32, point: Vector<L>) -> u32 {
    let (lanes, planes) = (point.lanes(), data.photon_nodes.slice(node * PHOTON_NODE_ROWS, PHOTON_NODE_ROWS));
    let mut entry = node << 8;
    for part in 0..WIDTH / L::WIDTH {
        let (first, mut holds) = (part * L::WIDTH, Mask::splat(lanes, true));
        for (coordinate, row) in [(point.x, 0), (point.y, 2), (point.z, 4)] {
            holds = holds
                & coordinate.ge(Float::load(lanes, &planes.at(row)[first..]))
                & coordinate.le(Float::load(lanes, &planes.at(row + 1)[first..]));
        }
        entry |= holds.bits() << first;
    }
    entry
}

impl Reservoirs {
    #[inline(always)]
    fn offer<L: Lanes>(&mut self, data: &KernelData, leaf: u32, point: Vector<L>) {
        let (lanes, rows) =
            (point.lanes(), data.photon_leaves.slice(leaf * photon_leaf::ROWS, photon_leaf::ROWS));
        for part in 0..WIDTH / L::WIDTH {
            let first = part * L::WIDTH;
            let mut words = [point.x; photon_leaf::INDEX as usize];
            for (word, row) in words.iter_mut().zip(0..) {
                *word = Float::load(lanes, &rows.at(row)[first..]);
            }
            let offset = Vector::at(&words, photon_leaf::POSITION as usize) - point;
            let kernel =
                (offset.dot(offset) * words[photon_leaf::INVERSE_RADIUS_SQUARED as usize]).complement();
            let weight = kernel.max(0.0) * words[photon_leaf::WEIGHT as usize];

            let (before, u) =
                (Float::load(lanes, &self.totals[first..]), Float::load(lanes, &self.us[first..]));
            let total = before + weight;
            let target = u * total;
            let takes = weight.gt(0.0) & target.ge(before);
            let rest = takes.select(target - before, target) / takes.select(weight, before);
            total.store(&mut self.totals[first..]);
            weight.gt(0.0).select(rest, u).store(&mut self.us[first..]);
            let leaves = takes.select_uint(leaf, Uint::load(lanes, &self.leaves[first..]));
            leaves.as_float().store(bytemuck::cast_slice_mut(&mut self.leaves[first..]));
        }
    }

    #[inline(always)]
    fn pick(&self, data: &KernelData, v: f32) -> PickedPhoton {
        let weight: f32 = self.totals.iter().sum();
        if weight == 0.0 {
            return bytemuck::Zeroable::zeroed();
        }
        let (mut sum, mut slot, mut leaf) = (0.0, 0, 0);
        for index in 0..WIDTH {
            let is_reached = (v * weight >= sum) & (self.totals[index] > 0.0);
            (slot, leaf) =
                core::hint::select_unpredictable(is_reached, (index, self.leaves[index]), (slot, leaf));
            sum += self.totals[index];
        }
        let word = |row: u32| data.photon_leaves.at(leaf * photon_leaf::ROWS + row)[slot % WIDTH];
        PickedPhoton {
            photon: *data.photons.at(word(photon_leaf::INDEX).to_bits()),
            position: [0, 1, 2].map(|axis| word(photon_leaf::POSITION + axis)),
            weight,
        }
    }
}
