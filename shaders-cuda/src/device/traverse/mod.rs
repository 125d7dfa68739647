//! Finds what a ray hits. Ties go to the lower object id, then the lower triangle slot, as on the CPU.

mod slabs;
mod stack;

use core::mem::MaybeUninit;

use louver_kernel::alpha::AlphaTest;
use louver_kernel::data::KernelData;
use louver_kernel::math::NONE;
use louver_kernel::motion;
use louver_kernel::ray::{Hit, Hits, Ray, Rays};
use louver_kernel::shapes::slabs::SlabTerms;
use louver_kernel::shapes::triangle::{ShearedRay, main_axes, turn_each};
use louver_kernel::shapes::{self, object};
use louver_kernel::simd::{Float, Mask, Thread, Vector};

use self::stack::{Group, Stack};
use super::Context;
use crate::layout::Bvh;

/// `test` is asked about each triangle that would become the best hit, and may refuse it. It also has the ray's time.
#[inline]
pub fn nearest(context: &Context, rays: &Rays, test: Option<AlphaTest>) -> Hit {
    trace::<false>(context, rays, test)
}

#[inline]
pub fn is_blocked(context: &Context, rays: &Rays, test: Option<AlphaTest>) -> bool {
    trace::<true>(context, rays, test).object != object::MISS
}

/// As the kernels' stages read it.
#[inline]
pub fn record(hit: Hit, rays: &mut Rays, hits: &mut Hits) {
    rays.t_max.set(0, hit.t);
    hits.object.set(0, hit.object);
    hits.primitive.set(0, hit.primitive);
    hits.u.set(0, hit.u);
    hits.v.set(0, hit.v);
}

/// With `ANY`, the first hit that is found ends the ray.
#[inline]
fn trace<const ANY: bool>(context: &Context, rays: &Rays, test: Option<AlphaTest>) -> Hit {
    let (data, bvh, ray) = (context.globals.data, context.bvh, rays.load(context.globals.lanes, 0));
    let mut hit = Hit { t: rays.t_max.get(0), object: object::MISS, primitive: 0, u: 0.0, v: 0.0 };
    // A ray with no direction or no place would enter every box.
    if !ray.origin.dot(ray.origin).mul_add(0.0, ray.direction.dot(ray.direction)).gt(0.5).any() {
        return hit;
    }
    for index in bvh.roots.first_shape..bvh.objects.len() {
        if offer_shape::<ANY>(data, &ray, *bvh.objects.at(index), &mut hit) && ANY {
            return hit;
        }
    }
    let accepts = |hit| !test.is_some_and(|test| test.lets_through(rays, 0, hit));
    walk::<ANY>(data, bvh, (&ray, test.and_then(|test| test.time(0))), accepts, &mut hit);
    hit
}

/// Says whether the shape became the best hit.
#[inline]
fn offer_shape<const ANY: bool>(data: &KernelData, ray: &Ray<Thread>, id: u32, hit: &mut Hit) -> bool {
    let Some((t, found)) =
        shapes::intersect::<_, true>(data, id, ray, Float::splat(Thread::default(), hit.t))
    else {
        return false;
    };
    let t = t.lane(0);
    let is_better = found.any() && (t < hit.t || (!ANY && t == hit.t && id < hit.object));
    if is_better {
        (hit.t, hit.object) = (t, id);
    }
    is_better
}

/// A ray in the space of an instance, ready for its triangles.
struct Local {
    instance: u32,
    main: [Mask<Thread>; 2],
    sheared: ShearedRay<Thread>,
}

impl Local {
    #[inline]
    fn new(instance: u32, ray: &Ray<Thread>) -> Self {
        let main = main_axes(ray.direction);
        Self {
            instance,
            main,
            sheared: ShearedRay::turned([0; 3], turn_each(ray.origin, main), turn_each(ray.direction, main)),
        }
    }

    /// Says whether the triangle became the best hit.
    #[inline]
    fn offer<const ANY: bool>(
        &self,
        data: &KernelData,
        (primitive, time): (u32, Option<f32>),
        accepts: impl Fn(Hit) -> bool,
        hit: &mut Hit,
    ) -> bool {
        let mut triangle = data.triangle(primitive);
        if let Some(bent) = time.and_then(|time| motion::bent(data, self.instance, triangle.slot, time)) {
            triangle.vertices = bent;
        }
        let vertex = |index: usize| turn_each(Vector::of(triangle.vertices[index]), self.main);
        let Some(crossing) = self.sheared.intersect([vertex(0), vertex(1), vertex(2)]) else { return false };
        let (t, id) = (crossing.t.lane(0), self.instance);
        if !crossing.found.any() || t > hit.t {
            return false;
        }
        if t == hit.t
            && (ANY || id > hit.object || (id == hit.object && triangle.slot > data.slot(hit.primitive)))
        {
            return false;
        }
        let [u, v] = crossing.barycentrics();
        let candidate = Hit { t, object: id, primitive, u: u.lane(0), v: v.lane(0) };
        let is_better = accepts(candidate);
        if is_better {
            *hit = candidate;
        }
        is_better
    }
}

/// Both levels are walked in one loop, so that the threads of a warp share the box test whichever they are in.
#[inline]
fn walk<const ANY: bool>(
    data: &KernelData,
    bvh: &Bvh,
    (ray, time): (&Ray<Thread>, Option<f32>),
    accepts: impl Fn(Hit) -> bool,
    hit: &mut Hit,
) {
    let has_tlas = bvh.roots.tlas != NONE;
    let mut nodes = Group::new(bvh.roots.tlas, has_tlas.into(), !0);
    let mut objects = Group::new(bvh.roots.first_instance, bvh.roots.instances, !0);
    if !nodes.any() && !objects.any() {
        return;
    }

    let mut space = [const { MaybeUninit::uninit() }; _];
    let mut stack = Stack::new(&mut space);
    // Unaccelerated instances come first, and make slabs of their own.
    let zero = Vector::of([0.0; 3]);
    let mut slabs = if objects.any() {
        SlabTerms { scale: zero, near_shift: zero, far_shift: zero }
    } else {
        SlabTerms::new(ray)
    };
    // The instance that the ray is in, and the height of the stack when it went in.
    let (mut local, mut floor) =
        (Local::new(NONE, &Ray { origin: zero, direction: Vector::of([0.0, 0.0, 1.0]) }), 0);
    loop {
        if objects.any() {
            let id = *bvh.objects.at(objects.take(ray.direction));
            if object::is_instance(id) {
                stack.push(nodes);
                stack.push(objects);
                let instance = data.instances.at(object::index(id));
                let still = ray.into_object(&instance);
                let ray = time.map_or(still, |time| {
                    motion::into_object(data, &[id], Float::splat(Thread::default(), time), [*ray, still])
                });
                (slabs, local, floor) = (SlabTerms::new(&ray), Local::new(id, &ray), stack.height);
                (nodes, objects) = (Group::new(instance.root, 1, !0), Group::default());
            } else if offer_shape::<ANY>(data, ray, id, hit) && ANY {
                return;
            }
        }

        if !objects.any() && nodes.any() {
            let node = bvh.nodes.at(nodes.take(slabs.scale));
            if nodes.any() {
                stack.push(nodes);
            }
            let entered = slabs::enter_each(&slabs, &node, hit.t);
            nodes = Group::new(node.first_child, node.children, entered);
            if local.instance == NONE {
                objects = Group::new(node.first_item, node.items, entered);
            } else {
                let mut left = node.items & entered;
                while left != 0 {
                    let primitive = node.first_item + (node.items & !left & (left - 1)).count_ones();
                    if local.offer::<ANY>(data, (primitive, time), &accepts, hit) && ANY {
                        return;
                    }
                    left &= left - 1;
                }
            }
        }

        if local.instance != NONE && !nodes.any() && stack.height == floor {
            objects = stack.pop();
            nodes = stack.pop();
            local.instance = NONE;
            if has_tlas {
                slabs = SlabTerms::new(ray);
            }
        }
        if !objects.any() && !nodes.any() {
            if stack.height == 0 {
                return;
            }
            nodes = stack.pop();
        }
    }
}
