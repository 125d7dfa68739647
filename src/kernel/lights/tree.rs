//! Picks an emitter for a point, with a chance that follows a bound on its light.

use crate::bvh::{Child, WIDTH};
use crate::kernel::sampler;
use crate::math::NONE;
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather, gather_whole};
use crate::world::World;
use crate::world::layout::{LightNode, cluster};

/// However outshone the emitters are, one is picked at least once in this many times. The sky may be blocked.
pub const RAREST_PICK: f32 = 8.0;

/// A point that is lit from the side of `normal`, or from all sides if that is zero.
#[derive(Clone, Copy)]
pub struct Receiver<V> {
    pub position: V,
    pub normal: V,
}

pub struct Pick<L: Lanes> {
    pub emitter: Uint<L>,
    pub chance: Float<L>,
    /// What is left of the number that made the choice.
    pub leftover: Float<L>,
    pub found: Mask<L>,
}

/// `row` gives the rows of a cluster for each lane. The result is zero only if no light can arrive.
#[inline(always)]
fn importance<L: Lanes>(receiver: &Receiver<Vector<L>>, row: impl Fn(usize) -> Float<L>) -> Float<L> {
    let Receiver { position, normal } = *receiver;
    let center = Vector::new(row(cluster::CENTER), row(cluster::CENTER + 1), row(cluster::CENTER + 2));
    let half_size =
        Vector::new(row(cluster::HALF_SIZE), row(cluster::HALF_SIZE + 1), row(cluster::HALF_SIZE + 2));
    let axis = Vector::new(row(cluster::AXIS), row(cluster::AXIS + 1), row(cluster::AXIS + 2));
    let outwards = position - center;
    let squared = (outwards.dot(outwards) + row(cluster::SOFTENING)).max(1e-30);
    let falloff = squared.recip();
    let nearness = squared.sqrt() * falloff;
    let emitted = (axis.dot(outwards) + row(cluster::SLACK)).mul_add(nearness, row(cluster::SPREAD));
    let height = normal.abs().dot(half_size) - normal.dot(outwards);
    let received = height.mul_add(nearness, normal.dot(normal).lt(0.5).select(1.0, 0.0));
    row(cluster::POWER) * falloff * emitted.saturate() * received.saturate()
}

/// Of each child, for one point.
#[inline(always)]
fn importances<L: Lanes>(lanes: L, node: &LightNode, receiver: Receiver<[f32; 3]>) -> [f32; WIDTH] {
    let receiver = Receiver {
        position: Vector::splat(lanes, receiver.position),
        normal: Vector::splat(lanes, receiver.normal),
    };
    let mut all = [0.0; WIDTH];
    for part in 0..WIDTH / L::WIDTH {
        let first = part * L::WIDTH;
        importance(
            &receiver,
            #[inline(always)]
            |row| Float::load(lanes, &node.clusters[row][first..]),
        )
        .store(&mut all[first..]);
    }
    all
}

/// The tree must not be empty. `lone` gives the same receivers one by one.
#[inline(always)]
pub fn pick<L: Lanes>(
    world: &World,
    receiver: &Receiver<Vector<L>>,
    lone: impl Fn(usize) -> Receiver<[f32; 3]>,
    number: Float<L>,
    active: Mask<L>,
) -> Pick<L> {
    let (lanes, nodes, root) = (number.lanes(), &world.lights.nodes[..], &world.lights.nodes[0]);
    let mut pick =
        Pick { emitter: Uint::splat(lanes, 0), chance: number.like(1.0), leftover: number, found: active };
    // All lanes share the root. Below it, each weighs its own node's children in one register.
    let (mut weights, count) = ([number.like(0.0); WIDTH], (root.child_count as usize).min(WIDTH));
    for (slot, weight) in weights[..count].iter_mut().enumerate() {
        *weight = importance(
            receiver,
            #[inline(always)]
            |row| Float::splat(lanes, root.clusters[row][slot]),
        );
    }
    pick.descend(nodes, &weights[..count], world.sky.glare, active);
    loop {
        let inside = pick.found & !pick.emitter.signed_lt(0);
        if !inside.any() {
            pick.emitter = pick.emitter & !Child::leaf(0).0;
            return pick;
        }
        let at = pick.emitter.to_array();
        let weights = gather_whole(
            lanes,
            inside.bits(),
            #[inline(always)]
            |lane| importances(lanes.oct(), &nodes[at[lane] as usize], lone(lane)),
        );
        pick.descend(nodes, &weights, 0.0, inside);
    }
}

impl<L: Lanes> Pick<L> {
    /// In the lanes of `mask`, `emitter` is a node whose children have `weights`. It becomes one of them, or by
    /// chance none if they sum to less than `glare`.
    #[inline(always)]
    fn descend(&mut self, nodes: &[LightNode], weights: &[Float<L>], glare: f32, mask: Mask<L>) {
        let (lanes, zero) = (self.chance.lanes(), self.chance.like(0.0));
        let mut total = zero;
        for &weight in weights {
            total = total + weight;
        }
        let whole = total.max((total * RAREST_PICK).min(glare));
        let target = self.leftover * whole;
        let (mut sum, mut start, mut own, mut slots) = (zero, zero, zero, Uint::splat(lanes, 0));
        for (&weight, slot) in weights.iter().zip(0..) {
            let reached = target.ge(sum) & weight.gt(0.0);
            (start, own, slots) =
                (reached.select(sum, start), reached.select(weight, own), reached.select_uint(slot, slots));
            sum = sum + weight;
        }
        let (parents, slots) = (self.emitter.to_array(), slots.to_array());
        let [child] = gather(
            lanes,
            mask.bits(),
            #[inline(always)]
            |lane| [f32::from_bits(nodes[parents[lane] as usize].children[slots[lane] as usize % WIDTH].0)],
        );
        *self = Self {
            emitter: mask.select_uint(child.to_bits(), self.emitter),
            chance: mask.select(self.chance * (own / whole), self.chance),
            leftover: mask.select(sampler::stretch(target, start, own), self.leftover),
            found: self.found & ((own.gt(0.0) & target.le(total)) | !mask),
        };
    }
}

/// That [`pick`] gives `emitter`.
#[inline(always)]
pub fn chance<L: Lanes>(lanes: L, world: &World, emitter: usize, receiver: Receiver<[f32; 3]>) -> f32 {
    let (lights, mut place, mut chance) = (&world.lights, world.lights.emitters[emitter].parent, 1.0);
    while place != NONE {
        let node = &lights.nodes[place as usize / WIDTH];
        let weights = importances(lanes.oct(), node, receiver);
        let (total, glare) =
            (weights.iter().sum::<f32>(), if node.parent == NONE { world.sky.glare } else { 0.0 });
        chance *= weights[place as usize % WIDTH]
            / total.max((total * RAREST_PICK).min(glare)).max(f32::MIN_POSITIVE);
        place = node.parent;
    }
    chance
}
