//! Picks an emitter for a point, with a pmf that follows a bound on its light.

use super::LightSampleContext;
use crate::data::KernelData;
use crate::layout::{Child, Field, LightBounds, LightBoundsLanes, WIDTH};
use crate::math::NONE;
use crate::ray::Ray;
use crate::sampler;
use crate::simd::{Float, Keys, Lanes, Mask, Scalar, Uint, Vector, gather, gather_whole, splat_each};

/// However outshone the emitters are, one is picked at least once in this many times. The environment may be blocked.
const RAREST_PICK: f32 = 8.0;

pub struct SampledLight<L: Lanes> {
    pub emitter: Uint<L>,
    pub pmf: Float<L>,
    /// What is left of the number that made the choice.
    pub u: Float<L>,
    pub found: Mask<L>,
    /// The child of the root that it is under.
    pub branch: Uint<L>,
}

/// A byte for each child of the root, by which its importance is multiplied. The bounds know nothing of shadows, and
/// these have been learned from them.
#[derive(Clone, Copy)]
pub struct RootWeights<L: Lanes>(pub [Uint<L>; 2]);

impl<L: Lanes> RootWeights<L> {
    #[inline(always)]
    fn of(self, slot: usize) -> Float<L> {
        let word = if slot < 4 { self.0[0] } else { self.0[1] };
        (word >> (8 * (slot as u32 % 4)) & 255).signed_to_float() * (1.0 / 255.0)
    }
}

/// It is zero only if no light can arrive.
#[inline(always)]
fn importance<L: Lanes>(context: &LightSampleContext<Vector<L>>, bounds: &LightBoundsLanes<L>) -> Float<L> {
    let LightSampleContext { position, normal } = *context;
    let outwards = position - bounds.center;
    let squared = (outwards.dot(outwards) + bounds.softening).max(1e-30);
    let falloff = squared.recip();
    let nearness = squared.sqrt() * falloff;
    let emitted = (bounds.axis.dot(outwards) + bounds.slack).mul_add(nearness, bounds.spread);
    let height = normal.abs().dot(bounds.half_size) - normal.dot(outwards);
    let received = height.mul_add(nearness, normal.dot(normal).lt(0.5).select(1.0, 0.0));
    bounds.power * falloff * emitted.saturate() * received.saturate()
}

/// Of each child, for one point.
#[inline(always)]
fn importances<L: Lanes>(
    lanes: L,
    data: &KernelData,
    node: u32,
    context: LightSampleContext<[f32; 3]>,
) -> [f32; WIDTH] {
    let context = LightSampleContext {
        position: Vector::splat(lanes, context.position),
        normal: Vector::splat(lanes, context.normal),
    };
    let mut all = [0.0; WIDTH];
    let count =
        if L::WIDTH == 1 { (data.light_child(node, 0).child_count as usize).min(WIDTH) } else { WIDTH };
    for part in 0..count / L::WIDTH {
        let first = part * L::WIDTH;
        importance(&context, &data.light_bounds(lanes, node, first)).store(&mut all[first..]);
    }
    all
}

/// The tree must not be empty. `single` gives the same contexts one by one.
#[inline(always)]
pub fn sample<L: Lanes>(
    data: &KernelData,
    context: &LightSampleContext<Vector<L>>,
    single: impl Fn(usize) -> LightSampleContext<[f32; 3]>,
    root_weights: Option<RootWeights<L>>,
    u: Float<L>,
    active: Mask<L>,
) -> SampledLight<L> {
    let lanes = u.lanes();
    let root = Uint::splat(lanes, 0);
    let mut light = SampledLight { emitter: root, pmf: u.like(1.0), u, found: active, branch: root };
    let mut glare = data.environment.glare;
    // All lanes share the root. Below it, each weighs its own node's children in one register.
    if L::WIDTH > 1 {
        let mut weights = [u.like(0.0); WIDTH];
        let weights = &mut weights[..(data.light_child(0, 0).child_count as usize).min(WIDTH)];
        for (slot, weight) in weights.iter_mut().enumerate() {
            let bounds = LightBounds::read(&splat_each(lanes, data.light_child(0, slot).bounds.words()));
            *weight = importance(context, &bounds);
            if let Some(root_weights) = root_weights {
                *weight = *weight * root_weights.of(slot);
            }
        }
        light.branch = light.descend(data, weights, core::mem::take(&mut glare), active);
    }
    loop {
        let inside = light.found & !light.emitter.signed_lt(0);
        if !inside.any() {
            light.emitter = light.emitter & !Child::leaf(0).0;
            return light;
        }
        let nodes = light.emitter.to_array();
        let mut weights = gather_whole(
            lanes,
            inside.bits(),
            #[inline(always)]
            |lane| importances(lanes.oct(), data, nodes[lane], single(lane)),
        );
        let is_root = L::WIDTH == 1 && nodes[0] == 0;
        if let Some(root_weights) = root_weights.filter(|_| is_root) {
            for (slot, weight) in weights.iter_mut().enumerate() {
                *weight = *weight * root_weights.of(slot);
            }
        }
        let slots = light.descend(data, &weights, core::mem::take(&mut glare), inside);
        if is_root {
            light.branch = slots;
        }
    }
}

/// For all of `ray` up to `length`. Which way an emitter faces does not count, so none has a pmf of 0.
#[inline(always)]
pub fn sample_along<L: Lanes>(
    data: &KernelData,
    ray: &Ray<L>,
    length: Float<L>,
    u: Float<L>,
    active: Mask<L>,
) -> SampledLight<L> {
    let (lanes, root) = (u.lanes(), Uint::splat(u.lanes(), 0));
    let mut light = SampledLight { emitter: root, pmf: u.like(1.0), u, found: active, branch: root };
    loop {
        let inside = light.found & !light.emitter.signed_lt(0);
        if !inside.any() {
            light.emitter = light.emitter & !Child::leaf(0).0;
            return light;
        }
        let (nodes, mut weights) = (light.emitter.to_array(), [u.like(0.0); WIDTH]);
        let keys = Keys::new(lanes, &nodes, inside);
        for (slot, weight) in weights.iter_mut().enumerate() {
            let [x, y, z, softening, power] = keys.fetch(
                lanes,
                &nodes,
                #[inline(always)]
                |node| {
                    let LightBounds { center: [x, y, z], softening, power, .. } =
                        data.light_child(node, slot).bounds;
                    [x, y, z, softening, power]
                },
            );
            let towards = Vector::new(x, y, z) - ray.origin;
            let apart = ray.direction.scale_add(-towards.dot(ray.direction).max(0.0).min(length), towards);
            let distance = (apart.dot(apart) + softening).max(1e-24).sqrt();
            *weight = (power / (distance * distance.mul_add(3.0, length))).only(power.gt(0.0));
        }
        light.descend(data, &weights, 0.0, inside);
    }
}

impl<L: Lanes> SampledLight<L> {
    /// In the lanes of `mask`, `emitter` is a node whose children have `weights`. It becomes one of them, or by
    /// chance none if they sum to less than `glare`. Returns its slot.
    #[inline(always)]
    fn descend(&mut self, data: &KernelData, weights: &[Float<L>], glare: f32, mask: Mask<L>) -> Uint<L> {
        let (lanes, zero) = (self.pmf.lanes(), self.pmf.like(0.0));
        let mut total = zero;
        for &weight in weights {
            total = total + weight;
        }
        let whole = total.max((total * RAREST_PICK).min(glare));
        let target = self.u * whole;
        let (mut sum, mut start, mut own, mut slots) = (zero, zero, zero, Uint::splat(lanes, 0));
        for (&weight, slot) in weights.iter().zip(0..) {
            let reached = target.ge(sum) & weight.gt(0.0);
            start = reached.select(sum, start);
            own = reached.select(weight, own);
            slots = reached.select_uint(slot, slots);
            sum = sum + weight;
        }
        let (parents, each_slot) = (self.emitter.to_array(), slots.to_array());
        let [child] = gather(
            lanes,
            mask.bits(),
            #[inline(always)]
            |lane| [f32::from_bits(data.light_child(parents[lane], each_slot[lane] as usize).child.0)],
        );
        *self = Self {
            emitter: mask.select_uint(child.to_bits(), self.emitter),
            pmf: mask.select(self.pmf * (own / whole), self.pmf),
            u: mask.select(sampler::remap(target, start, own), self.u),
            found: self.found & ((own.gt(0.0) & target.le(total)) | !mask),
            branch: self.branch,
        };
        slots
    }
}

/// That [`sample`] gives `emitter`.
#[inline(always)]
pub fn pmf<L: Lanes>(
    lanes: L,
    data: &KernelData,
    emitter: u32,
    context: LightSampleContext<[f32; 3]>,
    root_weights: Option<RootWeights<Scalar>>,
) -> f32 {
    let (mut place, mut pmf) = (data.emitters.at(emitter).parent, 1.0);
    while place != NONE {
        let (node, slot) = (place / WIDTH as u32, place as usize % WIDTH);
        let mut weights = importances(lanes.oct(), data, node, context);
        if let Some(root_weights) = root_weights.filter(|_| node == 0) {
            for (slot, weight) in weights.iter_mut().enumerate() {
                *weight *= root_weights.of(slot).lane(0);
            }
        }
        let total: f32 = weights.iter().sum();
        let glare = if node == 0 { data.environment.glare } else { 0.0 };
        pmf *= weights[slot] / total.max((total * RAREST_PICK).min(glare)).max(f32::MIN_POSITIVE);
        place = data.light_child(node, slot).parent;
    }
    pmf
}
