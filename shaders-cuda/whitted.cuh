// Whitted's integrator (1980), as a loop over a stack of hits.
//
// The model clamps the colour of every hit, so a hit has to wait for its children. There can be hundreds of
// bounces, and the driver would reserve a stack that deep for every thread that the GPU can hold. So waiting
// hits go to scratch memory, which the host sizes for the render.
#pragma once

#include "band.cuh"
#include "camera.cuh"
#include "lighting.cuh"
#include "scatter.cuh"
#include "traverse/traverse.cuh"

namespace whitted {

// A hit that waits for the colour of a child.
struct Waiting {
    Vector radiance;
    // Of the child that is being traced.
    Vector share;
    // The refracted ray that is still to come, unless its weight is zero.
    float next_weight;
    Scattered next;

    static_assert(WHITTED_PARTS_PER_BOUNCE == 4);

    INLINE void store(const Band& band, u32 depth) const {
        auto put = [&](u32 part, Vector vector, float last) {
            scratch(band, 4 * depth + part) = make_float4(vector.x, vector.y, vector.z, last);
        };
        put(0, radiance, next_weight);
        put(1, share, next.share.x);
        if (next_weight == 0.0f) return;
        put(2, next.ray.origin, next.share.y);
        put(3, next.ray.direction, next.share.z);
    }

    static INLINE Waiting load(const Band& band, u32 depth) {
        auto get = [&](u32 part, Vector& vector, float& last) {
            float4 stored = scratch(band, 4 * depth + part);
            vector = {stored.x, stored.y, stored.z};
            last = stored.w;
        };
        Waiting hit = {};
        get(0, hit.radiance, hit.next_weight);
        get(1, hit.share, hit.next.share.x);
        if (hit.next_weight == 0.0f) return hit;
        get(2, hit.next.ray.origin, hit.next.share.y);
        get(3, hit.next.ray.direction, hit.next.share.z);
        return hit;
    }
};

INLINE Vector add_light(const World& world, const Lens& lens, const Surface& surface, u32 index,
                        Vector radiance, RayCounts& counts) {
    Light light = world.lights[index];
    if (light.flags & light::ON_CAMERA) light.vector = camera::direction_in_world(lens, light.vector);
    Shadow shadow;
    if (!lighting::aim(world.materials[surface.material], surface, light, shadow)) return radiance;
    if (light.flags & light::SHADOWS) {
        counts.shadow++;
        if (traverse::blocked(world, shadow.ray, shadow.reach)) return radiance;
    }
    // Loaded again, which costs less than the registers to keep them through traversal.
    return lighting::add_light(world.materials[surface.material], surface, world.lights[index], shadow,
                               radiance);
}

// Of a child's colour in the pixel; zero if that is too little to trace it.
INLINE float weight_of(const Scattered& child, float parent_weight) {
    float weight = parent_weight * max_component(child.share);
    return weight > LEAST_WEIGHT ? weight : 0.0f;
}

// Turns `ray` and its `weight` into those of the mirror ray, and leaves the refracted ray in `hit`.
INLINE void spawn(const Material& material, const Surface& surface, Ray& ray, float& weight, Waiting& hit) {
    float reflectance = 1.0f;
    if (material.lobes & lobe::GLASS) {
        scatter::Boundary boundary = scatter::Boundary::at(material, surface, ray.direction);
        reflectance = boundary.reflectance;
        hit.next = scatter::refracted(material, surface, ray.direction, boundary);
        hit.next_weight = weight_of(hit.next, weight);
    }
    Scattered mirror = scatter::mirror(material, surface, reflectance);
    ray = mirror.ray;
    weight = weight_of(mirror, weight);
    hit.share = mirror.share;
}

// The colour of a camera ray.
INLINE Vector shade(const World& world, const Frame& frame, const Band& band, Ray ray, RayCounts& counts) {
    float weight = 1.0f;
    for (u32 depth = 0;; depth++) {
        Waiting current = {};
        Hit hit = traverse::nearest(world, ray);
        bool missed = hit.object == object::MISS;
        if (missed) {
            current.radiance = depth == 0 ? frame.background : world.environment;
            weight = 0.0f;
        } else {
            const Surface& surface = parked<Surface>() = surface::find(world, ray, hit);
            current.radiance = world.materials[surface.material].emission;
            for (u32 light = 0; light < u32(world.lights.length); light++) {
                current.radiance = add_light(world, frame.lens, surface, light, current.radiance, counts);
            }
            if (depth == frame.bounces) weight = 0.0f;
            if (weight > 0.0f) spawn(world.materials[surface.material], surface, ray, weight, current);
        }

        // Hand colours back until a hit has a child left. The sky's is not clamped.
        for (; weight == 0.0f && current.next_weight == 0.0f; missed = false) {
            Vector color = missed ? current.radiance : min(current.radiance, 1.0f);
            if (depth == 0) return color;
            current = Waiting::load(band, --depth);
            current.radiance = mul_add(current.share, color, current.radiance);
        }
        if (weight == 0.0f) {
            ray = current.next.ray;
            weight = current.next_weight;
            current.share = current.next.share;
            current.next_weight = 0.0f;
        }
        current.store(band, depth);
        counts.bounce++;
    }
}

} // namespace whitted
