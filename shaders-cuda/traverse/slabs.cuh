// Rays against the boxes of a compressed node.
#pragma once

#include "../ray.cuh"

// A ray reduced to `distance = plane * scale + shift` on each axis.
//
// The shifts move the origin by a bound on the rounding errors that come from it; the boxes are padded for
// those that come from their planes. So the test never misses a box around something that the ray hits.
struct Slabs {
    Vector scale, near_shift, far_shift;

    static INLINE Slabs from(const Ray& ray) {
        Vector direction = ray.direction, speed = abs(direction);
        // A ray parallel to a slab gets a tiny speed across it, since infinities would make NaN.
        float crawl = max_component(speed) * 1e-18f, pad = max_component(abs(ray.origin)) * ROUNDING_BOUND;
        Vector scale = {recip(flip_by(fmaxf(speed.x, crawl), direction.x)),
                        recip(flip_by(fmaxf(speed.y, crawl), direction.y)),
                        recip(flip_by(fmaxf(speed.z, crawl), direction.z))};
        Vector forwards = {flip_by(pad, direction.x), flip_by(pad, direction.y), flip_by(pad, direction.z)};
        return {scale, -((ray.origin + forwards) * scale), -((ray.origin - forwards) * scale)};
    }

    // Sets the four bits of each slot whose box the ray enters within `reach`.
    INLINE u32 enter_each(const CompressedNode& node, float reach) const {
        Vector step = Vector{cell(node, 0), cell(node, 1), cell(node, 2)} * scale;
        Vector near_start = mul_add(node.origin, scale, near_shift);
        Vector far_start = mul_add(node.origin, scale, far_shift);
        u32 entered = 0;
#pragma unroll
        for (u32 slot = 0; slot < 8; slot++) {
            Vector near = mul_add(planes(node, slot, false), step, near_start);
            Vector far = mul_add(planes(node, slot, true), step, far_start);
            if (fmaxf(max_component(near), 0.0f) <= fminf(min_component(far), reach))
                entered |= 15u << 4 * slot;
        }
        return entered;
    }

    static INLINE float cell(const CompressedNode& node, u32 axis) {
        return __uint_as_float((node.exponents >> 8 * axis & 255) << 23);
    }

    // Where the ray enters, or leaves, each slab of a slot, in cells from the node's origin.
    INLINE Vector planes(const CompressedNode& node, u32 slot, bool leaving) const {
        auto plane = [&](u32 axis, float heading) {
            u32 least = node.planes[2 * axis][slot / 4], greatest = node.planes[2 * axis + 1][slot / 4];
            u32 bytes = is_negative(heading) != leaving ? greatest : least;
            // The slot's byte replaces the second byte of the bias.
            return __uint_as_float(__byte_perm(__float_as_uint(PLANE_BIAS), bytes, 0x3240 | slot % 4 << 4));
        };
        return {plane(0, scale.x), plane(1, scale.y), plane(2, scale.z)};
    }
};
