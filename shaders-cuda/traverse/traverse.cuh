// Finds what a ray hits. Ties go to the lower object id, then the lower triangle slot, as on the CPU.
#pragma once

#include "../rectangle.cuh"
#include "../sphere.cuh"
#include "../triangle.cuh"
#include "slabs.cuh"
#include "stack.cuh"

namespace traverse {

// A filter is asked about each triangle that would become the best hit, and may refuse it.
struct Opaque {
    INLINE bool operator()(const Hit&, const Triangle&) const { return true; }
};

// Tests a sphere or a rectangle, and says whether it became the best hit.
template <bool ANY> INLINE bool offer_shape(const World& world, const Ray& ray, u32 id, Hit& hit) {
    float distance;
    bool found = id < object::RECTANGLE
                     ? sphere::intersect(ray, world.spheres[id], distance)
                     : rectangle::intersect(ray, world.rectangles[object::index(id)], hit.reach, distance);
    if (!found || !(distance < hit.reach || (!ANY && distance == hit.reach && id < hit.object))) return false;
    hit.reach = distance;
    hit.object = id;
    return true;
}

// Likewise for triangle `index` of instance `id`.
template <bool ANY, typename Filter>
INLINE bool offer_triangle(const World& world, const ShearedRay& ray, u32 id, u32 index, Filter accepts,
                           Hit& hit) {
    Triangle triangle = world.triangles[index];
    Crossing crossing;
    if (!ray.intersect(triangle, crossing) || crossing.distance > hit.reach) return false;
    if (crossing.distance == hit.reach) {
        if (ANY || id > hit.object) return false;
        if (id == hit.object && triangle.slot > world.triangles[hit.triangle].slot) return false;
    }
    Row<float, 2> weights = crossing.barycentrics();
    Hit candidate = {crossing.distance, id, index, weights[0], weights[1]};
    if (!accepts(candidate, triangle)) return false;
    hit = candidate;
    return true;
}

// Both levels are walked in one loop, so that the threads of a warp share the box test whichever they are in.
template <bool ANY, typename Filter>
INLINE void walk(const World& world, const Ray& ray, Filter accepts, Hit& hit) {
    Group nodes = Group::of(world.roots.top, world.roots.top != NONE, ~0u);
    Group objects = Group::of(world.roots.first_loose_instance, world.roots.loose_instances, ~0u);
    if (!nodes.any() && !objects.any()) return;

    Group stack[STACK_SIZE];
    u32 height = 0;
    // The instance that the ray is in, and the height of the stack when it went in.
    u32 instance = NONE, floor = 0;
    // Loose instances come first, and make slabs of their own.
    Slabs slabs = objects.any() ? Slabs{} : Slabs::from(ray);
    ShearedRay sheared = {};
    for (;;) {
        if (objects.any()) {
            u32 id = world.objects[objects.take(ray.direction)];
            if (id >= object::INSTANCE) {
                stack[height++] = nodes;
                stack[height++] = objects;
                Instance placed = world.instances[object::index(id)];
                Ray local = ray.into_object(placed);
                slabs = Slabs::from(local);
                sheared = ShearedRay::from(local);
                nodes = Group::of(placed.root, 1, ~0u);
                objects.bits = 0;
                instance = id;
                floor = height;
            } else if (offer_shape<ANY>(world, ray, id, hit) && ANY) {
                return;
            }
        }

        if (!objects.any() && nodes.any()) {
            CompressedNode node = world.nodes[nodes.take(slabs.scale)];
            if (nodes.any()) stack[height++] = nodes;
            u32 entered = slabs.enter_each(node, hit.reach);
            nodes = Group::of(node.first_child, node.children, entered);
            if (instance == NONE) {
                objects = Group::of(node.first_item, node.items, entered);
            } else {
                for (u32 left = node.items & entered; left != 0; left &= left - 1) {
                    u32 index = node.first_item + __popc(node.items & ~left & (left - 1));
                    if (offer_triangle<ANY>(world, sheared, instance, index, accepts, hit) && ANY) return;
                }
            }
        }

        if (instance != NONE && !nodes.any() && height == floor) {
            objects = stack[--height];
            nodes = stack[--height];
            instance = NONE;
            if (world.roots.top != NONE) slabs = Slabs::from(ray);
        }
        if (!objects.any() && !nodes.any()) {
            if (height == 0) return;
            nodes = stack[--height];
        }
    }
}

// With ANY, the first hit that is found ends the ray.
template <bool ANY, typename Filter>
INLINE Hit trace(const World& world, const Ray& ray, float reach, Filter accepts) {
    Hit hit = {reach, object::MISS, 0, 0.0f, 0.0f};
    // A ray with no direction or no place would enter every box.
    if (!(fmaf(dot(ray.origin, ray.origin), 0.0f, dot(ray.direction, ray.direction)) > 0.5f)) return hit;
#pragma unroll 1
    for (u32 index = 0; index < world.roots.loose_spheres; index++) {
        if (offer_shape<ANY>(world, ray, object::SPHERE | object::index(index), hit) && ANY) return hit;
    }
#pragma unroll 1
    for (u32 index = 0; index < world.roots.loose_rectangles; index++) {
        if (offer_shape<ANY>(world, ray, object::RECTANGLE | object::index(index), hit) && ANY) return hit;
    }
    walk<ANY>(world, ray, accepts, hit);
    return hit;
}

template <typename Filter = Opaque>
INLINE Hit nearest(const World& world, const Ray& ray, Filter accepts = {}) {
    return trace<false>(world, ray, ENDLESS, accepts);
}

template <typename Filter = Opaque>
INLINE bool blocked(const World& world, const Ray& ray, float reach, Filter accepts = {}) {
    return trace<true>(world, ray, reach, accepts).object != object::MISS;
}

} // namespace traverse
